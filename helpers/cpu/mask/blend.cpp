#include "helpers/cpu/mask/blend.h"

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/mask/blend.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
void blend(const Run& shared_run, const Rows& shared_rows) {
  const Run run = shared_run;  // the stores cannot change a copy
  const Rows rows = shared_rows;
  RowReader<T> x_rows(run, rows, 1);
  RowReader<T> y_rows(run, rows, 2);
  for (int64_t row = 0; row < rows.count; ++row) {
    T* out = as<T>(run.out + row * rows.out_step);
    const auto* cond = as<uint8_t>(run.in[0].data + row * rows.in_steps[0]);
    const RunInput x = x_rows[row];
    const RunInput y = y_rows[row];
    if (run.in[0].is_repeated()) {
      const RunInput sides[] = {x, y};  // a branch would be mispredicted
      const RunInput chosen = sides[*cond == 0 ? 1 : 0];
      write_row(out, run.count, run.stream,
                [=](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, chosen.at<T>(i)); });
      continue;
    }
    write_row(out, run.count, run.stream, [=](auto d, int64_t i) HWY_ATTR {
      const auto is_false = hn::Eq(load_widened(d, cond + i), hn::Zero(d));
      return hn::IfThenElse(is_false, hn::LoadU(d, y.at<T>(i)), hn::LoadU(d, x.at<T>(i)));
    });
  }
}

RowsKernel pick_blend(int64_t width) {
  return pick_by_width(width, []<typename T>(T) { return RowsKernel{blend<T>, kMinVectorRow<T>}; });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_blend);

RowsKernel blend_kernel(int64_t width) {
  return TADPOLE_DISPATCH(pick_blend)(width);
}

}  // namespace tadpole::kernels
#endif
