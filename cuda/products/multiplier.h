// Products of arrays, through cuBLAS.
#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// Whether cuBLAS can take the matrices in the last two axes where they lie, as `type`.
bool suits_gemm(const NDArray& matrices, DataType type);

/// The type in which the current device multiplies factors of `type`. Before sm_80 it has no bfloat16.
DataType gemm_type(DataType type);

/// The matrices themselves if they suit, or else a copy that does. A repeated matrix is copied once.
NDArray gemm_factor(const NDArray& matrices, DataType type);

class Multiplier {
 public:
  /// Loads cuBLAS and takes its scratch.
  Multiplier(Device device, bool allow_tf32);

  /// As matmul, for arrays that suit cuBLAS and factors of one type. `out` may be float32 for halves, and
  /// must be if a factor spans 2^31 elements. With `adds` the product is added to it; without, a sum may be
  /// -0.
  void operator()(const NDArray& a, const NDArray& b, const NDArray& out, bool adds) const;

 private:
  NDArray workspace_;
  bool allow_tf32_;
};

}  // namespace tadpole::cuda
