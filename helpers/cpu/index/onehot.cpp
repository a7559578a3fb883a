#include <bit>
#include <cstring>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/index/split_fill.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/simd/dispatch.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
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

/// Holds `count` elements of the output, from number `first` on.
struct Window {
  std::byte* data;
  int64_t first;
  int64_t count;
};

/// Stores `level` where each index points, if that is in the window. The first index is number `first`.
template <typename T>
void mark_indices(Planes planes, Window window, int64_t first, std::span<const int64_t> indices,
                  const std::byte* level) {
  const T value = *kernels::as<T>(level);
  int64_t place = first % planes.inner;
  int64_t plane = (first - place) * planes.depth - window.first;
  if (planes.inner == 1 && plane >= 0 && plane + std::ssize(indices) * planes.depth <= window.count) {
    // With a short depth, the marks are most of the work.
    T* row = kernels::as<T>(window.data) + plane;
#pragma GCC unroll 4
    for (const int64_t index : indices) {
      if (static_cast<uint64_t>(index) < static_cast<uint64_t>(planes.depth)) [[likely]] {
        row[index] = value;
      } else if (index < 0 && index + planes.wrap >= 0) {
        row[index + planes.wrap] = value;
      }
      row += planes.depth;
    }
    return;
  }
  for (int64_t index : indices) {
    index += index < 0 ? planes.wrap : 0;
    if (static_cast<uint64_t>(index) < static_cast<uint64_t>(planes.depth)) {
      const auto position = static_cast<uint64_t>(plane + index * planes.inner + place);
      if (position < static_cast<uint64_t>(window.count)) kernels::as<T>(window.data)[position] = value;
    }
    if (++place < planes.inner) continue;
    place = 0;
    plane += planes.depth * planes.inner;
  }
}

/// Eight bytes of copies of a scalar.
uint64_t pattern_of(const NDArray& scalar) {
  std::array<std::byte, 8> bytes{};
  for (size_t n = 0; n < bytes.size(); ++n)
    bytes[n] = scalar.bytes()[n & static_cast<size_t>(scalar.item_size() - 1)];
  return std::bit_cast<uint64_t>(bytes);
}

/// How many bytes of an output go to the cache for each that bypasses it, or nothing if none need bypass it.
std::optional<int64_t> cached_share(int64_t traffic) {
  if (should_stream(traffic / 3 * 2)) return 0;
  if (should_stream(traffic / 2 * 3)) return 1;
  if (should_stream(traffic / 2 * 5)) return 3;
  return std::nullopt;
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
        off_pattern_(pattern_of(off)),
        reader_(indices, DataType::kInt64),
        mark_(kernels::pick_by_width(width_, []<typename T>(T) { return &mark_indices<T>; })),
        copy_(kernels::copy_rectangle_kernel(width_)) {}

  void run(int64_t other_traffic) const {
    // Staging reads the indices of each plane that it touches, and twice.
    if (planes_.depth * width_ >= kCacheLineBytes && planes_.inner <= kStagedBytes / kCacheLineBytes &&
        out_.size() * width_ >= 64 * kStagedBytes) {
      if (const auto share = cached_share(out_.size() * width_ + other_traffic))
        return fill_and_stream(*share);
    }
    const int64_t block = kBlockBytes / (planes_.depth * width_);
    if (block >= std::min<int64_t>(planes_.inner, 256)) return fill_and_mark_blocks(block);
    // With a long depth there are few marks to make, and filling goes best in the order of memory.
    copy(off_, out_);
    parallel_for(split_work(indices_.size(), saturating_product(indices_.size(), 128)),
                 [&](int64_t begin, int64_t end, int /*worker*/) { mark(whole(), begin, end, on_); });
  }

 private:
  Window whole() const { return {out_.bytes(), 0, out_.size()}; }

  Window window_at(int64_t offset, int64_t bytes) const {
    return {out_.bytes() + offset, offset / width_, bytes / width_};
  }

  /// Marks indices [begin, end).
  void mark(Window window, int64_t begin, int64_t end, const NDArray& level) const {
    reader_.read(indices_.bytes(), begin, end, [&](const std::byte* values, int64_t first, int64_t last) {
      mark_(planes_, window, first, {kernels::as<int64_t>(values), static_cast<size_t>(last - first)},
            level.bytes());
    });
  }

  void mark(Window window, const NDArray& level) const {
    if (window.count == 0) return;
    const int64_t plane_size = planes_.depth * planes_.inner;
    mark(window, window.first / plane_size * planes_.inner,
         ceil_div(window.first + window.count, plane_size) * planes_.inner, level);
  }

  /// memset can write whole cache lines without reading them.
  void fill(std::byte* to, int64_t bytes) const {
    if (std::rotl(off_pattern_, 8) == off_pattern_) {
      std::memset(to, static_cast<uint8_t>(off_pattern_), static_cast<size_t>(bytes));
    } else if (bytes != 0) {
      copy_({to, 0, width_}, {off_.bytes(), 0, 0}, 1, bytes / width_, false);
    }
  }

  void fill(std::byte* to, int64_t plane_count, int64_t cols) const {
    if (cols == planes_.inner) return fill(to, plane_count * plane_bytes_);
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
            mark(whole(), begin, std::min(end, begin + block), on_);
          }
        });
  }

  /// For the front of the output, a buffer that is all off is marked, streamed out, and wiped where it was
  /// marked. Meanwhile `share` times as much is filled at the back, through the cache.
  void fill_and_stream(int64_t share) const {
    const int64_t bytes = out_.size() * width_;
    const auto head = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(out_.bytes()) % kCacheLineBytes);
    const int64_t steps = (bytes - head) / ((1 + share) * kStagedBytes);
    const int64_t tail = head + steps * (1 + share) * kStagedBytes;
    const WorkSplit split = split_work(steps, bytes);
    WorkerScratch scratch(split.workers, kStagedBytes);
    parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
      std::byte* buffer = scratch.block(worker);
      fill(buffer, kStagedBytes);
      for (int64_t step = begin; step < end; ++step) {
        const Window front = window_at(head + step * kStagedBytes, kStagedBytes);
        const Window back = window_at(head + (steps + step * share) * kStagedBytes, share * kStagedBytes);
        const Window staged{buffer, front.first, front.count};
        mark(staged, on_);
        kernels::split_fill({.streamed = front.data,
                             .staged = buffer,
                             .bytes = kStagedBytes,
                             .cached = back.data,
                             .cached_share = share,
                             .pattern = off_pattern_});
        mark(staged, off_);
        mark(back, on_);
      }
      finish_streaming(true);
    });
    for (const Window& rest : {window_at(0, head), window_at(tail, bytes - tail)}) {
      fill(rest.data, rest.count * width_);
      mark(rest, on_);
    }
  }

  const NDArray& indices_;
  const NDArray& on_;
  const NDArray& off_;
  const NDArray& out_;
  Planes planes_;
  int64_t width_;
  int64_t plane_bytes_;
  uint64_t off_pattern_;
  RangeReader reader_;
  decltype(&mark_indices<uint8_t>) mark_;
  kernels::CopyRectangle copy_;
};

}  // namespace

void onehot(const NDArray& indices, int axis, const NDArray& on, const NDArray& off, bool wrap_negative,
            const NDArray& out, int64_t other_traffic) {
  if (out.size() == 0) return;
  const int64_t depth = out.shape()[axis];
  const int64_t inner = element_count(out.shape().axes(axis + 1, out.rank()));
  const bool wraps = wrap_negative && is_signed_integer(indices.dtype());
  OneHot(indices, {depth, inner, wraps ? depth : 0}, on, off, out).run(other_traffic);
}

}  // namespace tadpole::cpu
