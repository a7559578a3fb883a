#include "cuda/products/multiplier.h"

#include <algorithm>
#include <optional>

#include "array/shape_math.h"
#include "array/slicing.h"
#include "array/tad.h"
#include "cuda/helpers.h"
#include "cuda/products/gemm.h"
#include "cuda/runtime/devices.h"

namespace tadpole::cuda {
namespace {

std::optional<GemmMatrices> layout_of(const NDArray& matrices) {
  const int row_axis = matrices.rank() - 2;
  for (const bool by_rows : {false, true}) {
    const int along = row_axis + (by_rows ? 1 : 0);
    const int across = row_axis + (by_rows ? 0 : 1);
    const int64_t length = matrices.shape()[along];
    const int64_t pitch = matrices.shape()[across] == 1 ? length : matrices.strides()[across];
    if ((length == 1 || matrices.strides()[along] == 1) && pitch >= length) {
      return GemmMatrices{matrices.bytes(), by_rows, pitch};
    }
  }
  return std::nullopt;
}

/// The consecutive batch axes with the most matrices that all three arrays step through evenly.
AxisSet even_axes(const NDArray& a, const NDArray& b, const NDArray& out) {
  const int batch_rank = out.rank() - 2;
  AxisSet best = 0;
  int64_t max_count = 1;
  for (int first = 0; first < batch_rank; ++first) {
    for (int last = first + 1; last <= batch_rank; ++last) {
      const AxisSet axes = axis_range(first, last);
      const auto is_even = [&](const NDArray& array) {
        return OffsetGrid(array, axes).uniform_step().has_value();
      };
      if (!is_even(a) || !is_even(b) || !is_even(out)) break;
      if (const int64_t count = OffsetGrid(out, axes).count(); count > max_count) {
        max_count = count;
        best = axes;
      }
    }
  }
  return best;
}

/// The matrices of an array, as the batches of successive calls.
class Batches {
 public:
  Batches(const NDArray& matrices, AxisSet in_one_call)
      : first_(layout_of(matrices).value()),
        calls_(matrices, axis_range(0, matrices.rank() - 2) & ~in_one_call) {
    const OffsetGrid batch(matrices, in_one_call);
    first_.batch_step = batch.count() > 1 ? batch.steps()[0] / matrices.item_size() : 0;
  }

  int64_t count() const { return calls_.count(); }

  GemmMatrices operator[](int64_t call) const {
    GemmMatrices matrices = first_;
    matrices.data += calls_.offset(call);
    return matrices;
  }

 private:
  GemmMatrices first_;
  OffsetGrid calls_;
};

/// The axis, -2 or -1, along which to halve matrices that span too much for cuBLAS; otherwise 0.
int axis_to_halve(const NDArray& matrices) {
  if (matrices.size() == 0) return 0;
  const GemmMatrices layout = layout_of(matrices).value();
  const int across = layout.by_rows ? -2 : -1;
  const int64_t lines = matrices.shape()[matrices.rank() + across];
  if (layout.pitch < ceil_div(kGemmSpanLimit, lines)) return 0;
  return lines > 1 ? across : -3 - across;
}

std::pair<NDArray, NDArray> halves(const NDArray& array, int axis) {
  const int64_t length = array.shape()[array.rank() + axis];
  return {array.slice(axis, 0, length / 2), array.slice(axis, length / 2, length - length / 2)};
}

}  // namespace

DataType gemm_type(DataType type) {
  const bool widens = type == DataType::kBFloat16 && device_attribute(cudaDevAttrComputeCapabilityMajor) < 8;
  return widens ? DataType::kFloat32 : type;
}

bool suits_gemm(const NDArray& matrices, DataType type) {
  if (matrices.dtype() != type) return false;
  if (matrices.size() == 0) return true;
  for (int axis = 0; axis < matrices.rank() - 2; ++axis) {
    if (matrices.shape()[axis] > 1 && matrices.strides()[axis] < 0) return false;
  }
  return layout_of(matrices).has_value();
}

NDArray gemm_factor(const NDArray& matrices, DataType type) {
  if (suits_gemm(matrices, type)) return matrices;
  Shape distinct = matrices.shape();
  for (int axis = 0; axis < matrices.rank() - 2; ++axis) {
    if (matrices.strides()[axis] == 0) distinct[axis] = 1;
  }
  const NDArray dense = NDArray::empty(type, distinct, matrices.device());
  cuda::copy(matrices.view(distinct, matrices.strides()), dense);
  return dense.broadcast_to(matrices.shape());
}

Multiplier::Multiplier(Device device, bool allow_tf32)
    : workspace_(gemm_workspace(device)), allow_tf32_(allow_tf32) {}

void Multiplier::operator()(const NDArray& a, const NDArray& b, const NDArray& out, bool adds) const {
  const int row_axis = out.rank() - 2;
  const int64_t depth = b.shape()[row_axis];
  if (depth == 0) {
    if (!adds) fill(0, out);
    return;
  }
  if (layout_of(out).value().by_rows) {
    return (*this)(transposed(b), transposed(a), transposed(out), adds);
  }
  if (axis_to_halve(a) == -2 || axis_to_halve(out) == -2) {
    const auto [top, bottom] = halves(out, -2);
    (*this)(halves(a, -2).first, b, top, adds);
    return (*this)(halves(a, -2).second, b, bottom, adds);
  }
  if (axis_to_halve(b) == -1 || axis_to_halve(out) == -1) {
    const auto [left, right] = halves(out, -1);
    (*this)(a, halves(b, -1).first, left, adds);
    return (*this)(a, halves(b, -1).second, right, adds);
  }
  if (axis_to_halve(a) != 0 || axis_to_halve(b) != 0) {
    (*this)(halves(a, -1).first, halves(b, -2).first, out, adds);
    return (*this)(halves(a, -1).second, halves(b, -2).second, out, true);
  }
  const AxisSet axes = even_axes(a, b, out);
  const Batches left(a, axes);
  const Batches right(b, axes);
  const Batches products(out, axes);
  const int64_t batch = OffsetGrid(out, axes).count();
  for (int64_t call = 0; call < products.count(); ++call) {
    run_gemm({.factor_type = a.dtype(),
              .out_type = out.dtype(),
              .batch = batch,
              .rows = out.shape()[row_axis],
              .cols = out.shape()[row_axis + 1],
              .depth = depth,
              .a = left[call],
              .b = right[call],
              .out = products[call],
              .allow_tf32 = allow_tf32_,
              .adds = adds},
             workspace_);
  }
}

void batched_matmul(const NDArray& a, const NDArray& b, const NDArray& out, bool allow_tf32) {
  const DataType type = gemm_type(out.dtype());
  const Multiplier multiply(out.device(), allow_tf32);
  const NDArray left = gemm_factor(a, type);
  const NDArray right = gemm_factor(b, type);
  // The depth of a wide factor may be cut into parts, between which halves must not be rounded.
  const bool is_wide = axis_to_halve(left) != 0 || axis_to_halve(right) != 0;
  const DataType sum_type = is_wide && size_of(type) == 2 ? DataType::kFloat32 : type;
  const NDArray sums = suits_gemm(out, sum_type) ? out : NDArray::empty(sum_type, out.shape(), out.device());
  // Every sum starts from +0, as on the CPU. On its own, cuBLAS may give -0.
  fill(0, sums);
  multiply(left, right, sums, true);
  cuda::copy(sums, out);
}

}  // namespace tadpole::cuda
