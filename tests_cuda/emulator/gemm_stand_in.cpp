// What cuBLAS does on a device, as plain loops in the stream's order. It refuses what cuBLAS would, or
// might get wrong.
#include <algorithm>

#include "cuda/products/gemm.h"
#include "cuda/runtime/devices.h"
#include "cuda/runtime/runtime.h"
#include "tadpole/error.h"

namespace tadpole::cuda {
namespace {

template <typename T>
T& element(const GemmMatrices& matrices, int64_t matrix, int64_t row, int64_t col) {
  const int64_t offset = matrices.by_rows ? row * matrices.pitch + col : col * matrices.pitch + row;
  return reinterpret_cast<T*>(matrices.data)[matrix * matrices.batch_step + offset];
}

template <typename Factor, typename Out>
void multiply(const Gemm& gemm) {
  using Sum = std::conditional_t<std::is_same_v<Factor, double>, double, float>;
  for (int64_t matrix = 0; matrix < gemm.batch; ++matrix) {
    for (int64_t col = 0; col < gemm.cols; ++col) {
      for (int64_t row = 0; row < gemm.rows; ++row) {
        Sum sum = -Sum{0};  // as if it started from the first product
        for (int64_t n = 0; n < gemm.depth; ++n) {
          sum += static_cast<Sum>(element<Factor>(gemm.a, matrix, row, n)) *
                 static_cast<Sum>(element<Factor>(gemm.b, matrix, n, col));
        }
        Out& result = element<Out>(gemm.out, matrix, row, col);
        result = static_cast<Out>(gemm.adds ? sum + static_cast<Sum>(result) : sum);
      }
    }
  }
}

using Multiply = void (*)(const Gemm&);

template <typename Factor, typename Out>
Multiply if_it_fits(const Gemm& gemm) {
  return gemm.factor_type == dtype_of<Factor>() && gemm.out_type == dtype_of<Out>() ? multiply<Factor, Out>
                                                                                    : nullptr;
}

Multiply routine_for(const Gemm& gemm) {
  for (const Multiply routine : {if_it_fits<float, float>(gemm), if_it_fits<double, double>(gemm),
                                 if_it_fits<Float16, Float16>(gemm), if_it_fits<Float16, float>(gemm),
                                 if_it_fits<BFloat16, BFloat16>(gemm), if_it_fits<BFloat16, float>(gemm)}) {
    if (routine != nullptr) return routine;
  }
  fail(ErrorCode::kInternal, "cuBLAS has no routine for these types");
}

bool is_valid(const GemmMatrices& matrices, int64_t rows, int64_t cols) {
  return matrices.data != nullptr && matrices.batch_step >= 0 &&
         matrices.pitch >= (matrices.by_rows ? cols : rows) &&
         matrices.pitch * (matrices.by_rows ? rows : cols) <= INT32_MAX;
}

}  // namespace

NDArray gemm_workspace(Device device) {
  return NDArray::empty(DataType::kUInt8, {1}, device);
}

void run_gemm(const Gemm& gemm, const NDArray& /*workspace*/) {
  if (std::min({gemm.batch, gemm.rows, gemm.cols, gemm.depth}) < 1 ||
      !is_valid(gemm.a, gemm.rows, gemm.depth) || !is_valid(gemm.b, gemm.depth, gemm.cols) ||
      !is_valid(gemm.out, gemm.rows, gemm.cols) || gemm.out.by_rows ||
      (gemm.batch > 1 && gemm.out.batch_step == 0)) {
    fail(ErrorCode::kInternal, "cuBLAS would refuse these lengths or pitches");
  }
  if (gemm.factor_type == DataType::kBFloat16 && device_attribute(cudaDevAttrComputeCapabilityMajor) < 8) {
    fail(ErrorCode::kInternal, "this device has no bfloat16 arithmetic");
  }
  check(emulator::enqueue(current_stream(), [gemm, routine = routine_for(gemm)] { routine(gemm); }),
        "multiply");
}

}  // namespace tadpole::cuda
