#include "helpers/cpu/index/scatter/grouped_updates.h"

#include <bit>
#include <numeric>

#include "helpers/cpu/index/offset_kernels.h"
#include "helpers/cpu/index/scatter/scatter_mean.h"
#include "helpers/cpu/loop/convert.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kBlockElements = 4096;
constexpr int64_t kMaxCols = 1024;
constexpr int64_t kMaxGroups = 512;

/// The job that moves the same elements the other way.
kernels::RowScatter reversed(kernels::RowScatter job, std::byte* from) {
  job.from = std::exchange(job.to, from);
  const int64_t* to_offsets = std::exchange(job.from_offsets, job.to_offsets.data());
  job.to_offsets = {to_offsets, job.to_offsets.size()};
  std::swap(job.to_col_step, job.from_col_step);
  std::swap(job.to_repeat_step, job.from_repeat_step);
  return job;
}

}  // namespace

GroupedUpdates::GroupedUpdates(int64_t count, OffsetSource source)
    : count_(count), destinations_(count, 8), members_(count, 8), starts_(count + 2, 8) {
  const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) + 1;
  const uint64_t slots = uint64_t{1} << bits;
  const HostBuffer table_buffer(static_cast<int64_t>(slots), 8);
  const HostBuffer group_buffer(count, 8);
  auto* table = table_buffer.data<int64_t>();
  auto* group_of = group_buffer.data<int64_t>();
  auto* destinations = destinations_.data<int64_t>();
  auto* starts = starts_.data<int64_t>();
  std::fill_n(table, slots, -1);
  std::fill_n(starts, count + 2, 0);

  const auto slot_of = [bits](int64_t offset) {
    const uint64_t mixed = static_cast<uint64_t>(offset) * 0x9E3779B97F4A7C15U;
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U >> (64 - bits);
  };
  source(0, count, [&](int64_t update, std::span<const int64_t> offsets) {
    for (size_t n = 0; n < offsets.size(); ++n) {
      __builtin_prefetch(table + slot_of(offsets[std::min(n + 16, offsets.size() - 1)]));
      if (offsets[n] == kernels::kOutside) {
        group_of[update++] = -1;
        continue;
      }
      uint64_t slot = slot_of(offsets[n]);
      while (table[slot] >= 0 && destinations[table[slot]] != offsets[n]) slot = (slot + 1) & (slots - 1);
      if (table[slot] < 0) destinations[table[slot] = groups_++] = offsets[n];
      group_of[update++] = table[slot];
      ++starts[table[slot] + 2];
    }
  });
  // A counting sort. Filling a group moves its entry from its own start to that of the next.
  std::partial_sum(starts, starts + groups_ + 2, starts);
  for (int64_t update = 0; update < count; ++update) {
    if (group_of[update] >= 0) members_.data<int64_t>()[starts[group_of[update] + 1]++] = update;
  }
}

/// `job.to` has one packed float32 row for each of groups [first, last).
void GroupedUpdates::combine_groups(int64_t first, int64_t last, kernels::RowScatter job,
                                    kernels::ScatterRows combine) const {
  const auto* starts = starts_.data<int64_t>();
  int64_t to_offsets[kMaxGroups];
  int64_t from_offsets[kMaxGroups];
  job.from_offsets = from_offsets;
  int64_t group = first;
  for (int64_t member = starts[first]; member < starts[last];) {
    const auto count = static_cast<size_t>(std::min(kMaxGroups, starts[last] - member));
    for (size_t n = 0; n < count; ++n, ++member) {
      group += member == starts[group + 1] ? 1 : 0;
      to_offsets[n] = (group - first) * job.cols * job.to_col_step;
      from_offsets[n] = members_.data<int64_t>()[member] * job.from_step;
    }
    job.to_offsets = {to_offsets, count};
    combine(job);
  }
}

void GroupedUpdates::average(const SliceLoop& loop, DataType type) const {
  const kernels::AverageGroups kernel = kernels::average_groups_kernel(type);
  const int64_t cols = std::min(loop.cols(), kernels::kMaxAveragedCols);
  const TileShape shape = loop.tile_shape(1, cols);
  const int64_t tiles = loop.tile_count(shape);
  const int64_t traffic = saturating_product(tiles, saturating_product(count_, 8 * cols + 32));
  parallel_for(split_work(tiles * groups_, traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    for_each_block(begin, end, groups_, [&](int64_t first, int64_t last, int64_t group, int64_t last_group) {
      loop.for_each_tile(shape, first, last, [&](kernels::RowScatter job) {
        job.to_offsets = {destinations_.data<int64_t>() + group, static_cast<size_t>(last_group - group)};
        kernel(job, starts_.data<int64_t>() + group, members_.data<int64_t>());
      });
    });
  });
}

void GroupedUpdates::apply(const SliceLoop& loop, DataType type, Reduction reduction) const {
  if (groups_ == 0) return;
  if (reduction == Reduction::kMean) return average(loop, type);
  const kernels::ScatterRows assign = kernels::scatter_rows_kernel(type, Reduction::kAssign);
  const kernels::ScatterRows combine = kernels::scatter_rows_kernel(type, reduction);
  const kernels::Converter widen(type, DataType::kFloat32);
  const kernels::Converter round(DataType::kFloat32, type);
  const int64_t cols = std::min(loop.cols(), kMaxCols);
  const int64_t block_groups = std::min({groups_, kMaxGroups, kBlockElements / cols});
  const int64_t blocks = ceil_div(groups_, block_groups);
  const int64_t repeats = std::min(loop.repeats(), kBlockElements / (block_groups * cols));
  const TileShape shape = loop.tile_shape(repeats, cols);

  const auto apply_block = [&](kernels::RowScatter job, int64_t first, int64_t count) {
    alignas(kCacheLineBytes) std::byte halves[kBlockElements * 2];
    alignas(kCacheLineBytes) std::byte floats[kBlockElements * 4];
    int64_t packed_offsets[kMaxGroups];
    for (int64_t n = 0; n < count; ++n) packed_offsets[n] = n * job.cols * 2;
    kernels::RowScatter store = job;
    store.to_offsets = {destinations_.data<int64_t>() + first, static_cast<size_t>(count)};
    store.from = halves;
    store.from_offsets = packed_offsets;
    store.from_col_step = 2;
    store.from_repeat_step = count * job.cols * 2;
    job.to = floats;
    job.to_col_step = 4;
    job.to_repeat_step = count * job.cols * 4;

    assign(reversed(store, halves));
    widen(floats, halves, job.repeats * count * job.cols);
    combine_groups(first, first + count, job, combine);
    round(halves, floats, job.repeats * count * job.cols);
    assign(store);
  };
  const int64_t tiles = loop.tile_count(shape);
  const int64_t traffic = saturating_product(tiles * repeats, saturating_product(count_, 8 * cols + 32));
  parallel_for(split_work(tiles * blocks, traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    for_each_block(begin, end, blocks, [&](int64_t first, int64_t last, int64_t block, int64_t last_block) {
      loop.for_each_tile(shape, first, last, [&](const kernels::RowScatter& tile) {
        for (int64_t group = block * block_groups; group < last_block * block_groups; group += block_groups) {
          apply_block(tile, group, std::min(block_groups, groups_ - group));
        }
      });
    });
  });
}

}  // namespace tadpole::cpu
