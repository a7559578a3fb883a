#include "blas/search/best_items.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>

#include "helpers/cpu/order/candidate_scratch.h"
#include "helpers/cpu/order/candidate_sort.h"
#include "runtime/allocation.h"

namespace tadpole::blas {
namespace {

using cpu::column_bytes;
using cpu::kGroupsPerWinner;
using cpu::padded;
using kernels::Candidates;

KeyRule rule_for(DataType scores, Ranking ranking) {
  KeyRule rule(scores, ranking == Ranking::kSmallest ? SortOrder::kSmallest : SortOrder::kLargest);
  if (ranking != Ranking::kNanFirst) rule.nan_key = -rule.highest;
  return rule;
}

}  // namespace

BestPlan::BestPlan(DataType scores, Ranking ranking, int64_t wanted)
    : rule(rule_for(scores, ranking)),
      maker(kernels::key_maker(rule)),
      search(kernels::key_search(rule.width)),
      candidate_search(kernels::key_search(8)),
      mask_keys(kernels::mask_keys_kernel(rule.width)),
      k(wanted) {
  // Far more than can be allocated, and little enough that no size below overflows.
  if (k > INT64_MAX >> 12)
    fail(ErrorCode::kOutOfMemory, "out of memory: cannot keep ", k, " items of a query");
  // A short list raises the floor sooner, and a tile that does not reach it costs least.
  limit = k + std::max<int64_t>(k, 16);
}

int64_t BestPlan::state_bytes() const {
  return 2 * column_bytes(limit);
}

int64_t BestPlan::work_bytes(int64_t tile_items) const {
  return 2 * padded(tile_items * rule.width);
}

// The first floor is the key of the worst infinity, which is above those of a masked item and an unwanted
// NaN.
BestItems::BestItems(const BestPlan& plan, std::byte* state, std::byte* work)
    : plan_(&plan), work_(work), list_(cpu::empty_list(state, plan.limit)), floor_(-plan.rule.infinity) {}

void BestItems::add_tile(const std::byte* scores, ItemList items, const uint64_t* allowed) {
  const BestPlan& plan = *plan_;
  const int64_t count = items.count;
  const int64_t width = plan.rule.width;
  const auto is_settled = [&](int64_t item) { return floor_ == plan.rule.highest && item > last_tied_item_; };
  if (is_settled(items[0]) || plan.maker.make(work_, scores, count, plan.rule, 0) < floor_for(items[0]))
    return;
  if (allowed != nullptr && !plan.mask_keys(work_, allowed, count, floor_for(items[0]))) return;
  raise_floor(count);
  for (int64_t done = 0; done < count && !is_settled(items[done]);) {
    const int64_t known = list_.count;
    done = plan.search.collect(work_, done, count, floor_for(items[done]), 0, list_, plan.limit);
    for (int64_t& n : std::span(list_.indices + known, list_.indices + list_.count)) {
      n = 2 * items[n] + std::to_integer<int64_t>(scores[(n + 1) * width - 1] >> 7);
    }
    if (list_.count >= plan.limit) keep_best();
  }
}

/// If k of the tile's keys reach a value, no winner is below it.
void BestItems::raise_floor(int64_t count) {
  const BestPlan& plan = *plan_;
  const int64_t slack = std::min(plan.k / 8, 16 + plan.k / 64) + 1;
  if (count <= plan.k + slack) return;
  const std::byte* keys = work_;
  const int64_t groups = round_up(kGroupsPerWinner * plan.k, plan.maker.lanes);
  if (count >= 2 * groups) {
    std::byte* maxima = work_ + padded(count * plan.rule.width);
    plan.search.fold(maxima, groups, keys, count);
    keys = maxima;
    count = groups;
  }
  const int64_t floor = plan.search.threshold(keys, count, plan.k, slack, floor_);
  if (floor > floor_) last_tied_item_ = INT64_MAX;
  floor_ = floor;
}

void BestItems::keep_best() {
  const int64_t k = plan_->k;
  const auto [keys, labels, count] = list_;
  const int64_t cut =
      plan_->candidate_search.threshold(reinterpret_cast<std::byte*>(keys), count, k, 0, INT64_MIN);
  // Those above the cut move to the front, and the tied ones to the back.
  int64_t above = 0;
  int64_t tied = count;
  for (int64_t n = 0; n < tied;) {
    const int64_t key = keys[n];
    if (key == cut) {
      keys[n] = keys[--tied];
      std::swap(labels[n], labels[tied]);
    } else {
      keys[above] = key;
      labels[above] = labels[n++];
      above += key > cut ? 1 : 0;
    }
  }
  int64_t* last_tied = labels + tied + (k - above - 1);
  std::nth_element(labels + tied, last_tied, labels + count);
  if (cut >= floor_) {
    floor_ = cut;
    last_tied_item_ = *last_tied / 2;
  }
  std::memmove(labels + above, labels + tied, static_cast<size_t>(k - above) * sizeof(int64_t));
  std::fill(keys + above, keys + k, cut);
  list_.count = k;
}

void BestItems::merge(const BestItems& other) {
  for (int64_t n = 0; n < other.list_.count; ++n) {
    list_.keys[list_.count] = other.list_.keys[n];
    list_.indices[list_.count] = other.list_.indices[n];
    list_.count += other.list_.keys[n] >= floor_ ? 1 : 0;
    if (list_.count >= plan_->limit) keep_best();
  }
}

void BestItems::finish() {
  const int64_t k = plan_->k;
  if (list_.count > k) keep_best();
  const auto [keys, labels, count] = list_;
  if (count < 2) return;
  const Candidates spare{keys + k, labels + k, 0};
  if (count <= kernels::kMaxCounted) {
    kernels::sort_by_counting(list_, spare);
    std::copy_n(spare.keys, count, keys);
    std::copy_n(spare.indices, count, labels);
  } else {
    cpu::sort_candidates(list_, spare);
  }
  for (int64_t begin = 0, end = 1; begin < count; begin = end++) {
    while (end < count && keys[end] == keys[begin]) ++end;
    if (end - begin > 1) std::sort(labels + begin, labels + end);
  }
}

BestItems::Winner BestItems::at(int64_t place) const {
  const KeyRule& rule = plan_->rule;
  const auto bits = [&](int64_t magnitude, bool is_negative) {
    return static_cast<uint64_t>(is_negative ? magnitude | ~rule.highest : magnitude);
  };
  if (place >= list_.count) return {-1, bits(rule.infinity, rule.flip == 0)};
  const int64_t key = list_.keys[place];
  const int64_t quiet_nan = rule.infinity | rule.infinity >> 1;
  return {list_.indices[place] / 2,
          bits(key == rule.nan_key ? quiet_nan : std::abs(key), list_.indices[place] % 2 == 1)};
}

}  // namespace tadpole::blas
