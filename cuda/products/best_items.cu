// Each tile of scores becomes integer keys, with masked items below all others, and goes through top_k with
// the best so far. Those come first in the row, so lower items win ties.
#include "cuda/products/best_items.h"

#include <limits>
#include <utility>

#include "cuda/helpers.h"
#include "cuda/mask/mask_rows.cuh"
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
      const MaskRow allowed = mask[first_query + at.quotient];
      if (column < lead) {
        packet = packet_of<Key, kRun>(
            [&](int n) { return column + n < held ? best[at.quotient * held + column + n] : kNoItem<Key>; });
      } else if (column - lead + kRun <= items) {
        const Packet<Key, kRun> scores = packet;
        packet = packet_of<Key, kRun>([&](int n) { return key_of(scores[n], allowed, column - lead + n); });
      } else {
        for (int n = 0; column - lead + n < items; ++n)
          packet[n] = key_of(packet[n], allowed, column - lead + n);
      }
    });
  }

  __device__ __forceinline__ Key key_of(Key score, const MaskRow& allowed, int64_t item) const {
    const auto bits = static_cast<std::make_unsigned_t<Key>>(score);
    return !allowed[first_item + item] || (drops_nan && rule.is_nan(bits)) ? kNoItem<Key> : rule.key_of(bits);
  }

  int64_t packets;
  Divider by_row;
  Key* cells;
  int64_t lead;
  int64_t items;
  const Key* best;
  int64_t held;
  KeyRule rule;
  bool drops_nan;
  MaskRows mask;
  int64_t first_query;
  int64_t first_item;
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
      scores.at<Key>(number) = (negated ? key > 0 : key < 0) ? kSign | magnitude : magnitude;
      indices.at<int64_t>(number) = key == kNoItem<Key> ? -1 : items[query * kept + place];
    });
  }

  int64_t count;
  Divider by_k;
  int64_t kept;
  const Key* keys;
  const int64_t* items;
  Key infinity;
  bool negated;
  Operand scores;
  Operand indices;
};

template <typename Key>
class Search {
 public:
  Search(const ItemSearch& search, const NDArray& results)
      : search_(search),
        rule_(kScoreType, search.order),
        device_(results.device()),
        query_count_(results.shape()[0]),
        kept_(std::min(results.shape()[1], search.item_count)),
        best_keys_(new_table(dtype_of<Key>())),
        best_items_(new_table(DataType::kInt64)) {}

  void run() {
    const int64_t item_count = search_.item_count;
    if (item_count == 0) return;
    const SearchTiles tiles =
        choose_search_tiles(query_count_, item_count, kept_, search_.copied_depth, search_.resident_threads);
    const NDArray cells = NDArray::empty(dtype_of<Key>(), {tiles.queries, tiles.pitch}, device_);
    const NDArray scores = NDArray::wrap(cells.bytes(), kScoreType, cells.shape(), {}, device_);
    NDArray earlier_items = new_table(DataType::kInt64);
    for (int64_t item = 0; item < item_count; item += tiles.items) {
      const Range items{item, std::min(tiles.items, item_count - item)};
      std::swap(best_items_, earlier_items);
      for (int64_t query = 0; query < query_count_; query += tiles.queries) {
        const Range rows{query, std::min(tiles.queries, query_count_ - query)};
        search_.score_tile(rows, items, scores.slice(0, 0, rows.count).slice(1, tiles.lead, items.count));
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
                                    .infinity = static_cast<Key>(rule_.infinity),
                                    .negated = search_.order == SortOrder::kSmallest,
                                    .scores = Operand(unrounded),
                                    .indices = Operand(indices)},
           scores.size());
    if (rounds) cuda::copy(unrounded, scores);
  }

 private:
  static constexpr DataType kScoreType = sizeof(Key) == 8 ? DataType::kFloat64 : DataType::kFloat32;

  NDArray new_table(DataType type) const { return NDArray::empty(type, {query_count_, kept_}, device_); }

  void keep_best_of_tile(const NDArray& cells, int64_t lead, const Range& rows, const Range& items,
                         const NDArray& earlier_items) const {
    const NDArray keys = rows.of(best_keys_, 0);
    const NDArray winners = rows.of(best_items_, 0);
    const int64_t held = items.first > 0 ? kept_ : 0;
    const int64_t row_packets = cells.shape()[1] / kPacketLength<Key>;
    const TurnScoresIntoKeys<Key> to_keys{.packets = rows.count * row_packets,
                                          .by_row = Divider(row_packets),
                                          .cells = cells.data<Key>(),
                                          .lead = lead,
                                          .items = items.count,
                                          .best = keys.data<Key>(),
                                          .held = held,
                                          .rule = rule_,
                                          .drops_nan = search_.drops_nan,
                                          .mask = MaskRows(search_.mask, {query_count_, search_.item_count}),
                                          .first_query = rows.first,
                                          .first_item = items.first};
    launch(to_keys, to_keys.packets);

    const bool is_last = items.first + items.count == search_.item_count;
    cuda::top_k(cells.slice(1, 0, lead + items.count), 1, is_last, true, keys, winners);
    if (lead == 0) return;
    launch(TurnColumnsIntoItems{winners.size(), Divider(kept_), winners.data<int64_t>(),
                                rows.of(earlier_items, 0).template data<int64_t>(), held, items.first - lead},
           winners.size());
  }

  const ItemSearch& search_;
  KeyRule rule_;
  Device device_;
  int64_t query_count_;
  int64_t kept_;
  NDArray best_keys_;
  NDArray best_items_;
};

}  // namespace

void find_best_items(const ItemSearch& search, const NDArray& scores, const NDArray& indices) {
  const auto search_with = [&]<typename Key>(Key) {
    Search<Key> best(search, scores);
    best.run();
    best.write(scores, indices);
  };
  scores.dtype() == DataType::kFloat64 ? search_with(int64_t{}) : search_with(int32_t{});
}

}  // namespace tadpole::cuda
