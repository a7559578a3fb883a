#include "helpers/cpu/index/scatter_halves.h"

#include <bit>
#include <numeric>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/convert.h"
#include "helpers/cpu/loop/map_elements.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/simd/dispatch.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kBlockElements = 4096;
constexpr int64_t kWidenedElements = 32768;
constexpr int64_t kMaxCols = 1024;
constexpr int64_t kMaxGroups = 512;

/// Gives input 1, which is never repeated, or input 0 where that is a NaN: no arithmetic undoes one, and
/// widening would have changed the bits of a signalling NaN that no update touched.
template <uint16_t Infinity>
void keep_old_nans(const kernels::Run& run, const kernels::Rows& rows) {
  const int64_t count = run.count;
  for (int64_t row = 0; row < rows.count; ++row) {
    auto* out = kernels::as<uint16_t>(run.out + row * rows.out_step);
    const auto* old = kernels::as<uint16_t>(run.in[0].data + row * rows.in_steps[0]);
    const auto* rounded = kernels::as<uint16_t>(run.in[1].data + row * rows.in_steps[1]);
    const auto merge_row = [=](int64_t old_step) {
      TADPOLE_INDEPENDENT_ITERATIONS
      for (int64_t i = 0; i < count; ++i) {
        const uint16_t before = old[i * old_step];
        const uint16_t updated = rounded[i];
        out[i] = static_cast<int16_t>(before & 0x7FFF) > int16_t{Infinity} ? before : updated;
      }
    };
    run.in[0].is_repeated() ? merge_row(0) : merge_row(1);
  }
}

[[gnu::noinline]] void update_whole(const NDArray& x, const NDArray& out, kernels::RowsKernel merge,
                                    WideUpdate update) {
  const NDArray wide = NDArray::empty(DataType::kFloat32, x.shape());
  copy(x, wide);
  update(wide, [](const NDArray& operand) { return operand; });
  map_elements(merge, out, {{x, x.dtype()}, {wide, x.dtype()}});
}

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

bool can_widen_in_blocks(const NDArray& x, const NDArray& out) {
  return x.size() > kWidenedElements && x.shape()[0] >= 8 && x.is_contiguous() && out.is_contiguous();
}

void update_widened(const NDArray& x, const NDArray& out, bool in_blocks, WideUpdate update) {
  const kernels::RowsKernel merge{
      .apply = x.dtype() == DataType::kFloat16 ? keep_old_nans<0x7C00> : keep_old_nans<0x7F80>,
      .shortest_row = 128};
  if (!in_blocks) return update_whole(x, out, merge, update);
  const kernels::Converter widen(x.dtype(), DataType::kFloat32);
  const kernels::Converter round(DataType::kFloat32, x.dtype());
  const int64_t row_size = x.size() / x.shape()[0];
  const int64_t block_rows = ceil_div(kWidenedElements, row_size);
  const WorkSplit split = split_work(x.shape()[0], saturating_product(x.size(), 12));
  WorkerScratch scratch(split.workers, kBlockElements * 2 + block_rows * row_size * 4);
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    std::byte* rounded = scratch.block(worker);
    std::byte* floats = rounded + kBlockElements * 2;
    for (Shape shape = x.shape(); begin < end; begin += shape[0]) {
      shape[0] = std::min(block_rows, end - begin);
      const int64_t size = shape[0] * row_size;
      widen(floats, x.bytes() + begin * row_size * 2, size);
      update(NDArray::wrap(floats, DataType::kFloat32, shape),
             [&](const NDArray& operand) { return operand.slice(0, begin, shape[0]); });
      for (int64_t done = 0; done < size; done += kBlockElements) {
        const int64_t count = std::min(kBlockElements, size - done);
        const int64_t offset = (begin * row_size + done) * 2;
        round(rounded, floats + done * 4, count);
        merge({out.bytes() + offset, {{{x.bytes() + offset, -1}, {rounded, -1}}}, count, false});
      }
    }
  });
}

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
      uint64_t slot = slot_of(offsets[n]);
      while (table[slot] >= 0 && destinations[table[slot]] != offsets[n]) slot = (slot + 1) & (slots - 1);
      if (table[slot] < 0) destinations[table[slot] = groups_++] = offsets[n];
      group_of[update++] = table[slot];
      ++starts[table[slot] + 2];
    }
  });
  // A counting sort. Filling a group moves its entry from its own start to that of the next.
  std::partial_sum(starts, starts + groups_ + 2, starts);
  for (int64_t update = 0; update < count; ++update)
    members_.data<int64_t>()[starts[group_of[update] + 1]++] = update;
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

void GroupedUpdates::apply(const SliceLoop& loop, DataType type, Reduction reduction) const {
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
