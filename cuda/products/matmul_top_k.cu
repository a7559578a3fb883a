// Each tile of scores becomes integer keys, with masked items below all others, and goes through top_k with
// the best so far. Those come first in the row, so lower items win ties.
#include <limits>
#include <utility>

#include "array/slicing.h"
#include "cuda/helpers.h"
#include "cuda/loop/element_map.cuh"
#include "cuda/products/multiplier.h"
#include "cuda/products/search_tiles.h"
#include "cuda/runtime/launch.cuh"

namespace tadpole::cuda {
namespace {

constexpr int kBlockThreads = 256;

/// No float has this key.
template <typename Key>
constexpr Key kNoItem = std::numeric_limits<Key>::min();

template <typename Key>
struct TurnScoresIntoKeys {
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kRun = kPacketLength<Key>;

  __device__ void operator()() const {
    for_each_item(packets, [&](int64_t number) {
      const Division at = by_row(number);
      auto& packet = reinterpret_cast<Packet<Key, kRun>*>(cells)[number];
      const int64_t column = at.remainder * kRun;
      if (column < lead) {
        packet = packet_of<Key, kRun>(
            [&](int n) { return column + n < held ? best[at.quotient * held + column + n] : kNoItem<Key>; });
      } else if (column - lead + kRun <= items) {
        const Packet<Key, kRun> scores = packet;
        packet =
            packet_of<Key, kRun>([&](int n) { return key_of(scores[n], at.quotient, column - lead + n); });
      } else {
        for (int n = 0; column - lead + n < items; ++n)
          packet[n] = key_of(packet[n], at.quotient, column - lead + n);
      }
    });
  }

  __device__ __forceinline__ Key key_of(Key score, int64_t query, int64_t item) const {
    if (mask != nullptr && mask[query * mask_query_step + item * mask_item_step] == 0) return kNoItem<Key>;
    return rule.key_of(static_cast<std::make_unsigned_t<Key>>(score));
  }

  int64_t packets;
  Divider by_row;
  Key* cells;
  int64_t lead;
  int64_t items;
  const Key* best;
  int64_t held;
  KeyRule rule;
  const uint8_t* mask = nullptr;
  int64_t mask_query_step = 0;
  int64_t mask_item_step = 0;
};

struct TurnColumnsIntoItems {
  static constexpr int kThreads = kBlockThreads;

  __device__ void operator()() const {
    for_each_item(count, [&](int64_t number) {
      const int64_t column = winners[number];
      winners[number] =
          column < held ? earlier[number - by_kept(number).remainder + column] : column + column_to_item;
    });
  }

  int64_t count;
  Divider by_kept;
  int64_t* winners;
  const int64_t* earlier;
  int64_t held;
  int64_t column_to_item;
};

template <typename Key>
struct TurnKeysIntoResults {
  static constexpr int kThreads = kBlockThreads;

  __device__ void operator()() const {
    for_each_item(count, [&](int64_t number) {
      const auto [query, place] = by_k(number);
      const Key key = place < kept ? keys[query * kept + place] : kNoItem<Key>;
      const Key magnitude = key == kNoItem<Key> ? infinity : key < 0 ? -key : key;
      constexpr Key kSign = std::numeric_limits<Key>::min();
      scores.at<Key>(number) = key < 0 ? kSign | magnitude : magnitude;
      indices.at<int64_t>(number) = key == kNoItem<Key> ? -1 : items[query * kept + place];
    });
  }

  int64_t count;
  Divider by_k;
  int64_t kept;
  const Key* keys;
  const int64_t* items;
  Key infinity;
  Operand scores;
  Operand indices;
};

template <typename Key>
class Search {
 public:
  Search(const NDArray& queries, const NDArray& items, const NDArray* mask, int64_t k)
      : queries_(queries),
        items_(items),
        mask_(mask),
        kept_(std::min(k, items.shape()[0])),
        best_keys_(new_table(dtype_of<Key>())),
        best_items_(new_table(DataType::kInt64)) {}

  void run(DataType factor_type, bool allow_tf32) {
    const Device device = queries_.device();
    const Multiplier multiply(device, allow_tf32);
    const int64_t query_count = queries_.shape()[0];
    const int64_t item_count = items_.shape()[0];
    if (item_count == 0) return;
    const SearchTiles tiles =
        choose_search_tiles(query_count, item_count, kept_,
                            suits_gemm(items_, factor_type) ? 0 : items_.shape()[1], resident_threads());
    const NDArray queries = gemm_factor(queries_, factor_type);
    const NDArray cells = NDArray::empty(dtype_of<Key>(), {tiles.queries, tiles.pitch}, device);
    const NDArray scores = NDArray::wrap(cells.bytes(), kScoreType, cells.shape(), {}, device);
    NDArray earlier_items = new_table(DataType::kInt64);
    for (int64_t item = 0; item < item_count; item += tiles.items) {
      const Range items{item, std::min(tiles.items, item_count - item)};
      const NDArray columns = transposed(gemm_factor(items.of(items_, 0), factor_type));
      std::swap(best_items_, earlier_items);
      for (int64_t query = 0; query < query_count; query += tiles.queries) {
        const Range rows{query, std::min(tiles.queries, query_count - query)};
        multiply(rows.of(queries, 0), columns,
                 scores.slice(0, 0, rows.count).slice(1, tiles.lead, items.count), false);
        keep_best_of_tile(cells.slice(0, 0, rows.count), tiles.lead, rows, items, earlier_items);
      }
    }
  }

  void write(const NDArray& scores, const NDArray& indices) const {
    const bool rounds = scores.dtype() != kScoreType;
    const NDArray unrounded = rounds ? NDArray::empty(kScoreType, scores.shape(), scores.device()) : scores;
    launch(TurnKeysIntoResults<Key>{.count = scores.size(),
                                    .by_k = Divider(scores.shape()[1]),
                                    .kept = kept_,
                                    .keys = best_keys_.data<Key>(),
                                    .items = best_items_.data<int64_t>(),
                                    .infinity = static_cast<Key>(kRule.infinity),
                                    .scores = Operand(unrounded),
                                    .indices = Operand(indices)},
           scores.size());
    if (rounds) cuda::copy(unrounded, scores);
  }

 private:
  static constexpr DataType kScoreType = sizeof(Key) == 8 ? DataType::kFloat64 : DataType::kFloat32;
  static constexpr KeyRule kRule{kScoreType, SortOrder::kLargest};

  struct Range {
    NDArray of(const NDArray& array, int axis) const { return array.slice(axis, first, count); }

    int64_t first;
    int64_t count;
  };

  NDArray new_table(DataType type) const {
    return NDArray::empty(type, {queries_.shape()[0], kept_}, queries_.device());
  }

  void keep_best_of_tile(const NDArray& cells, int64_t lead, const Range& rows, const Range& items,
                         const NDArray& earlier_items) const {
    const NDArray keys = rows.of(best_keys_, 0);
    const NDArray winners = rows.of(best_items_, 0);
    const int64_t held = items.first > 0 ? kept_ : 0;
    const int64_t row_packets = cells.shape()[1] / kPacketLength<Key>;
    TurnScoresIntoKeys<Key> to_keys{.packets = rows.count * row_packets,
                                    .by_row = Divider(row_packets),
                                    .cells = cells.data<Key>(),
                                    .lead = lead,
                                    .items = items.count,
                                    .best = keys.data<Key>(),
                                    .held = held,
                                    .rule = kRule};
    if (mask_ != nullptr) {
      to_keys.mask = reinterpret_cast<const uint8_t*>(items.of(rows.of(*mask_, 0), 1).bytes());
      to_keys.mask_query_step = mask_->strides()[0];
      to_keys.mask_item_step = mask_->strides()[1];
    }
    launch(to_keys, to_keys.packets);

    const bool is_last = items.first + items.count == items_.shape()[0];
    cuda::top_k(cells.slice(1, 0, lead + items.count), 1, is_last, true, keys, winners);
    if (lead == 0) return;
    launch(TurnColumnsIntoItems{winners.size(), Divider(kept_), winners.data<int64_t>(),
                                rows.of(earlier_items, 0).template data<int64_t>(), held, items.first - lead},
           winners.size());
  }

  const NDArray& queries_;
  const NDArray& items_;
  const NDArray* mask_;
  int64_t kept_;
  NDArray best_keys_;
  NDArray best_items_;
};

}  // namespace

void matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray* mask, const NDArray& scores,
                  const NDArray& indices, bool allow_tf32) {
  if (scores.size() == 0) return;
  const NDArray bytes = mask != nullptr ? as_mask(*mask) : NDArray();
  const auto search_with = [&]<typename Key>(Key) {
    Search<Key> search(queries, items, mask != nullptr ? &bytes : nullptr, scores.shape()[1]);
    search.run(gemm_type(scores.dtype()), allow_tf32);
    search.write(scores, indices);
  };
  scores.dtype() == DataType::kFloat64 ? search_with(int64_t{}) : search_with(int32_t{});
}

}  // namespace tadpole::cuda
