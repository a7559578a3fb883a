#include "cuda/products/gemm.h"

#include <cublas_v2.h>
#include <dlfcn.h>

#include <string>

#include "cuda/runtime/devices.h"
#include "cuda/runtime/loan.h"
#include "cuda/runtime/runtime.h"
#include "tadpole/error.h"

namespace tadpole::cuda {
namespace {

class Cublas {
  static void* loaded(void* pointer) {
    if (pointer != nullptr) return pointer;
    const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): it is thread-local
    fail(ErrorCode::kUnsupported, "cannot load cuBLAS ", CUBLAS_VER_MAJOR,
         ", which products on a GPU need: ", cause != nullptr ? cause : "no cause given");
  }

  template <typename Function>
  Function* symbol(const char* name) const {
    return reinterpret_cast<Function*>(loaded(dlsym(library_, name)));
  }

  void* library_ =
      loaded(dlopen(("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str(), RTLD_NOW | RTLD_LOCAL));

 public:
#define TADPOLE_CUBLAS_FUNCTION(member, name) decltype(name)* const member = symbol<decltype(name)>(#name)
  TADPOLE_CUBLAS_FUNCTION(create, cublasCreate_v2);
  TADPOLE_CUBLAS_FUNCTION(set_stream, cublasSetStream_v2);
  TADPOLE_CUBLAS_FUNCTION(set_workspace, cublasSetWorkspace_v2);
  TADPOLE_CUBLAS_FUNCTION(set_math_mode, cublasSetMathMode);
  TADPOLE_CUBLAS_FUNCTION(multiply, cublasGemmStridedBatchedEx_64);
  TADPOLE_CUBLAS_FUNCTION(describe, cublasGetStatusString);
#undef TADPOLE_CUBLAS_FUNCTION
};

const Cublas& cublas() {
  static const Cublas library;
  return library;
}

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::kOutOfMemory : ErrorCode::kInternal,
       "cuBLAS cannot ", action, ": ", cublas().describe(status));
}

/// A handle allocates as it is made, which a capture in progress forbids unless this thread relaxes it.
cublasHandle_t new_handle() {
  const RelaxedCapture relaxed;
  cublasHandle_t handle = nullptr;
  check_cublas(cublas().create(&handle), "start");
  return handle;
}

/// A handle holds a stream and a workspace, so one thread uses it at a time.
using HandleLoan = Loan<cublasHandle_t, new_handle>;

cudaDataType cuda_type(DataType type) {
  if (type == DataType::kFloat16) return CUDA_R_16F;
  if (type == DataType::kBFloat16) return CUDA_R_16BF;
  if (type == DataType::kFloat32) return CUDA_R_32F;
  if (type == DataType::kFloat64) return CUDA_R_64F;
  fail(ErrorCode::kInternal, "cuBLAS has no routine for ", type);
}

cublasComputeType_t compute_type(const Gemm& gemm) {
  if (gemm.factor_type == DataType::kFloat64) return CUBLAS_COMPUTE_64F;
  return gemm.factor_type == DataType::kFloat32 && gemm.allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                   : CUBLAS_COMPUTE_32F;
}

cublasOperation_t operation(const GemmMatrices& matrices) {
  return matrices.by_rows ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

NDArray gemm_workspace(Device device) {
  constexpr int64_t kBytes = int64_t{32} << 20;  // what cuBLAS's manual advises for Hopper
  const HandleLoan started;                      // a failure to start must come before the first write
  return NDArray::empty(DataType::kUInt8, {kBytes}, device);
}

void run_gemm(const Gemm& gemm, const NDArray& workspace) {
  const HandleLoan loan;
  // Setting the stream forgets the workspace, so it comes first.
  check_cublas(cublas().set_stream(loan.get(), current_stream()), "take the stream");
  check_cublas(cublas().set_workspace(loan.get(), workspace.bytes(), static_cast<size_t>(workspace.size())),
               "take its workspace");
  check_cublas(cublas().set_math_mode(loan.get(), CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
               "sum in full precision");

  static constexpr float kFloats[] = {0, 1};
  static constexpr double kDoubles[] = {0, 1};
  const auto scalar = [&](int value) {
    return gemm.factor_type == DataType::kFloat64 ? static_cast<const void*>(kDoubles + value)
                                                  : kFloats + value;
  };
  const cudaDataType factor_type = cuda_type(gemm.factor_type);
  check_cublas(
      cublas().multiply(loan.get(), operation(gemm.a), operation(gemm.b), gemm.rows, gemm.cols, gemm.depth,
                        scalar(1), gemm.a.data, factor_type, gemm.a.pitch, gemm.a.batch_step, gemm.b.data,
                        factor_type, gemm.b.pitch, gemm.b.batch_step, scalar(gemm.adds ? 1 : 0),
                        gemm.out.data, cuda_type(gemm.out_type), gemm.out.pitch, gemm.out.batch_step,
                        gemm.batch, compute_type(gemm), CUBLAS_GEMM_DEFAULT),
      "multiply");
}

}  // namespace tadpole::cuda
