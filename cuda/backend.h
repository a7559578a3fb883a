// The seam between the library and its CUDA back end. cuda/backend.cpp defines cuda_helpers() and
// cuda_runtime(), or else cuda/absent/backend.cpp does, so the library's other objects are the same in every
// build.
#pragma once

#include "array/device.h"
#include "cuda/helpers.h"

namespace tadpole {

struct CudaHelpers {
  decltype(&cuda::arg_extreme) arg_extreme;
  decltype(&cuda::arithmetic) arithmetic;
  decltype(&cuda::boolean_mask) boolean_mask;
  decltype(&cuda::boolean_not) boolean_not;
  decltype(&cuda::compare) compare;
  decltype(&cuda::copy) copy;
  decltype(&cuda::count_hits) count_hits;
  decltype(&cuda::gather) gather;
  decltype(&cuda::gather_elements) gather_elements;
  decltype(&cuda::gather_nd) gather_nd;
  decltype(&cuda::hardmax) hardmax;
  decltype(&cuda::matmul) matmul;
  decltype(&cuda::matmul_top_k) matmul_top_k;
  decltype(&cuda::nonzero) nonzero;
  decltype(&cuda::onehot) onehot;
  decltype(&cuda::pack_mask) pack_mask;
  decltype(&cuda::pad) pad;
  decltype(&cuda::scatter) scatter;
  decltype(&cuda::scatter_elements) scatter_elements;
  decltype(&cuda::scatter_nd) scatter_nd;
  decltype(&cuda::select) select;
  decltype(&cuda::top_k) top_k;
  decltype(&cuda::where) where;
};

/// Null without a CUDA back end, but then no array on a GPU gets as far as a helper.
const CudaHelpers* cuda_helpers();

}  // namespace tadpole
