#include "helpers/onehot.h"

#include "array/parallel.h"
#include "helpers/copy.h"
#include "helpers/kernels/dispatch.h"
#include "helpers/range_reader.h"
#include "helpers/slice_copier.h"

namespace tadpole::helpers {
namespace {

// So much is filled at a time, and then marked while it is in the cache.
constexpr int64_t kBlockBytes = 64 << 10;

/// `out` as [outer, depth, inner]. An index's position is outer * inner + its place in inner.
struct Target {
  std::byte* data;
  int64_t depth;
  int64_t inner;
  int64_t wrap;  ///< What is added to a negative index.
};

template <typename T>
void mark(Target target, const int64_t* indices, int64_t begin, int64_t end, const std::byte* on) {
  const T value = *kernels::as<T>(on);
  int64_t place = begin % target.inner;
  T* plane = kernels::as<T>(target.data) + (begin - place) * target.depth;
  for (int64_t n = 0; n < end - begin; ++n) {
    const int64_t index = indices[n] + (indices[n] < 0 ? target.wrap : 0);
    if (static_cast<uint64_t>(index) < static_cast<uint64_t>(target.depth))
      plane[index * target.inner + place] = value;
    if (++place < target.inner) continue;
    place = 0;
    plane += target.depth * target.inner;
  }
}

}  // namespace

void onehot(const NDArray& indices, int axis, const NDArray& on, const NDArray& off, bool wrap_negative,
            const NDArray& out) {
  if (out.size() == 0) return;
  const int64_t width = out.item_size();
  const int64_t depth = out.shape()[axis];
  const int64_t inner = element_count(out.shape().axes(axis + 1, out.rank()));
  const Target target{out.bytes(), depth, inner,
                      wrap_negative && is_signed_integer(indices.dtype()) ? depth : 0};
  const auto mark_range = kernels::pick_by_width(width, []<typename T>(T) { return &mark<T>; });
  const RangeReader reader(indices, DataType::kInt64);

  // With a long depth there are few marks to make, and filling goes best in the order of memory.
  const int64_t block = kBlockBytes / (depth * width);
  const bool fills_first = block < std::min<int64_t>(inner, 256);
  if (fills_first) copy(off, out);

  const kernels::CopyRectangle copy_rectangle = kernels::copy_rectangle_kernel(width);
  const auto fill = [&](int64_t outer, int64_t last_outer, int64_t first, int64_t last) {
    const Plane to{out.bytes() + (outer * depth * inner + first) * width, inner * width, width};
    copy_rectangle(to, {off.bytes(), 0, 0}, (last_outer - outer) * depth, last - first, false);
  };
  const int64_t traffic =
      fills_first ? saturating_product(indices.size(), 128) : out.size() * width + reader.traffic();
  parallel_for(split_work(indices.size(), traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    while (begin < end) {
      const int64_t block_end = fills_first ? end : std::min(end, begin + block);
      if (!fills_first) for_each_block(begin, block_end, inner, fill);
      reader.read(indices.bytes(), begin, block_end,
                  [&](const std::byte* values, int64_t first, int64_t last) {
                    mark_range(target, kernels::as<int64_t>(values), first, last, on.bytes());
                  });
      begin = block_end;
    }
  });
}

}  // namespace tadpole::helpers
