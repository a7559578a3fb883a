// The CUDA back end's helpers. Each has the signature and the meaning of the CPU's, and is called with its
// arrays on the current device, except for scalars such as a fill value, which are on the CPU. Each takes all
// its scratch before its first write.
#pragma once

#include "blas/matmul.h"
#include "blas/matmul_top_k.h"
#include "helpers/arg_extreme.h"
#include "helpers/binary.h"
#include "helpers/copy.h"
#include "helpers/gather.h"
#include "helpers/hardmax.h"
#include "helpers/onehot.h"
#include "helpers/pad.h"
#include "helpers/scatter.h"
#include "helpers/select.h"
#include "helpers/top_k.h"
#include "helpers/where.h"

namespace tadpole::cuda {

decltype(helpers::arg_extreme) arg_extreme;
decltype(helpers::arithmetic) arithmetic;
decltype(helpers::boolean_not) boolean_not;
decltype(helpers::compare) compare;
decltype(helpers::copy) copy;
decltype(helpers::gather) gather;
decltype(helpers::gather_elements) gather_elements;
decltype(helpers::gather_nd) gather_nd;
decltype(helpers::hardmax) hardmax;
decltype(helpers::onehot) onehot;
decltype(helpers::pad) pad;
decltype(helpers::scatter) scatter;
decltype(helpers::scatter_elements) scatter_elements;
decltype(helpers::scatter_nd) scatter_nd;
decltype(helpers::select) select;
decltype(helpers::top_k) top_k;
decltype(helpers::where) where;
decltype(blas::matmul) matmul;
decltype(blas::matmul_top_k) matmul_top_k;

/// Sets every element to the low bytes of `bits`.
void fill(uint64_t bits, const NDArray& out);

/// The device's counterpart of helpers::MaskBits.
struct PackedMask {
  NDArray words;        ///< One bit for each element, in C order.
  NDArray hits_before;  ///< For each tile of the mask, and then for its end.
  int64_t size;
};

PackedMask pack_mask(const NDArray& array);

/// Waits for the stream. Nothing else about a mask does.
int64_t count_hits(const PackedMask& mask);

void nonzero(const PackedMask& mask, const Shape& shape, int64_t fill, const NDArray& out);
void boolean_mask(const NDArray& x, const PackedMask& mask, int first, int last, const NDArray& out);

}  // namespace tadpole::cuda
