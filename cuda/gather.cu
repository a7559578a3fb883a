#include "cuda/gather.h"

#include "cuda/element_map.cuh"
#include "cuda/helpers.h"
#include "cuda/index_check.h"
#include "cuda/pick_layout.cuh"

namespace tadpole::cuda {
namespace {

template <typename T>
struct Gather {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = std::min(kPacketLength<T>, 4);

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const auto offsets = picker.offsets<kLength>(at, count);
      out.write(at, count, packet_of<T, kLength>([&](int n) {
                  return offsets[n] == kBadOffset ? T{} : *reinterpret_cast<const T*>(x + offsets[n]);
                }));
    });
  }

  PacketGrid grid;
  Picker picker;
  const std::byte* x;
  Operand out;
};

/// Joins neighbours within a slice into one element, as long as every address stays aligned to it. Returns
/// the new width.
int64_t widen(PickLayout& layout, Shape& out_strides, uintptr_t addresses, int64_t width) {
  for (int axis = layout.shape.rank() - 1; axis >= 0 && width < int64_t{kPacketBytes};) {
    if (layout.shape[axis] == 1) {
      --axis;
      continue;
    }
    if (layout.shape[axis] % 2 != 0 || layout.index_strides[axis] != 0 || layout.x_strides[axis] != 1 ||
        out_strides[axis] != 1 || addresses % static_cast<uintptr_t>(2 * width) != 0) {
      break;
    }
    int64_t odd = 0;
    for (int outer = 0; outer < axis; ++outer) {
      if (layout.shape[outer] > 1) odd |= layout.x_strides[outer] | out_strides[outer];
    }
    for (const int64_t stride : layout.picked_strides) odd |= stride;
    if (odd % 2 != 0) break;
    for (int outer = 0; outer < axis; ++outer) {
      layout.x_strides[outer] /= 2;
      out_strides[outer] /= 2;
    }
    for (int64_t& stride : layout.picked_strides) stride /= 2;
    layout.shape[axis] /= 2;
    width *= 2;
  }
  return width;
}

void move_picked(const NDArray& x, const NDArray& indices, PickLayout layout, const NDArray& out,
                 int32_t* seen_bad) {
  if (out.size() == 0) return;
  Shape out_strides = out.strides();
  const int64_t width =
      widen(layout, out_strides,
            reinterpret_cast<uintptr_t>(x.bytes()) | reinterpret_cast<uintptr_t>(out.bytes()), x.item_size());
  const auto run = [&]<typename T>(T) {
    const PacketGrid grid(element_count(layout.shape), Gather<T>::kLength);
    launch(Gather<T>{grid,
                     layout.picker(indices, width, seen_bad),
                     x.bytes(),
                     {out.bytes(), walk_over(layout.shape, out_strides, width)}},
           grid.packets());
  };
  if (width == kPacketBytes) return run(Packet<uint64_t, 2>{});
  with_width(width, run);
}

void gather_checked(const NDArray& x, const NDArray& indices, const PickLayout& layout, const NDArray& out,
                    helpers::OnFailure on_failure) {
  cuda::with_checked_indices(indices, layout.bounds, out.size(), on_failure,
                             [&](int32_t* seen_bad) { move_picked(x, indices, layout, out, seen_bad); });
}

}  // namespace

void gather(const NDArray& x, const NDArray& indices, int axis, const NDArray& out,
            helpers::OnFailure on_failure) {
  gather_checked(x, indices, PickLayout::of_slices(x, indices, axis), out, on_failure);
}

void gather_elements(const NDArray& x, const NDArray& indices, int axis, const NDArray& out,
                     helpers::OnFailure on_failure) {
  gather_checked(x, indices, PickLayout::of_elements(x, indices, axis), out, on_failure);
}

void gather_nd(const NDArray& x, const NDArray& indices, int batch_dims, const NDArray& out,
               helpers::OnFailure on_failure) {
  gather_checked(x, indices, PickLayout::of_tuples(x, indices, batch_dims), out, on_failure);
}

void gather_coordinates(const NDArray& x, const NDArray& coordinates, int first, int last,
                        const NDArray& out) {
  PickLayout layout{out.shape(),
                    splice(x.strides(), first, last, {0}),
                    out.shape(),
                    x.shape().axes(first, last),
                    x.strides().axes(first, last),
                    coordinates.strides()[1]};
  std::ranges::fill(layout.index_strides, 0);
  layout.index_strides[first] = coordinates.strides()[0];
  move_picked(x, coordinates, layout, out, nullptr);
}

}  // namespace tadpole::cuda
