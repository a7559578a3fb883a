#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>

#include "array/shape_math.h"
#include "blas/tile_scorer.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/mask/mask_bits.h"
#include "helpers/cpu/order/threshold_top_k.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::blas {
namespace {

constexpr int64_t kTileItems = TileScorer::kMaxItems;
constexpr int64_t kItemMultiple = 48;
static_assert(kTileItems % kItemMultiple == 0 && kItemMultiple % kRowsPerGroup == 0);
constexpr int64_t kMaxTileQueries = 256;
constexpr int64_t kMaxCandidatesPerWorker = int64_t{1} << 18;
constexpr int64_t kMaxScratchBytes = int64_t{24} << 20;

struct Operands {
  const NDArray& queries;
  const NDArray& items;
  const cpu::MaskBits* shared_mask;
  const NDArray* query_mask;
  const NDArray& scores;
  const NDArray& indices;
};

/// Copies a mask as bytes, of which the non-zero ones are true.
cpu::RectangleCopier mask_copier(const NDArray* mask) {
  if (mask == nullptr || mask->item_size() == 1) return {DataType::kUInt8, DataType::kUInt8};
  return {mask->dtype(), DataType::kBool};
}

/// Scores a block of queries against a tile of items, and searches the tile while it is in the cache. The
/// candidates are the items that a shared mask allows, or else all. Tiles follow from the shapes and that
/// mask alone, so no score depends on the thread count.
template <typename Score>
class Search {
 public:
  explicit Search(const Operands& operands)
      : operands_(operands),
        query_count_(operands.queries.shape()[0]),
        candidates_(operands.shared_mask != nullptr ? operands.shared_mask->count()
                                                    : operands.items.shape()[0]),
        kept_(std::clamp<int64_t>(candidates_, 1, operands.scores.shape()[1])),
        plan_(cpu::ThresholdPlan::for_tiles(dtype_of<Score>(), kept_, kTileItems)),
        tile_queries_(even_share(
            query_count_, std::clamp<int64_t>(kMaxCandidatesPerWorker / plan_.limit, 1, kMaxTileQueries))),
        tile_items_(round_up(std::clamp<int64_t>(candidates_, 1, kTileItems), kItemMultiple)),
        scorer_(dtype_of<Score>(), operands.queries, tile_queries_, operands.items, tile_items_),
        copy_mask_(mask_copier(operands.query_mask)),
        store_scores_(dtype_of<Score>(), operands.scores.dtype()) {}

  void run() const {
    const int64_t blocks = ceil_div(query_count_, tile_queries_);
    const int64_t tiles = ceil_div(candidates_, tile_items_);
    const int64_t traffic = saturating_product(
        tiles, tile_traffic(tile_queries_, tile_items_, operands_.items.shape()[1], sizeof(Score)));
    const int64_t worker_bytes = workspace_bytes();
    const auto within_budget = [&](WorkSplit split) {
      split.workers =
          static_cast<int>(std::clamp<int64_t>(kMaxScratchBytes / worker_bytes, 1, split.workers));
      return split;
    };
    const WorkSplit by_blocks = within_budget(split_work(blocks, saturating_product(blocks, traffic)));
    const WorkSplit by_tiles = within_budget(split_work(tiles, traffic));
    // Whole blocks need no merging, but a few of them share out unevenly.
    if (by_tiles.workers == 1 || blocks >= std::min<int64_t>(tiles, 4 * by_tiles.workers)) {
      WorkerScratch scratch(by_blocks.workers, worker_bytes);
      parallel_for(by_blocks, [&](int64_t begin, int64_t end, int worker) {
        const Workspace space = workspace_at(scratch.block(worker));
        for (int64_t block = begin; block < end; ++block) {
          start(block, space);
          for (int64_t tile = 0; tile < tiles; ++tile) search_tile(block, tile, space);
          for (int64_t row = 0; row < queries_in(block); ++row)
            write(block, row, space.best[row].finish(true));
        }
      });
    } else {
      WorkerScratch scratch(by_tiles.workers, worker_bytes);
      for (int64_t block = 0; block < blocks; ++block) share_block(block, tiles, by_tiles.workers, scratch);
    }
  }

 private:
  using Best = cpu::ThresholdTopK;

  /// The parts of one worker's block of scratch.
  struct Workspace {
    std::byte* staging;
    Score* scores;
    uint8_t* allowed;
    std::byte* work;
    Best* best;
    std::byte* states;
  };

  /// Where each part of a Workspace ends, but for the states, which come last.
  std::array<int64_t, 5> workspace_ends() const {
    const int64_t cells = round_up(tile_queries_ * tile_items_, kCacheLineBytes);
    std::array<int64_t, 5> bytes{scorer_.scratch_bytes(), cells * int64_t{sizeof(Score)},
                                 operands_.query_mask != nullptr ? cells : 0, plan_.work_bytes(),
                                 round_up(tile_queries_ * int64_t{sizeof(Best)}, kCacheLineBytes)};
    std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
    return bytes;
  }

  int64_t workspace_bytes() const { return workspace_ends().back() + tile_queries_ * plan_.state_bytes(); }

  Workspace workspace_at(std::byte* block) const {
    const std::array<int64_t, 5> ends = workspace_ends();
    return {.staging = block,
            .scores = reinterpret_cast<Score*>(block + ends[0]),
            .allowed = reinterpret_cast<uint8_t*>(block + ends[1]),
            .work = block + ends[2],
            .best = reinterpret_cast<Best*>(block + ends[3]),
            .states = block + ends[4]};
  }

  int64_t queries_in(int64_t block) const {
    return std::min(tile_queries_, query_count_ - block * tile_queries_);
  }

  void start(int64_t block, const Workspace& space) const {
    scorer_.start_block(block * tile_queries_, queries_in(block), space.staging);
    for (int64_t row = 0; row < tile_queries_; ++row) {
      std::construct_at(space.best + row, plan_, space.states + row * plan_.state_bytes(), space.work);
    }
  }

  void share_block(int64_t block, int64_t tiles, int workers, WorkerScratch& scratch) const {
    const auto space_of = [&](int worker) { return workspace_at(scratch.block(worker)); };
    for (int worker = 0; worker < workers; ++worker) start(block, space_of(worker));
    // Tiles are handed out in order, because each worker must see its items ascend.
    std::atomic<int64_t> next_tile{0};
    parallel_for({workers, 1, workers}, [&](int64_t /*begin*/, int64_t /*end*/, int worker) {
      const Workspace space = space_of(worker);
      for (int64_t tile = next_tile++; tile < tiles; tile = next_tile++) search_tile(block, tile, space);
    });

    constexpr int64_t kTrafficPerEntry = 512;
    const int64_t rows = queries_in(block);
    parallel_for(split_work(rows, saturating_product(kept_, rows * workers * kTrafficPerEntry)),
                 [&](int64_t begin, int64_t end, int /*worker*/) {
                   for (int64_t row = begin; row < end; ++row) {
                     kernels::Candidates best = space_of(0).best[row].finish(true);
                     for (int worker = 1; worker < workers; ++worker)
                       cpu::merge_best(best, space_of(worker).best[row].finish(true), kept_);
                     write(block, row, best);
                   }
                 });
  }

  void list_candidates(int64_t first, int64_t count, int64_t* items) const {
    if (operands_.shared_mask == nullptr) return std::iota(items, items + count, first);
    operands_.shared_mask->for_each_batch(first, first + count,
                                          [&](int64_t hit, int64_t base, std::span<int32_t> distances) {
                                            for (const int32_t distance : distances)
                                              items[hit++ - first] = base + distance;
                                          });
  }

  /// False if the tile's part of the mask allows nothing.
  bool read_mask(const Plane& mask, int64_t rows, int64_t count, uint8_t* allowed) const {
    if (count < tile_items_) std::fill_n(allowed, rows * tile_items_, 0);
    copy_mask_({reinterpret_cast<std::byte*>(allowed), tile_items_, 1}, mask, rows, count);
    return std::accumulate(allowed, allowed + rows * tile_items_, uint8_t{0}, std::bit_or<uint8_t>()) != 0;
  }

  void search_tile(int64_t block, int64_t tile, const Workspace& space) const {
    const int64_t first_query = block * tile_queries_;
    const int64_t rows = queries_in(block);
    const int64_t first = tile * tile_items_;
    const int64_t count = std::min(tile_items_, candidates_ - first);
    const NDArray* mask = operands_.query_mask;
    if (mask != nullptr &&
        !read_mask(matrix_plane(*mask).from(first_query, first), rows, count, space.allowed)) {
      return;
    }

    int64_t items[kTileItems];
    list_candidates(first, count, items);
    scorer_.score(first_query, rows, std::span(items, items + count),
                  reinterpret_cast<std::byte*>(space.scores), space.staging);

    for (int64_t row = 0; row < rows; ++row) {
      const Score* scores = space.scores + row * tile_items_;
      const auto label = [&items, scores](std::span<int64_t> positions) {
        for (int64_t& n : positions) n = label_of(items[n], scores[n]);
      };
      space.best[row].add_tile(reinterpret_cast<const std::byte*>(scores),
                               mask != nullptr ? space.allowed + row * tile_items_ : nullptr, count, label);
    }
  }

  /// The keys of a zero and of a NaN have no sign, so the label holds that below the item's number.
  static int64_t label_of(int64_t item, Score score) { return 2 * item + (std::signbit(score) ? 1 : 0); }

  Score score_of(int64_t key, int64_t label) const {
    using Bits = std::conditional_t<sizeof(Score) == 8, int64_t, int32_t>;
    const Score magnitude = key == plan_.rule.nan_key
                                ? std::numeric_limits<Score>::quiet_NaN()
                                : std::bit_cast<Score>(static_cast<Bits>(std::abs(key)));
    return std::copysign(magnitude, static_cast<Score>(-(label % 2)));
  }

  void write(int64_t block, int64_t row, const kernels::Candidates& best) const {
    const Plane scores = matrix_plane(operands_.scores).from(block * tile_queries_ + row, 0);
    const Plane indices = matrix_plane(operands_.indices).from(block * tile_queries_ + row, 0);
    const int64_t k = operands_.scores.shape()[1];
    Score unrounded[kTileItems];
    for (int64_t first = 0; first < k; first += kTileItems) {
      const int64_t count = std::min(kTileItems, k - first);
      for (int64_t place = first; place < first + count; ++place) {
        const bool is_found = place < best.count;
        const int64_t item = is_found ? best.indices[place] / 2 : -1;
        unrounded[place - first] = is_found ? score_of(best.keys[place], best.indices[place])
                                            : -std::numeric_limits<Score>::infinity();
        std::memcpy(indices.at(0, place), &item, sizeof(item));
      }
      store_scores_(scores.from(0, first),
                    cpu::packed_plane(reinterpret_cast<std::byte*>(unrounded), count, sizeof(Score)), 1,
                    count);
    }
  }

  Operands operands_;
  int64_t query_count_;
  int64_t candidates_;
  int64_t kept_;
  cpu::ThresholdPlan plan_;
  int64_t tile_queries_;
  int64_t tile_items_;
  TileScorer scorer_;
  cpu::RectangleCopier copy_mask_;
  cpu::RectangleCopier store_scores_;
};

}  // namespace

}  // namespace tadpole::blas

void tadpole::cpu::matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray* mask,
                                const NDArray& scores, const NDArray& indices, bool /*allow_tf32*/) {
  using namespace blas;  // NOLINT(google-build-using-namespace)
  if (scores.size() == 0) return;
  std::optional<cpu::MaskBits> shared_mask;
  if (mask != nullptr && matrix_plane(*mask).row_step == 0) shared_mask.emplace(mask->slice(0, 0, 1));
  const Operands operands{
      queries, items, shared_mask ? &*shared_mask : nullptr, shared_mask ? nullptr : mask, scores, indices};
  if (scores.dtype() == DataType::kFloat64) return Search<double>(operands).run();
  Search<float>(operands).run();
}
