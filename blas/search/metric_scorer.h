#pragma once

#include <array>

#include "blas/search/byte_sums.h"
#include "blas/search/row_sums.h"
#include "blas/search/scorer.h"
#include "helpers/common/search.h"
#include "helpers/cpu/loop/rectangle_copier.h"

namespace tadpole::blas {

/// The float32 scores of nearest. A pair's score depends on its two vectors and its scale, and on nothing
/// else.
///
/// A few queries read the items where they lie. For a batch, or rows that the kernels cannot take, a few
/// items at a time are widened into scratch. A batch of bytes has a kernel of its own on some CPUs.
class MetricScorer final : public Scorer {
 public:
  /// `scales` may be null.
  MetricScorer(Metric metric, const NDArray& queries, const NDArray& items, const NDArray* scales,
               TileShape largest);

  TileShape tile() const override { return tile_; }
  int64_t traffic() const override;
  int64_t scratch_bytes() const override { return ends_.back(); }
  void start_block(int64_t first_query, int64_t queries, std::byte* scratch) const override;
  void score(int64_t first_query, int64_t queries, ItemList items, std::byte* scores,
             std::byte* scratch) const override;

 private:
  /// A table of queries or of items.
  struct Vectors {
    Vectors(const NDArray& array, DataType wide);

    kernels::Plane plane;
    int64_t width;
    cpu::RectangleCopier widen;
    cpu::RectangleCopier to_float32;
  };

  /// What cosine and the exact l2 need of a vector.
  struct Lengths {
    double* terms;    ///< The sum of its squares, or for cosine its factor.
    bool* is_unsafe;  ///< Whether float32 cannot hold its products.
  };

  /// The parts of a worker's scratch.
  struct Parts {
    std::byte* queries;
    std::byte* staged;  ///< Widened items, or the queries of the byte kernel.
    std::byte* sums;
    std::byte* squares;
    double* totals;  ///< The sums over all steps of depth, if there are several.
    float* scales;
    Lengths of_queries;
    Lengths of_items;
  };

  /// One tile, as `score` gets it.
  struct Tile {
    int64_t first_query;
    int64_t queries;
    ItemList items;
    float* scores;
  };

  bool sums_floats() const { return wide_ == DataType::kFloat32; }
  bool needs_lengths() const { return term_ == Term::kProductAndSquare; }
  int64_t padded(int64_t depth) const { return std::max(depth, kernels_.min_depth); }
  bool lies_ready(int64_t depth) const;
  Parts parts_at(std::byte* scratch) const;

  void stage(const Vectors& vectors, int64_t first_row, int64_t rows, int64_t first, std::byte* to) const;
  void stage_queries(int64_t first_query, int64_t queries, int64_t first, const Parts& parts) const;
  void sum_step(const Tile& tile, int64_t first, const Parts& parts) const;
  void sum_in_chunks(const Tile& tile, int64_t first, RowSums task, const Parts& parts) const;
  void accumulate(const std::byte* sums, int64_t count, bool is_first, double* totals) const;
  double float64_sum(const Vectors& a, int64_t a_row, const Vectors& b, int64_t b_row, float scale) const;
  void make_factors(const Vectors& vectors, ItemList rows, const float* scales, Lengths lengths) const;

  template <typename Sum>
  void finish(const Tile& tile, const Sum* sums, const Parts& parts) const;
  void rescore_unsafe(const Tile& tile, const Parts& parts) const;

  Metric metric_;
  DataType wide_;  ///< The type of the packed queries.
  Term term_;
  RowSumKernels kernels_;
  Vectors queries_;
  Vectors items_;
  const NDArray* scales_;
  int64_t depth_;
  int64_t depth_step_;
  int64_t chunk_items_;
  ByteSumKernel byte_kernel_ = nullptr;
  TileShape tile_{};
  std::array<int64_t, 10> ends_{};
};

}  // namespace tadpole::blas
