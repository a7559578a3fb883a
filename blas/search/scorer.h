// What the search engine needs of a way to score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tadpole::blas {

struct TileShape {
  int64_t queries;
  int64_t items;
};

/// Scores a block of queries against a list of items. Threads share one, and each brings its own scratch.
class Scorer {
 public:
  static constexpr int64_t kMaxTileItems = 4096;

  /// A list of items is followed by this many repeats of its last, for kernels that read ahead.
  static constexpr int64_t kListSlack = 72;

  virtual TileShape tile() const = 0;

  /// The memory traffic that takes about as long as one tile.
  virtual int64_t traffic() const = 0;

  virtual int64_t scratch_bytes() const = 0;

  /// Readies a worker's scratch for the tiles of one block.
  virtual void start_block(int64_t first_query, int64_t queries, std::byte* scratch) const = 0;

  /// Fills scores[queries, tile().items]. The items ascend, and the columns past them mean nothing.
  virtual void score(int64_t first_query, int64_t queries, std::span<const int64_t> items, std::byte* scores,
                     std::byte* scratch) const = 0;

 protected:
  ~Scorer() = default;
};

}  // namespace tadpole::blas
