#include "array/slicing.h"
#include "cuda/helpers.h"
#include "cuda/products/best_items.h"
#include "cuda/products/multiplier.h"
#include "cuda/runtime/runtime.h"

namespace tadpole::cuda {

void matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray* mask, const NDArray& scores,
                  const NDArray& indices, bool allow_tf32) {
  if (scores.size() == 0) return;
  const Multiplier multiply(scores.device(), allow_tf32);
  const DataType type = gemm_type(scores.dtype());
  const NDArray rows = gemm_factor(queries, type);
  const MaskOperand allowed{mask != nullptr ? *mask : NDArray()};
  NDArray columns;
  const auto score_tile = [&](const Range& some_queries, const Range& some_items, const NDArray& tile) {
    if (some_queries.first == 0) {
      columns = NDArray();  // so that two copies of items are never held at once
      columns = transposed(gemm_factor(some_items.of(items, 0), type));
    }
    multiply(some_queries.of(rows, 0), columns, tile, false);
  };
  find_best_items({.item_count = items.shape()[0],
                   .copied_depth = suits_gemm(items, type) ? 0 : items.shape()[1],
                   .resident_threads = resident_threads(),
                   .mask = mask != nullptr ? &allowed : nullptr,
                   .score_tile = score_tile},
                  scores, indices);
}

}  // namespace tadpole::cuda
