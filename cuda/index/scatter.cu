// A stable sort groups the slices by destination, and one thread combines each element's updates in their
// order, so no atomics are needed and every run gives the same bits.
#include "cuda/helpers.h"
#include "cuda/index/averagers.cuh"
#include "cuda/index/index_check.h"
#include "cuda/index/index_layout.cuh"
#include "cuda/loop/combiners.cuh"
#include "cuda/loop/words.cuh"
#include "cuda/runtime/launch.cuh"
#include "cuda/runtime/primitives.h"

namespace tadpole::cuda {
namespace {

// So that a crowded destination is not left to one thread, each aligned stretch of 64^level sorted slices
// that has one destination is combined beforehand.
constexpr int kLevelBits = 6;
constexpr int kMaxLevels = 63 / kLevelBits;

/// The target as [outer, destinations, inner], and the updates as [outer, slices, inner].
struct Extents {
  int64_t outer;
  int64_t destinations;
  int64_t slices;
  int64_t inner;
};

/// A slice with a bad index goes to the destination past the last.
struct ListDestinations {
  static constexpr int kThreads = 256;

  __device__ void operator()() const {
    for_each_item(extents.slices, [&](int64_t slice) {
      const int64_t destination = index_offsets.offsets<1>(slice, 1)[0];
      destinations.set(slice, destination == kBadOffset ? extents.destinations : destination);
      sources.set(slice, slice);
    });
  }

  IndexOffsets index_offsets;
  Extents extents;
  Words destinations;
  Words sources;
};

template <typename Combiner>
struct CombineUpdates {
  static constexpr int kThreads = 256;
  static constexpr int kLength = sizeof(typename Combiner::Stored) == 8 ? 2 : 4;
  using Stored = typename Combiner::Stored;
  using Values = Packet<typename Combiner::Running, kLength>;

  /// One thread's columns of one outer position.
  struct Columns {
    int64_t outer;
    int64_t packet;
    int count;
  };

  __device__ void operator()() const {
    for_each_item(items, [&](int64_t item) {
      const auto [row, packet] = packets(item);
      const auto [outer, stretch] = stretches(row);
      const int64_t left = extents.inner - packet * kLength;
      const Columns columns{outer, packet, left < kLength ? static_cast<int>(left) : kLength};
      if (level == 0) {
        update_destination(columns, stretch);
      } else {
        combine_stretch(columns, stretch);
      }
    });
  }

  __device__ __forceinline__ Values& combined(const Columns& columns, int of_level, int64_t stretch) const {
    const int64_t row = columns.outer * level_starts[levels + 1] + level_starts[of_level] + stretch;
    return partials[row * packets.divisor() + columns.packet];
  }

  /// The updates of the stretch of that level that starts at sorted position `at`, combined.
  __device__ __forceinline__ Values term(const Columns& columns, int of_level, int64_t at) const {
    if (of_level > 0) return combined(columns, of_level, at >> (kLevelBits * of_level));
    const int64_t position =
        (columns.outer * extents.slices + sources[at]) * extents.inner + columns.packet * kLength;
    const auto bits = updates.read<Stored, kLength>(position, columns.count);
    return packet_of<typename Combiner::Running, kLength>([&](int n) { return combiner.term(bits[n]); });
  }

  __device__ __forceinline__ void add(Values& running, const Values& next) const {
#pragma unroll
    for (int n = 0; n < kLength; ++n) running[n] = combiner(running[n], next[n]);
  }

  __device__ __forceinline__ bool is_one_stretch(int of_level, int64_t at) const {
    const int64_t length = int64_t{1} << (kLevelBits * of_level);
    return (at & (length - 1)) == 0 && at + length <= extents.slices &&
           destinations[at] == destinations[at + length - 1];
  }

  __device__ __forceinline__ void combine_stretch(const Columns& columns, int64_t stretch) const {
    const int64_t first = stretch << (kLevelBits * level);
    if (!is_one_stretch(level, first)) return;
    Values running{};
#pragma unroll 1
    for (int64_t part = 0; part < 1 << kLevelBits; ++part) {
      const Values next = term(columns, level - 1, first + (part << (kLevelBits * (level - 1))));
      if (part == 0) {
        running = next;
      } else {
        add(running, next);
      }
    }
    combined(columns, level, stretch) = running;
  }

  /// `terms` counts the old value and the updates.
  __device__ __forceinline__ Stored finish(const typename Combiner::Running& value,
                                           [[maybe_unused]] int64_t terms) const {
    if constexpr (std::is_class_v<typename Combiner::Running>) {
      return combiner.mean(value, terms);
    } else {
      return combiner.finish(value);
    }
  }

  /// The first slice of a destination does the work of all; in an assignment only the last counts.
  __device__ __forceinline__ void update_destination(const Columns& columns, int64_t at) const {
    const int64_t destination = destinations[at];
    const int64_t rival = assigns ? at + 1 : at - 1;
    if (destination == extents.destinations) return;
    if (rival >= 0 && rival < extents.slices && destinations[rival] == destination) return;
    const int64_t position =
        (columns.outer * extents.destinations + destination) * extents.inner + columns.packet * kLength;
    Values running{};
    if (!assigns) {
      const auto old = target.read<Stored, kLength>(position, columns.count);
      running = packet_of<typename Combiner::Running, kLength>([&](int n) { return combiner.start(old[n]); });
    }
    const int64_t first = at;
    do {
      int reach = 0;
      while (reach < levels && is_one_stretch(reach + 1, at)) ++reach;
      add(running, term(columns, reach, at));
      at += int64_t{1} << (kLevelBits * reach);
    } while (at < extents.slices && destinations[at] == destination);
    target.write(position, columns.count,
                 packet_of<Stored, kLength>([&](int n) { return finish(running[n], at - first + 1); }));
  }

  Combiner combiner;
  bool assigns;
  Operand target;
  Operand updates;
  Extents extents;
  Words destinations;  ///< They ascend.
  Words sources;
  Divider packets;  ///< In a row of `inner`.
  int levels = 0;
  int64_t level_starts[kMaxLevels + 2] = {};  ///< Rows of `partials`, within those of one outer position.
  Values* partials = nullptr;

  // These describe one launch. Level 0 is the last, and writes the target.
  int level = 0;
  Divider stretches{};
  int64_t items = 0;
};

}  // namespace

/// The wide sums of a mean would otherwise spill.
template <typename T>
inline constexpr int kMinBlocks<CombineUpdates<IntegerAverager<T>>> = 1;

namespace {

KeyedValues sort_by_destination(const IndexOffsets& index_offsets, const Extents& extents, Device device) {
  const DataType type =
      std::max(extents.destinations, extents.slices) <= INT32_MAX ? DataType::kUInt32 : DataType::kUInt64;
  const KeyedValues pairs = new_pairs(type, extents.slices, device);
  launch(ListDestinations{index_offsets, extents, Words(pairs.keys), Words(pairs.values)}, extents.slices);
  return sort_by_key(pairs, static_cast<int>(std::bit_width(static_cast<uint64_t>(extents.destinations))));
}

template <typename Combiner>
void combine_updates(CombineUpdates<Combiner> kernel, const NDArray& x, const NDArray& out) {
  using Values = typename CombineUpdates<Combiner>::Values;
  const Extents extents = kernel.extents;
  const auto stretches = [&](int level) { return extents.slices >> (kLevelBits * level); };
  while (!kernel.assigns && kernel.levels < kMaxLevels && stretches(kernel.levels + 1) > 0) {
    ++kernel.levels;
    kernel.level_starts[kernel.levels + 1] = kernel.level_starts[kernel.levels] + stretches(kernel.levels);
  }
  const NDArray partials = NDArray::empty(
      DataType::kUInt8,
      {extents.outer, kernel.level_starts[kernel.levels + 1], kernel.packets.divisor(), sizeof(Values)},
      out.device());
  kernel.partials = reinterpret_cast<Values*>(partials.bytes());

  const auto run = [&](int level) {
    kernel.level = level;
    kernel.stretches = Divider(stretches(level));
    kernel.items = extents.outer * stretches(level) * kernel.packets.divisor();
    launch(kernel, kernel.items);
  };
  for (int level = 1; level <= kernel.levels; ++level) run(level);
  cuda::copy(x, out);
  run(0);
}

/// The indices point into axes [first, last) of x. `layout_of` is given those axes alone, in C order, so that
/// its offsets number the destinations.
template <typename LayoutOf>
void scatter_indexed(const NDArray& x, const NDArray& indices, const NDArray& updates, int first, int last,
                     const LayoutOf& layout_of, Reduction reduction, bool skip_outside, const NDArray& out,
                     OnFailure on_failure) {
  const NDArray picked = NDArray::placeholder(DataType::kUInt8, x.shape().axes(first, last));
  IndexLayout layout = layout_of(picked);
  layout.allows_outside = skip_outside;
  const Extents extents{element_count(x.shape().axes(0, first)), picked.size(), element_count(layout.shape),
                        element_count(x.shape().axes(last, x.rank()))};
  const int64_t moved = out.size() == 0 ? 0 : updates.size();
  const auto work = [&](int32_t* seen_bad) {
    if (moved == 0) return cuda::copy(x, out);
    const KeyedValues sorted =
        sort_by_destination(layout.index_offsets(indices, 1, seen_bad), extents, out.device());
    const auto combine = [&]<typename Combiner>(const Combiner& combiner) {
      using Kernel = CombineUpdates<Combiner>;
      combine_updates(Kernel{.combiner = combiner,
                             .assigns = reduction == Reduction::kAssign,
                             .target = Operand(out),
                             .updates = Operand(updates),
                             .extents = extents,
                             .destinations = Words(sorted.keys),
                             .sources = Words(sorted.values),
                             .packets = Divider(ceil_div(extents.inner, Kernel::kLength))},
                      x, out);
    };
    if (reduction == Reduction::kMean) return with_averager(x.dtype(), combine);
    with_combiner(x.dtype(), reduction, combine);
  };
  if (skip_outside) return work(nullptr);
  cuda::with_checked_indices(indices, layout.bounds, moved, on_failure, work);
}

}  // namespace

void scatter(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis, Reduction reduction,
             bool skip_outside, const NDArray& out, OnFailure on_failure) {
  const auto layout_of = [&](const NDArray& picked) { return IndexLayout::of_slices(picked, indices, 0); };
  scatter_indexed(x, indices, updates, axis, axis + 1, layout_of, reduction, skip_outside, out, on_failure);
}

void scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                      Reduction reduction, bool skip_outside, const NDArray& out, OnFailure on_failure) {
  const auto layout_of = [&](const NDArray& picked) {
    return IndexLayout::of_elements(picked, indices, axis);
  };
  scatter_indexed(x, indices, updates.view(indices.shape(), updates.strides()), 0, x.rank(), layout_of,
                  reduction, skip_outside, out, on_failure);
}

void scatter_nd(const NDArray& x, const NDArray& indices, const NDArray& updates, Reduction reduction,
                bool skip_outside, const NDArray& out, OnFailure on_failure) {
  const auto layout_of = [&](const NDArray& picked) { return IndexLayout::of_tuples(picked, indices, 0); };
  scatter_indexed(x, indices, updates, 0, static_cast<int>(indices.shape().back()), layout_of, reduction,
                  skip_outside, out, on_failure);
}

}  // namespace tadpole::cuda
