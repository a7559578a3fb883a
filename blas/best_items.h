#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace tadpole::blas {

template <typename Score>
struct ScoredItem {
  Score score;
  int64_t item;

  /// NaN is on top, and of equal scores the lower item wins.
  static bool ranks_before(const ScoredItem& a, const ScoredItem& b) {
    if (a.score > b.score) return true;
    if (a.score < b.score) return false;
    return std::isnan(a.score) == std::isnan(b.score) ? a.item < b.item : std::isnan(a.score);
  }
};

/// One query's k best items so far, among scores that arrive a tile at a time, for items that need not be
/// consecutive or all allowed. Scores above a bar collect in a buffer; when that fills, the best k stay and
/// raise the bar.
///
/// This is not cpu::ThresholdTopK, which takes a floor from a long stretch of a row before it lists any of
/// it, and has neither masks nor merging. Here a stretch is one tile, and most cost one test against the bar.
template <typename Score>
class BestItems {
 public:
  using Entry = ScoredItem<Score>;

  /// Scores are tested against the bar this many at a time.
  static constexpr int64_t kBlock = 48;

  static int64_t capacity_for(int64_t k) { return k + std::max<int64_t>(k, 16); }

  BestItems(int64_t k, Entry* buffer) : entries_(buffer), k_(k) {}

  /// Items ascend, within a call and from one to the next. `allowed` may be null. It and `scores` can be read
  /// to the end of the last block.
  void add(const Score* scores, const uint8_t* allowed, const int64_t* items, int64_t count) {
    for (int64_t first = 0; first < count; first += kBlock) {
      if (has_bar_ && !any_may_pass(scores + first, allowed != nullptr ? allowed + first : nullptr)) continue;
      for (int64_t i = first; i < std::min(first + kBlock, count); ++i) {
        if (has_bar_ && (scores[i] <= bar_ || std::isnan(bar_))) continue;
        if (allowed == nullptr || allowed[i] != 0) push({scores[i], items[i]});
      }
    }
  }

  /// Takes in what another found among other items. Nothing may be added after this.
  void merge(const BestItems& other) {
    for (const Entry& entry : std::span(other.entries_, other.entries_ + other.count_)) push(entry);
  }

  /// Up to k entries, best first.
  std::span<const Entry> finish() {
    if (count_ > k_) keep_best();
    std::sort(entries_, entries_ + count_, kOrder);
    return {entries_, entries_ + count_};
  }

 private:
  static constexpr auto kOrder = [](const Entry& a, const Entry& b) { return Entry::ranks_before(a, b); };

  /// Free of branches, so that it vectorises.
  bool any_may_pass(const Score* scores, const uint8_t* allowed) const {
    const Score bar = bar_;
    if (std::isnan(bar)) return false;
    int hits = 0;
    if (allowed == nullptr) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kBlock; ++i) hits |= scores[i] <= bar ? 0 : -1;
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kBlock; ++i) hits |= allowed[i] & (scores[i] <= bar ? 0 : -1);
    }
    return hits != 0;
  }

  void push(const Entry& entry) {
    entries_[count_++] = entry;
    if (count_ == capacity_for(k_)) keep_best();
  }

  void keep_best() {
    std::nth_element(entries_, entries_ + k_ - 1, entries_ + count_, kOrder);
    count_ = k_;
    bar_ = entries_[k_ - 1].score;
    has_bar_ = true;
  }

  Entry* entries_;
  int64_t k_;
  int64_t count_ = 0;
  Score bar_ = 0;
  bool has_bar_ = false;
};

}  // namespace tadpole::blas
