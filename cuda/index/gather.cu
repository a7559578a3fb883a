#include "cuda/index/gather.h"

#include <array>
#include <cstring>

#include "cuda/helpers.h"
#include "cuda/index/index_check.h"
#include "cuda/index/index_layout.cuh"
#include "cuda/loop/element_map.cuh"

namespace tadpole::cuda {
namespace {

template <typename T>
struct Gather {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = std::min(kPacketLength<T>, 4);

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const auto offsets = index_offsets.offsets<kLength>(at, count);
      out.write(at, count, packet_of<T, kLength>([&](int n) {
                  return offsets[n] == kBadOffset ? fill : *reinterpret_cast<const T*>(x + offsets[n]);
                }));
    });
  }

  PacketGrid grid;
  IndexOffsets index_offsets;
  const std::byte* x;
  Operand out;
  T fill;
};

/// Each thread finds its row once, and then requests all its elements of it before it stores any.
template <typename T>
struct GatherRows {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kRun = 8;

  /// Neighbouring threads take neighbouring elements, in groups that fill whole cache lines.
  static constexpr int64_t threads_for(int64_t length) { return round_up(ceil_div(length, kRun), 8); }

  __device__ void operator()() const {
    for_each_item(items, [&](int64_t item) {
      const auto [row, first] = row_threads(item);
      const int64_t offset = index_offsets.offsets<1>(row, 1)[0];
      const auto step = static_cast<uint32_t>(row_threads.divisor());
      const auto left = static_cast<int32_t>(length - first);
      const int32_t readable = offset != kBadOffset ? left : 0;
      const T* from = reinterpret_cast<const T*>(x + (offset != kBadOffset ? offset : 0)) + first;
      T* to = &out.at<T>(row) + first;
      const auto is_before = [&](int n, int32_t end) { return static_cast<int32_t>(n * step) < end; };
      const auto run =
          packet_of<T, kRun>([&](int n) { return is_before(n, readable) ? from[n * step] : fill; });
#pragma unroll
      for (int n = 0; n < kRun; ++n) {
        if (is_before(n, left)) to[n * step] = run[n];
      }
    });
  }

  int64_t items;
  Divider row_threads;
  uint32_t length;
  IndexOffsets index_offsets;
  const std::byte* x;
  Operand out;  ///< The first element of each row.
  T fill;
};

/// Removes the last axes, as far as they are contiguous in both x and the output and share their indices.
/// Returns the number of elements in such a row.
int64_t take_row(IndexLayout& layout, Shape& out_strides) {
  int64_t length = 1;
  int rank = layout.shape.rank();
  for (; rank > 0; --rank) {
    const int axis = rank - 1;
    const bool continues =
        layout.index_strides[axis] == 0 && layout.x_strides[axis] == length && out_strides[axis] == length;
    if (layout.shape[axis] != 1 && !continues) break;
    length *= layout.shape[axis];
  }
  for (Shape* list : {&layout.shape, &layout.x_strides, &layout.index_strides, &out_strides})
    *list = list->axes(0, rank);
  return length;
}

void move_indexed(const NDArray& x, const NDArray& indices, IndexLayout layout, uint64_t fill,
                  const NDArray& out, int32_t* seen_bad) {
  constexpr int64_t kMinRowLength = 16;
  if (out.size() == 0) return;
  Shape out_strides = out.strides();
  const int64_t item_size = x.item_size();
  const int64_t row_bytes = take_row(layout, out_strides) * item_size;

  // A row moves in the widest elements to which every address is aligned.
  uint64_t addresses = kPacketBytes | reinterpret_cast<uintptr_t>(x.bytes()) |
                       reinterpret_cast<uintptr_t>(out.bytes()) | static_cast<uint64_t>(row_bytes);
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    if (layout.shape[axis] > 1)
      addresses |= static_cast<uint64_t>((layout.x_strides[axis] | out_strides[axis]) * item_size);
  }
  for (const int64_t stride : layout.indexed_strides) addresses |= static_cast<uint64_t>(stride * item_size);
  const int64_t width = int64_t{1} << std::countr_zero(addresses);
  const int64_t length = row_bytes / width;

  const bool by_rows = length >= kMinRowLength && length <= INT32_MAX;
  if (!by_rows && length > 1) {
    layout.shape.push_back(length);
    layout.index_strides.push_back(0);
    layout.x_strides.push_back(width / item_size);
    out_strides.push_back(width / item_size);
  }
  const IndexOffsets index_offsets = layout.index_offsets(indices, item_size, seen_bad);
  const Operand target(out.bytes(), walk_over(layout.shape, out_strides, item_size));
  const int64_t count = element_count(layout.shape);
  std::array<std::byte, kPacketBytes> fills{};
  for (int64_t at = 0; at < std::ssize(fills); at += item_size)
    std::memcpy(fills.data() + at, &fill, static_cast<size_t>(item_size));
  const auto run = [&]<typename T>(T wide_fill) {
    std::memcpy(&wide_fill, fills.data(), sizeof(T));
    if (by_rows) {
      const int64_t threads = GatherRows<T>::threads_for(length);
      return launch(GatherRows<T>{count * threads, Divider(threads), static_cast<uint32_t>(length),
                                  index_offsets, x.bytes(), target, wide_fill},
                    count * threads);
    }
    const PacketGrid grid(count, Gather<T>::kLength);
    launch(Gather<T>{grid, index_offsets, x.bytes(), target, wide_fill}, grid.packets());
  };
  if (width == kPacketBytes) return run(Packet<uint64_t, 2>{});
  with_width(width, run);
}

void gather_checked(const NDArray& x, const NDArray& indices, IndexLayout layout,
                    std::optional<uint64_t> fill, const NDArray& out, OnFailure on_failure) {
  layout.allows_outside = fill.has_value();
  if (fill) return move_indexed(x, indices, layout, *fill, out, nullptr);
  cuda::with_checked_indices(indices, layout.bounds, out.size(), on_failure,
                             [&](int32_t* seen_bad) { move_indexed(x, indices, layout, 0, out, seen_bad); });
}

}  // namespace

void gather(const NDArray& x, const NDArray& indices, int axis, std::optional<uint64_t> fill,
            const NDArray& out, OnFailure on_failure) {
  gather_checked(x, indices, IndexLayout::of_slices(x, indices, axis), fill, out, on_failure);
}

void gather_elements(const NDArray& x, const NDArray& indices, int axis, std::optional<uint64_t> fill,
                     const NDArray& out, OnFailure on_failure) {
  gather_checked(x, indices, IndexLayout::of_elements(x, indices, axis), fill, out, on_failure);
}

void gather_nd(const NDArray& x, const NDArray& indices, int batch_dims, std::optional<uint64_t> fill,
               const NDArray& out, OnFailure on_failure) {
  gather_checked(x, indices, IndexLayout::of_tuples(x, indices, batch_dims), fill, out, on_failure);
}

void gather_coordinates(const NDArray& x, const NDArray& coordinates, int first, int last,
                        const NDArray& out) {
  IndexLayout layout{.shape = out.shape(),
                     .x_strides = splice(x.strides(), first, last, {0}),
                     .index_strides = out.shape(),
                     .bounds = x.shape().axes(first, last),
                     .indexed_strides = x.strides().axes(first, last),
                     .part_stride = coordinates.strides()[1]};
  std::ranges::fill(layout.index_strides, 0);
  layout.index_strides[first] = coordinates.strides()[0];
  move_indexed(x, coordinates, layout, 0, out, nullptr);
}

}  // namespace tadpole::cuda
