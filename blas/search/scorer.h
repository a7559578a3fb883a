// What the search engine needs of a way to score.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::blas {

struct TileShape {
  int64_t queries;
  int64_t items;
};

/// Ascending rows of the table. The offsets are followed by kSlack repeats of the last, for kernels that read
/// ahead.
struct ItemList {
  static constexpr int64_t kSlack = 72;

  int64_t operator[](int64_t n) const { return base + offsets[n]; }

  int64_t base;
  const int64_t* offsets;
  int64_t count;
};

/// Scores a block of queries against a list of items. Threads share one, and each brings its own scratch.
class Scorer {
 public:
  static constexpr int64_t kMaxTileItems = 4096;

  virtual TileShape tile() const = 0;

  /// The memory traffic that takes about as long as one tile.
  virtual int64_t traffic() const = 0;

  virtual int64_t scratch_bytes() const = 0;

  /// Readies a worker's scratch for the tiles of one block.
  virtual void start_block(int64_t first_query, int64_t queries, std::byte* scratch) const = 0;

  /// Fills scores[queries, tile().items]. The columns past the items mean nothing.
  virtual void score(int64_t first_query, int64_t queries, ItemList items, std::byte* scores,
                     std::byte* scratch) const = 0;

 protected:
  ~Scorer() = default;
};

}  // namespace tadpole::blas
