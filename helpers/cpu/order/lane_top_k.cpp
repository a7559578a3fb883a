#include "helpers/cpu/order/lane_top_k.h"

#include "helpers/cpu/order/shortlist.h"
#include "helpers/cpu/order/winners.h"
#include "helpers/cpu/simd/dispatch.h"

namespace tadpole::cpu {

namespace {

using kernels::as;
using kernels::Leaders;
using kernels::Lines;

constexpr int64_t kPackedBytes = 16 << 10;
constexpr int64_t kRowMultiple = 16;

constexpr int64_t kMaxGroups = kernels::kMaxTableLength;

/// With 16 groups for each winner, about one in 32 of the best groups is read again.
int64_t group_length_for(int64_t k, int64_t length, bool is_across) {
  if (k == 1) return is_across || length < kernels::kMinTurned ? length : 1;
  return length <= kMaxGroups ? 1 : round_up(ceil_div(length, std::min(16 * k, kMaxGroups)), 4);
}

}  // namespace

// The limits are where the two cost the same, as measured. ThresholdTopK costs mostly by the row.
bool LaneTopK::suits(const TopKPass& pass, const RowGrid& grid, int64_t length) {
  if (pass.k > kernels::kMaxPlaces || length > INT32_MAX) return false;
  const int64_t lanes = kernels::sorting_network_kernels(pass.x.item_size()).lanes;
  const int64_t lanes_used = std::min(grid.batched_axis().length, lanes);
  if (grid.is_across() && lanes_used == lanes) return pass.k <= 8 * lanes || length <= kMaxGroups;
  return length <= (pass.k == 1 ? 6 : 40 + std::min<int64_t>(pass.k, 24)) * lanes_used;
}

LaneTopK::LaneTopK(const TopKPass& pass, const RowGrid& grid, int64_t length)
    : pass_(pass),
      rule_(pass.x.dtype(), pass.order),
      lane_keys_(kernels::lane_keys(rule_)),
      networks_(kernels::sorting_network_kernels(rule_.width)),
      copy_(kernels::copy_rectangle_kernel(rule_.width)),
      group_length_(group_length_for(pass.k, length, grid.is_across())),
      groups_(ceil_div(length, group_length_)) {
  const int64_t entry_width = kernels::entry_width(rule_.width);
  // Across rows, memory is read fastest in long lines. Along them, tables should stay in the first cache.
  const int64_t table_bytes = grid.is_across() ? (group_length_ > 1 ? 384 << 10 : 128 << 10) : 8 << 10;
  const int64_t line_bytes = std::min<int64_t>(table_bytes / (grid.is_across() ? groups_ : length), 4096);
  const int64_t max_rows = std::max<int64_t>(line_bytes / entry_width / kRowMultiple, 1) * kRowMultiple;
  const int64_t all_rows = grid.batched_axis().length;
  rows_ = std::min(all_rows, round_up(ceil_div(all_rows, ceil_div(all_rows, max_rows)), kRowMultiple));
  // An odd number of cache lines keeps the entries of a row in different cache sets.
  pitch_ = (ceil_div(rows_, kRowMultiple) | 1) * kRowMultiple;
  line_bytes_ = pitch_ * entry_width;
  packed_lines_ = std::min(length, std::max<int64_t>(kPackedBytes / rule_.width / rows_, 16));
}

int64_t LaneTopK::scratch_bytes() const {
  const int64_t tables = group_length_ > 1 ? 3 : 1;
  return (pass_.k + tables * groups_) * line_bytes_ + packed_lines_ * rows_ * rule_.width +
         kernels::kKeyPaddingBytes;
}

template <typename Visit>
void LaneTopK::for_each_stretch(const RowBatch& batch, std::byte* buffer, const Visit& visit) const {
  const Plane x = batch.planes[kX];
  if (x.row_step == rule_.width && batch.rows >= networks_.lanes)
    return visit(Lines{x.data, x.col_step, batch.length}, 0);
  const Plane packed = packed_plane(buffer, batch.rows, rule_.width);
  for (int64_t first = 0; first < batch.length; first += packed_lines_) {
    const int64_t count = std::min(packed_lines_, batch.length - first);
    copy_(packed, {x.at(0, first), x.col_step, x.row_step}, count, batch.rows, false);
    std::fill_n(packed.at(count, 0), kernels::kKeyPaddingBytes, std::byte{0});
    visit(Lines{buffer, packed.row_step, count, true}, first);
  }
}

void LaneTopK::make_keys(const RowBatch& batch, std::byte* keys, std::byte* buffer) const {
  const kernels::TableShape shape{std::max(batch.rows, networks_.lanes), pitch_};
  const Plane x = batch.planes[kX];
  if (x.col_step == rule_.width && batch.rows >= networks_.lanes && batch.length >= kernels::kMinTurned)
    return lane_keys_.make_turned(keys, shape, x, batch.length, rule_);
  for_each_stretch(batch, buffer, [&](Lines lines, int64_t first) {
    lane_keys_.make(keys + first * line_bytes_, shape, lines, rule_);
  });
}

void LaneTopK::find_leaders(const RowBatch& batch, const Leaders& tables, std::byte* buffer) const {
  int64_t line = 0;
  int64_t taken = 0;
  for_each_stretch(batch, buffer, [&](Lines lines, int64_t first) {
    for (int64_t done = 0; done < lines.count;) {
      const int64_t count = std::min(group_length_ - taken, lines.count - done);
      lane_keys_.lead({tables.keys + line, tables.positions + line, tables.runners_up + line}, taken == 0,
                      std::max(batch.rows, networks_.lanes),
                      {lines.data + done * lines.step, lines.step, count}, first + done, rule_);
      done += count;
      taken += count;
      if (taken < group_length_) continue;
      taken = 0;
      line += line_bytes_;
    }
  });
}

template <typename Bits>
void LaneTopK::open_groups(const RowBatch& batch, const Leaders& tables, std::byte* winner_table) const {
  using Entry = std::conditional_t<sizeof(Bits) == 8, int64_t, int32_t>;
  const int64_t k = pass_.k;
  const int64_t pitch = pitch_;
  const KeyRule rule = rule_;
  kernels::Shortlist list(k);
  for (int64_t row = 0; row < batch.rows; ++row) {
    Entry* winners = as<Entry>(winner_table) + row;
    const Entry* keys = as<Entry>(tables.keys) + row;
    const Entry* positions = as<Entry>(tables.positions) + row;
    const Entry* runners_up = as<Entry>(tables.runners_up) + row;
    const Entry last_key = keys[winners[(k - 1) * pitch] * pitch];
    bool in_doubt = false;
    for (int64_t place = 0; place < k; ++place)
      in_doubt |= runners_up[winners[place * pitch] * pitch] >= last_key;
    if (!in_doubt) {
      for (int64_t place = 0; place < k; ++place)
        winners[place * pitch] = positions[winners[place * pitch] * pitch];
      continue;
    }
    list.clear();
    for (int64_t place = 0; place < k; ++place) {
      const int64_t at = winners[place * pitch] * pitch;
      list.offer({keys[at], positions[at]});
    }
    for (int64_t place = 0; place < k; ++place) {
      const int64_t group = winners[place * pitch];
      const int64_t begin = group * group_length_;
      if (!list.admits({runners_up[group * pitch], begin})) continue;
      // Outwards from the leader, so that a sorted group gives its best first.
      const int64_t leader = positions[group * pitch];
      const auto offer = [&](int64_t n) {
        list.offer({rule.key_of(*as<Bits>(batch.planes[kX].at(row, n))), n});
      };
      for (int64_t n = leader - 1; n >= begin; --n) offer(n);
      for (int64_t n = leader + 1; n < std::min(begin + group_length_, batch.length); ++n) offer(n);
    }
    for (int64_t place = 0; place < k; ++place)
      winners[place * pitch] = static_cast<Entry>(list[place].position);
  }
}

void LaneTopK::run(const RowBatch& batch, std::byte* scratch) const {
  const int64_t k = pass_.k;
  const kernels::TableShape shape{std::max(batch.rows, networks_.lanes), pitch_};
  const int64_t table_bytes = groups_ * line_bytes_;
  std::byte* winners = scratch;
  std::byte* keys = scratch + k * line_bytes_;
  if (group_length_ == 1) {
    make_keys(batch, keys, keys + table_bytes);
    networks_.top_k(winners, k, keys, batch.length, shape);
  } else {
    const Leaders tables{keys, k == 1 ? winners : keys + table_bytes, keys + 2 * table_bytes};
    find_leaders(batch, tables, keys + 3 * table_bytes);
    if (k > 1) {
      networks_.top_k(winners, k, keys, ceil_div(batch.length, group_length_), shape);
      kernels::pick_by_width(rule_.width,
                             [&]<typename Bits>(Bits) { open_groups<Bits>(batch, tables, winners); });
    }
  }
  if (!pass_.sorted) networks_.sort_positions(winners, k, shape);
  if (rule_.width == 8) {
    winner_writer<int64_t>(8)(pass_, batch, as<int64_t>(winners), 1, pitch_);
  } else {
    winner_writer<int32_t>(rule_.width)(pass_, batch, as<int32_t>(winners), 1, pitch_);
  }
}

}  // namespace tadpole::cpu
