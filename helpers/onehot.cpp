#include "helpers/onehot.h"

#include "array/allocation.h"
#include "array/parallel.h"
#include "cuda/backend.h"
#include "helpers/copy.h"
#include "helpers/kernels/dispatch.h"
#include "helpers/range_reader.h"
#include "helpers/slice_copier.h"
#include "helpers/streaming.h"

namespace tadpole::helpers {
namespace {

// So much is filled at a time, and then marked while it is in the cache.
constexpr int64_t kBlockBytes = 64 << 10;
constexpr int64_t kStagedBytes = 16 << 10;

/// The output as [outer, depth, inner]: one plane for each outer position.
struct Planes {
  int64_t depth;
  int64_t inner;
  int64_t wrap;  ///< What is added to a negative index.
};

/// Stores `level` where each index points. The first index belongs to column `place` of the plane at `to`.
template <typename T>
void mark_indices(Planes planes, std::byte* to, int64_t place, std::span<const int64_t> indices,
                  const std::byte* level) {
  const T value = *kernels::as<T>(level);
  T* plane = kernels::as<T>(to);
  for (int64_t index : indices) {
    index += index < 0 ? planes.wrap : 0;
    if (static_cast<uint64_t>(index) < static_cast<uint64_t>(planes.depth))
      plane[index * planes.inner + place] = value;
    if (++place < planes.inner) continue;
    place = 0;
    plane += planes.depth * planes.inner;
  }
}

class OneHot {
 public:
  OneHot(const NDArray& indices, const Planes& planes, const NDArray& on, const NDArray& off,
         const NDArray& out)
      : indices_(indices),
        on_(on),
        off_(off),
        out_(out),
        planes_(planes),
        width_(out.item_size()),
        plane_bytes_(planes.depth * planes.inner * width_),
        reader_(indices, DataType::kInt64),
        mark_(kernels::pick_by_width(width_, []<typename T>(T) { return &mark_indices<T>; })),
        copy_(kernels::copy_rectangle_kernel(width_)) {}

  void run(int64_t other_traffic) const {
    // A cached store reads its line, and writes it back later.
    if (plane_bytes_ <= kStagedBytes && should_stream(2 * out_.size() * width_ + other_traffic))
      return stream_planes();
    const int64_t block = kBlockBytes / (planes_.depth * width_);
    if (block >= std::min<int64_t>(planes_.inner, 256)) return fill_and_mark_blocks(block);
    // With a long depth there are few marks to make, and filling goes best in the order of memory.
    copy(off_, out_);
    parallel_for(split_work(indices_.size(), saturating_product(indices_.size(), 128)),
                 [&](int64_t begin, int64_t end, int /*worker*/) { mark(out_.bytes(), 0, begin, end, on_); });
  }

 private:
  /// Marks indices [begin, end). `base` holds the planes from `first_plane` on.
  void mark(std::byte* base, int64_t first_plane, int64_t begin, int64_t end, const NDArray& level) const {
    reader_.read(indices_.bytes(), begin, end, [&](const std::byte* values, int64_t first, int64_t last) {
      mark_(planes_, base + (first / planes_.inner - first_plane) * plane_bytes_, first % planes_.inner,
            {kernels::as<int64_t>(values), static_cast<size_t>(last - first)}, level.bytes());
    });
  }

  void fill(std::byte* to, int64_t plane_count, int64_t cols) const {
    copy_({to, planes_.inner * width_, width_}, {off_.bytes(), 0, 0}, plane_count * planes_.depth, cols,
          false);
  }

  void fill_and_mark_blocks(int64_t block) const {
    const auto fill_block = [&](int64_t plane, int64_t last_plane, int64_t first, int64_t last) {
      fill(out_.bytes() + plane * plane_bytes_ + first * width_, last_plane - plane, last - first);
    };
    parallel_for(
        split_work(indices_.size(), saturating_product(indices_.size(), planes_.depth * width_ + 16)),
        [&](int64_t begin, int64_t end, int /*worker*/) {
          for (; begin < end; begin += block) {
            for_each_block(begin, std::min(end, begin + block), planes_.inner, fill_block);
            mark(out_.bytes(), 0, begin, std::min(end, begin + block), on_);
          }
        });
  }

  /// A buffer that is all off is marked, streamed out, and wiped where it was marked.
  void stream_planes() const {
    const int64_t staged = kStagedBytes / plane_bytes_;
    const WorkSplit split = split_work(indices_.size() / planes_.inner, out_.size() * width_);
    WorkerScratch scratch(split.workers, kStagedBytes);
    parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
      std::byte* buffer = scratch.block(worker);
      fill(buffer, staged, planes_.inner);
      for (int64_t plane = begin; plane < end; plane += staged) {
        const int64_t last = std::min(end, plane + staged);
        mark(buffer, plane, plane * planes_.inner, last * planes_.inner, on_);
        copy_({out_.bytes() + plane * plane_bytes_, 0, width_}, {buffer, 0, width_}, 1,
              (last - plane) * plane_bytes_ / width_, true);
        mark(buffer, plane, plane * planes_.inner, last * planes_.inner, off_);
      }
      finish_streaming(true);
    });
  }

  const NDArray& indices_;
  const NDArray& on_;
  const NDArray& off_;
  const NDArray& out_;
  Planes planes_;
  int64_t width_;
  int64_t plane_bytes_;
  RangeReader reader_;
  decltype(&mark_indices<uint8_t>) mark_;
  kernels::CopyRectangle copy_;
};

}  // namespace

void onehot(const NDArray& indices, int axis, const NDArray& on, const NDArray& off, bool wrap_negative,
            const NDArray& out, int64_t other_traffic) {
  if (on_cuda(out)) return cuda_helpers()->onehot(indices, axis, on, off, wrap_negative, out, other_traffic);
  if (out.size() == 0) return;
  const int64_t depth = out.shape()[axis];
  const int64_t inner = element_count(out.shape().axes(axis + 1, out.rank()));
  const bool wraps = wrap_negative && is_signed_integer(indices.dtype());
  OneHot(indices, {depth, inner, wraps ? depth : 0}, on, off, out).run(other_traffic);
}

}  // namespace tadpole::helpers
