#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/mask/mask_bits.h"
#include "helpers/cpu/mask/unravel.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {

void nonzero(const MaskBits& bits, const Shape& shape, int64_t fill, const NDArray& out) {
  if (out.size() == 0) return;
  constexpr int64_t kWidth = sizeof(int64_t);
  constexpr int64_t kColumnElements = 4 * MaskBits::kBatchHits;
  const int64_t rows = std::min(bits.count(), out.shape()[0]);
  const int64_t pitch = kColumnElements / shape.rank() / 8 * 8;
  const Plane to{out.bytes(), out.strides()[0] * kWidth, out.strides()[1] * kWidth};
  const bool packed = out.is_contiguous();
  const kernels::CopyRectangle copy_rectangle = kernels::copy_rectangle_kernel(kWidth);

  const int64_t traffic = 2 * rows * shape.rank() * kWidth + bits.size() / 4;
  const bool stream = should_stream(traffic);
  parallel_for(split_work(rows, traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    alignas(kCacheLineBytes) int64_t columns[kColumnElements];
    const Plane from{reinterpret_cast<std::byte*>(columns), kWidth, pitch * kWidth};
    bits.for_each_batch(begin, end, [&](int64_t first, int64_t base, std::span<int32_t> distances) {
      if (packed && kernels::unravel_to_rows(reinterpret_cast<int64_t*>(to.at(first, 0)), distances, base,
                                             shape, stream))
        return;
      for (int64_t done = 0; done < std::ssize(distances); done += pitch) {
        const int64_t count = std::min(pitch, std::ssize(distances) - done);
        kernels::unravel(columns, pitch,
                         distances.subspan(static_cast<size_t>(done), static_cast<size_t>(count)), base,
                         shape);
        copy_rectangle(to.from(first + done, 0), from, count, shape.rank(), false);
      }
    });
    finish_streaming(stream);
  });
  if (rows < out.shape()[0])
    copy(NDArray::wrap(&fill, DataType::kInt64, {}), out.slice(0, rows, out.shape()[0] - rows));
}

}  // namespace tadpole::cpu
