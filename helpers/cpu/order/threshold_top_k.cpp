#include "helpers/cpu/order/threshold_top_k.h"

#include <algorithm>
#include <array>
#include <utility>

#include "helpers/cpu/order/candidate_scratch.h"
#include "helpers/cpu/order/candidate_sort.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

using kernels::Candidates;
using kernels::kPrefetchBytes;

constexpr int64_t kMinSegment = int64_t{1} << 18;

/// How many keys more than k may reach a floor.
int64_t slack_for(int64_t k) {
  return std::min(k / 8, 16 + k / 64) + 1;
}

}  // namespace

ThresholdPlan::ThresholdPlan(DataType type, SortOrder order, int64_t wanted, int64_t length,
                             int64_t longest_piece)
    : rule(type, order),
      maker(kernels::key_maker(rule)),
      search(kernels::key_search(rule.width)),
      candidate_search(kernels::key_search(8)),
      k(std::min(wanted, std::max<int64_t>(length, 1))),
      block(kernels::kVectorsPerBlock * maker.lanes),
      sparse_length(
          std::max(saturating_product(k, 40), std::min(saturating_product(k, 2), int64_t{16}) * block)),
      segment(std::min(longest_piece, std::max(kMinSegment, saturating_product(k, 16)))) {
  // Far more than can be allocated, and little enough that no size below overflows.
  if (k > INT64_MAX >> 12)
    fail(ErrorCode::kOutOfMemory, "out of memory: cannot keep ", k, " elements of a row");
  limit = k + std::min(k + 32, length + 1 - k);
  max_sorted = std::max(std::min(k + k / 3, limit), std::min(2 * k + 16, kernels::kMaxCounted));
  const int64_t max_keys = std::max(std::min(segment, sparse_length), segment / kernels::kVectorsPerBlock);
  key_bytes = padded(k == 1 ? 0 : max_keys * rule.width);
  folded_length = round_up(std::min(kGroupsPerWinner * k, max_keys), maker.lanes);
  sampled_length = std::min(2 * (ceil_div(k, block) + 1), segment / block) * block;
}

int64_t ThresholdPlan::state_bytes() const {
  return 2 * column_bytes(limit);
}

int64_t ThresholdPlan::work_bytes() const {
  const int64_t for_sorting = 2 * column_bytes(max_sorted);
  return std::max(key_bytes + padded(std::max(folded_length, sampled_length) * rule.width), for_sorting);
}

ThresholdTopK::ThresholdTopK(const ThresholdPlan& plan, std::byte* state, std::byte* work)
    : plan_(&plan), work_(work), list_(empty_list(state, plan.limit)) {
  restart();
}

void ThresholdTopK::restart() {
  list_.count = 0;
  floor_ = ~plan_->rule.highest;
  settled_ = false;
  seen_ = 0;
}

void ThresholdTopK::add(const std::byte* elements, int64_t count, int64_t first_index) {
  const ThresholdPlan& plan = *plan_;
  if (plan.k == 1) return add_to_single_best(elements, count, first_index);
  for (int64_t done = 0; done < count && !settled_;) {
    int64_t length = std::min(plan.segment, count - done);
    const std::byte* segment = elements + done * plan.rule.width;
    if (seen_ + length >= plan.sparse_length && length >= plan.block) {
      length -= length % plan.block;
      add_blocks(segment, length / plan.block, first_index + done);
    } else if (plan.maker.make(work_, segment, length, plan.rule, kPrefetchBytes) >= floor_) {
      raise_floor(work_, length);
      collect(work_, length, first_index + done);
    }
    done += length;
    seen_ += length;
  }
}

void ThresholdTopK::add_to_single_best(const std::byte* elements, int64_t count, int64_t first_index) {
  if (settled_) return;
  kernels::Best best{};
  plan_->maker.first_bests(&best, {const_cast<std::byte*>(elements), 0, 0}, 1, count, plan_->rule);
  if (best.key < floor_) return;
  list_.count = 1;
  list_.keys[0] = best.key;
  list_.indices[0] = first_index + best.position;
  raise_floor_above(best.key);
}

void ThresholdTopK::add_blocks(const std::byte* elements, int64_t blocks, int64_t first_index) {
  const ThresholdPlan& plan = *plan_;
  plan.maker.block_maxima(work_, elements, blocks, plan.rule);
  raise_floor(work_, blocks * plan.maker.lanes);
  const int64_t count = blocks * plan.block;
  bool has_sampled = false;
  for (int64_t done = 0; done < count && !settled_;) {
    const int64_t tried = floor_;
    done = plan.maker.collect(elements, work_, plan.rule, done, count, tried, first_index, list_, plan.limit);
    if (list_.count < plan.limit) break;
    keep_best();
    // If ties filled the list, the floor was as high as it could be.
    if (settled_ || floor_ - 1 == tried || std::exchange(has_sampled, true)) continue;
    const int64_t next = ceil_div(done, plan.block);
    raise_floor_by_best_blocks(elements + next * plan.block * plan.rule.width,
                               work_ + next * plan.maker.lanes * plan.rule.width, blocks - next);
  }
}

/// The k-th largest of any elements is a floor, and the blocks with the largest maxima promise a high one.
void ThresholdTopK::raise_floor_by_best_blocks(const std::byte* elements, const std::byte* maxima,
                                               int64_t blocks) {
  const ThresholdPlan& plan = *plan_;
  const int64_t lanes = plan.maker.lanes;
  const int64_t groups = blocks * lanes;
  const int64_t wanted = (ceil_div(plan.k, plan.block) + 1) * lanes;
  if (groups < wanted) return;
  const int64_t bar = plan.search.threshold(maxima, groups, wanted, lanes, floor_);
  std::byte* sample = work_ + plan.key_bytes;
  int64_t sampled = 0;
  for (int64_t block = 0; block < blocks && sampled < plan.sampled_length; ++block) {
    std::array<int64_t, 1 + kernels::kCollectOvershoot> keys;
    std::array<int64_t, 1 + kernels::kCollectOvershoot> indices;
    Candidates reaching{keys.data(), indices.data(), 0};
    plan.search.collect(maxima, block * lanes, groups, bar, 0, reaching, 1);
    if (reaching.count == 0) break;
    block = indices[0] / lanes;
    plan.maker.make(sample + sampled * plan.rule.width, elements + block * plan.block * plan.rule.width,
                    plan.block, plan.rule, 0);
    sampled += plan.block;
  }
  if (sampled >= plan.k) floor_ = plan.search.threshold(sample, sampled, plan.k, slack_for(plan.k), floor_);
}

/// Each key stands for a different element that is still to be collected.
void ThresholdTopK::raise_floor(const std::byte* keys, int64_t count) {
  const ThresholdPlan& plan = *plan_;
  const int64_t slack = slack_for(plan.k);
  if (count <= plan.k + slack) return;
  if (count >= 2 * plan.folded_length) {
    std::byte* folded = work_ + plan.key_bytes;
    plan.search.fold(folded, plan.folded_length, keys, count);
    keys = folded;
    count = plan.folded_length;
  }
  floor_ = plan.search.threshold(keys, count, plan.k, slack, floor_);
}

void ThresholdTopK::raise_floor_above(int64_t key) {
  settled_ = key == plan_->rule.highest;
  if (!settled_) floor_ = std::max(floor_, key + 1);
}

void ThresholdTopK::collect(const std::byte* keys, int64_t count, int64_t first_index) {
  for (int64_t done = 0; done < count && !settled_;) {
    done = plan_->search.collect(keys, done, count, floor_, first_index, list_, plan_->limit);
    if (list_.count >= plan_->limit) keep_best();
  }
}

void ThresholdTopK::keep_best() {
  const int64_t k = plan_->k;
  const auto [keys, indices, count] = list_;
  const int64_t cut =
      plan_->candidate_search.threshold(reinterpret_cast<std::byte*>(keys), count, k, 0, INT64_MIN);
  list_.count = k;
  raise_floor_above(cut);
  // Where the elements rise, all the losers come first.
  int64_t first = 0;
  while (keys[first] < cut) ++first;
  if (count - first == k) {
    std::copy(keys + first, keys + count, keys);
    std::copy(indices + first, indices + count, indices);
    return;
  }
  int64_t ties_wanted = k;
  for (int64_t n = first; n < count; ++n) ties_wanted -= keys[n] > cut ? 1 : 0;
  int64_t kept = 0;
  for (int64_t n = first; n < count; ++n) {
    const int64_t key = keys[n];
    const bool tied = key == cut;
    ties_wanted -= tied ? 1 : 0;
    keys[kept] = key;
    indices[kept] = indices[n];
    kept += static_cast<int64_t>(key > cut) |
            (static_cast<int64_t>(tied) & static_cast<int64_t>(ties_wanted >= 0));
  }
}

Candidates ThresholdTopK::finish(bool sorted) {
  const int64_t k = plan_->k;
  if (list_.count > std::max(sorted ? plan_->max_sorted : 0, k)) keep_best();
  const Candidates best{list_.keys, list_.indices, std::min(list_.count, k)};
  if (sorted && list_.count > 1) {
    const Candidates spare = empty_list(work_, plan_->max_sorted);
    if (list_.count <= kernels::kMaxCounted) {
      kernels::sort_by_counting(list_, spare);
      std::copy_n(spare.keys, best.count, best.keys);
      std::copy_n(spare.indices, best.count, best.indices);
    } else {
      sort_candidates(list_, spare);
    }
  }
  restart();
  return best;
}

}  // namespace tadpole::cpu
