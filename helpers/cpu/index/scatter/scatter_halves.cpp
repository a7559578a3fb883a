#include "helpers/cpu/index/scatter/scatter_halves.h"

#include "array/shape_math.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/convert.h"
#include "helpers/cpu/loop/map_elements.h"
#include "helpers/cpu/simd/dispatch.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kRoundedElements = 4096;
constexpr int64_t kWidenedElements = 32768;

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
  WorkerScratch scratch(split.workers, kRoundedElements * 2 + block_rows * row_size * 4);
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    std::byte* rounded = scratch.block(worker);
    std::byte* floats = rounded + kRoundedElements * 2;
    for (Shape shape = x.shape(); begin < end; begin += shape[0]) {
      shape[0] = std::min(block_rows, end - begin);
      const int64_t size = shape[0] * row_size;
      widen(floats, x.bytes() + begin * row_size * 2, size);
      update(NDArray::wrap(floats, DataType::kFloat32, shape),
             [&](const NDArray& operand) { return operand.slice(0, begin, shape[0]); });
      for (int64_t done = 0; done < size; done += kRoundedElements) {
        const int64_t count = std::min(kRoundedElements, size - done);
        const int64_t offset = (begin * row_size + done) * 2;
        round(rounded, floats + done * 4, count);
        merge({out.bytes() + offset, {{{x.bytes() + offset, -1}, {rounded, -1}}}, count, false});
      }
    }
  });
}

}  // namespace tadpole::cpu
