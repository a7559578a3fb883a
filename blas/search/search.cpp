#include "blas/search/search.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>

#include "blas/search/tile_order.h"
#include "blas/tile_multiplier.h"
#include "helpers/cpu/helpers.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::blas {
namespace {

constexpr int64_t kMaxTileQueries = 256;
constexpr int64_t kMaxCandidatesPerWorker = int64_t{1} << 18;
constexpr int64_t kMaxScratchBytes = int64_t{24} << 20;
constexpr int64_t kProbesPerWorker = 32;
constexpr int64_t kMaxTileWords = Scorer::kMaxTileItems / 64;

std::optional<cpu::MaskBits> shared_hits(const SearchTask& task) {
  const MaskOperand* mask = task.mask;
  if (mask == nullptr || matrix_plane(mask->array).row_step != 0 ||
      task.item_count > task.max_indexed_items) {
    return std::nullopt;
  }
  const NDArray row = mask->array.slice(0, 0, 1);
  return mask->packed ? cpu::repack_mask(row, mask->bit_offset, task.item_count) : cpu::pack_mask(row);
}

/// Keeps the bits at these ascending positions, and closes the gaps.
void keep_bits(uint64_t* words, std::span<const int64_t> positions) {
  for (size_t first = 0; first < positions.size(); first += 64) {
    uint64_t kept = 0;
    for (size_t n = first; n < std::min(first + 64, positions.size()); ++n) {
      kept |= (words[positions[n] >> 6] >> (positions[n] & 63) & 1) << (n - first);
    }
    words[first / 64] = kept;
  }
}

}  // namespace

/// One search with one scorer.
class Search::Pass {
 public:
  Pass(const Search& search, const Scorer& scorer)
      : search_(search),
        scorer_(scorer),
        plan_(search.plan_),
        query_count_(search.task_.scores.shape()[0]),
        tile_(scorer.tile()),
        tile_words_(ceil_div(tile_.items, 64)),
        tiles_(ceil_div(search.candidates_, tile_.items)),
        store_scores_(search.task_.score_type, search.task_.scores.dtype()) {}

  void run() const {
    const int64_t blocks = ceil_div(query_count_, tile_.queries);
    const int64_t traffic = saturating_product(tiles_, scorer_.traffic());
    const int64_t worker_bytes = workspace_ends().back() + tile_.queries * plan_.state_bytes();
    const auto within_budget = [&](WorkSplit split) {
      split.workers =
          static_cast<int>(std::clamp<int64_t>(kMaxScratchBytes / worker_bytes, 1, split.workers));
      return split;
    };
    const WorkSplit by_blocks = within_budget(split_work(blocks, saturating_product(blocks, traffic)));
    const WorkSplit by_tiles = within_budget(split_work(tiles_, traffic));
    // Whole blocks need no merging, but a few of them share out unevenly.
    if (by_tiles.workers == 1 || blocks >= std::min<int64_t>(tiles_, 4 * by_tiles.workers)) {
      WorkerScratch scratch(by_blocks.workers, worker_bytes);
      parallel_for(by_blocks, [&](int64_t begin, int64_t end, int worker) {
        for (int64_t block = begin; block < end; ++block)
          search_block(block, workspace_at(scratch.block(worker)));
      });
    } else {
      WorkerScratch scratch(by_tiles.workers, worker_bytes);
      for (int64_t block = 0; block < blocks; ++block) share_block(block, by_tiles.workers, scratch);
    }
  }

 private:
  /// The parts of one worker's block of scratch.
  struct Workspace {
    std::byte* staging;
    int64_t* run_length;  ///< If the offsets count up from 0, how many do; or else 0.
    int64_t* offsets;
    std::byte* scores;
    uint64_t* allowed;
    std::byte* work;
    BestItems* best;
    std::byte* states;
  };

  /// Where each part of a Workspace ends, but for the states, which come last.
  std::array<int64_t, 6> workspace_ends() const {
    std::array<int64_t, 6> bytes{scorer_.scratch_bytes(),
                                 (tile_.items + ItemList::kSlack + 1) * 8,
                                 tile_.queries * tile_.items * plan_.rule.width,
                                 search_.mask_ ? tile_.queries * tile_words_ * 8 : 0,
                                 plan_.work_bytes(tile_.items),
                                 tile_.queries * int64_t{sizeof(BestItems)}};
    int64_t end = 0;
    for (int64_t& part : bytes) part = end += round_up(part, kCacheLineBytes);
    return bytes;
  }

  Workspace workspace_at(std::byte* block) const {
    const std::array<int64_t, 6> ends = workspace_ends();
    return {.staging = block,
            .run_length = reinterpret_cast<int64_t*>(block + ends[0]),
            .offsets = reinterpret_cast<int64_t*>(block + ends[0]) + 1,
            .scores = block + ends[1],
            .allowed = reinterpret_cast<uint64_t*>(block + ends[2]),
            .work = block + ends[3],
            .best = reinterpret_cast<BestItems*>(block + ends[4]),
            .states = block + ends[5]};
  }

  int64_t queries_in(int64_t block) const {
    return std::min(tile_.queries, query_count_ - block * tile_.queries);
  }

  TileOrder order_for(int workers) const {
    return {tiles_, saturating_product(kProbesPerWorker * workers, ceil_div(plan_.k, tile_.items))};
  }

  void start(int64_t block, const Workspace& space) const {
    *space.run_length = 0;
    scorer_.start_block(block * tile_.queries, queries_in(block), space.staging);
    for (int64_t row = 0; row < tile_.queries; ++row) {
      std::construct_at(space.best + row, plan_, space.states + row * plan_.state_bytes(), space.work);
    }
  }

  void search_block(int64_t block, const Workspace& space) const {
    const TileOrder order = order_for(1);
    start(block, space);
    for (int64_t step = 0; step < order.steps(); ++step) search_tile(block, order.tile_at(step), space);
    for (int64_t row = 0; row < queries_in(block); ++row) write(block, row, space.best[row]);
  }

  void share_block(int64_t block, int workers, WorkerScratch& scratch) const {
    const auto space_of = [&](int worker) { return workspace_at(scratch.block(worker)); };
    for (int worker = 0; worker < workers; ++worker) start(block, space_of(worker));
    const TileOrder order = order_for(workers);
    std::atomic<int64_t> next_step{0};
    parallel_for({workers, 1, workers}, [&](int64_t /*begin*/, int64_t /*end*/, int worker) {
      const Workspace space = space_of(worker);
      for (int64_t step = next_step++; step < order.steps(); step = next_step++) {
        search_tile(block, order.tile_at(step), space);
      }
    });

    constexpr int64_t kTrafficPerEntry = 512;
    const int64_t rows = queries_in(block);
    parallel_for(split_work(rows, saturating_product(plan_.k, rows * workers * kTrafficPerEntry)),
                 [&](int64_t begin, int64_t end, int /*worker*/) {
                   for (int64_t row = begin; row < end; ++row) {
                     BestItems& best = space_of(0).best[row];
                     for (int worker = 1; worker < workers; ++worker) best.merge(space_of(worker).best[row]);
                     write(block, row, best);
                   }
                 });
  }

  /// Ends a list whose offsets have just been written.
  static ItemList closed_list(int64_t base, int64_t count, const Workspace& space) {
    if (count > 0) std::fill_n(space.offsets + count, ItemList::kSlack, space.offsets[count - 1]);
    *space.run_length = 0;
    return {base, space.offsets, count};
  }

  /// Consecutive items. Memory would stand idle while their offsets were written for every tile.
  static ItemList list_run(int64_t first, int64_t count, const Workspace& space) {
    if (*space.run_length != count) {
      std::iota(space.offsets, space.offsets + count, 0);
      *space.run_length = closed_list(first, count, space).count;
    }
    return {first, space.offsets, count};
  }

  /// The items to score of `count` candidates.
  ItemList list_items(int64_t block, int64_t first, int64_t count, const Workspace& space) const {
    if (search_.mask_) return list_allowed(*search_.mask_, block, first, count, space);
    if (!search_.hits_) return list_run(first, count, space);
    search_.hits_->for_each_batch(first, first + count,
                                  [&](int64_t hit, int64_t base, std::span<int32_t> distances) {
                                    int64_t* to = space.offsets + (hit - first);
                                    for (const int32_t distance : distances) *to++ = base + distance;
                                  });
    return closed_list(0, count, space);
  }

  /// Lists the items that some query allows, and gives each query a bit for each of them.
  ItemList list_allowed(const cpu::MaskReader& mask, int64_t block, int64_t first, int64_t count,
                        const Workspace& space) const {
    const int64_t rows = mask.rows_are_shared() ? 1 : queries_in(block);
    const int64_t words = ceil_div(count, 64);
    uint64_t wanted[kMaxTileWords] = {};
    for (int64_t row = 0; row < rows; ++row) {
      uint64_t* allowed = space.allowed + row * tile_words_;
      mask.read(block * tile_.queries + row, first, first + count, allowed);
      for (int64_t word = 0; word < words; ++word) wanted[word] |= allowed[word];
    }
    int64_t listed = 0;
    for (int64_t word = 0; word < words; ++word) listed += std::popcount(wanted[word]);
    // Closing a few gaps in every query's bits would cost more than scoring those items.
    if (!mask.rows_are_shared() && listed > count - count / 4) return list_run(first, count, space);
    int64_t* to = space.offsets;
    for (int64_t word = 0; word < words; ++word) {
      for (uint64_t bits = wanted[word]; bits != 0; bits &= bits - 1)
        *to++ = 64 * word + std::countr_zero(bits);
    }
    for (int64_t row = 0; !mask.rows_are_shared() && row < rows; ++row) {
      keep_bits(space.allowed + row * tile_words_, std::span(space.offsets, to));
    }
    return closed_list(first, listed, space);
  }

  void search_tile(int64_t block, int64_t tile, const Workspace& space) const {
    if (tile < 0) return;
    const int64_t first = tile * tile_.items;
    const ItemList items =
        list_items(block, first, std::min(tile_.items, search_.candidates_ - first), space);
    if (items.count == 0) return;
    const int64_t rows = queries_in(block);
    scorer_.score(block * tile_.queries, rows, items, space.scores, space.staging);
    const bool has_own_masks = search_.mask_ && !search_.mask_->rows_are_shared();
    for (int64_t row = 0; row < rows; ++row) {
      space.best[row].add_tile(space.scores + row * tile_.items * plan_.rule.width, items,
                               has_own_masks ? space.allowed + row * tile_words_ : nullptr);
    }
  }

  void write(int64_t block, int64_t row, BestItems& best) const {
    constexpr int64_t kRun = 256;
    const Plane scores = matrix_plane(search_.task_.scores).from(block * tile_.queries + row, 0);
    const Plane indices = matrix_plane(search_.task_.indices).from(block * tile_.queries + row, 0);
    const int64_t k = search_.task_.scores.shape()[1];
    const int64_t width = plan_.rule.width;
    best.finish();
    alignas(8) std::byte unrounded[kRun * 8];
    for (int64_t first = 0; first < k; first += kRun) {
      const int64_t count = std::min(kRun, k - first);
      for (int64_t n = 0; n < count; ++n) {
        const BestItems::Winner winner = best.at(first + n);
        // The next score overwrites any spare bytes.
        std::memcpy(unrounded + n * width, &winner.score, sizeof(winner.score));
        std::memcpy(indices.at(0, first + n), &winner.item, sizeof(winner.item));
      }
      store_scores_(scores.from(0, first), cpu::packed_plane(unrounded, count, width), 1, count);
    }
  }

  const Search& search_;
  const Scorer& scorer_;
  const BestPlan& plan_;
  int64_t query_count_;
  TileShape tile_;
  int64_t tile_words_;
  int64_t tiles_;
  cpu::RectangleCopier store_scores_;
};

Search::Search(const SearchTask& task)
    : task_(task),
      hits_(shared_hits(task)),
      candidates_(hits_ ? hits_->count() : task.item_count),
      plan_(task.score_type, task.ranking, std::clamp<int64_t>(candidates_, 1, task.scores.shape()[1])) {
  if (task.mask != nullptr && !hits_) mask_.emplace(*task.mask);
}

TileShape Search::largest_tile() const {
  const int64_t queries = std::clamp<int64_t>(kMaxCandidatesPerWorker / plan_.limit, 1, kMaxTileQueries);
  return {even_share(task_.scores.shape()[0], queries),
          std::clamp<int64_t>(candidates_, 1, Scorer::kMaxTileItems)};
}

void Search::run(const Scorer& scorer) const {
  Pass(*this, scorer).run();
}

}  // namespace tadpole::blas
