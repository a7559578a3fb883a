#include "helpers/kernels/blend.h"

#include "helpers/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/kernels/blend.cpp"
#include <hwy/foreach_target.h>

#include "helpers/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
void blend(const Run& run) {
  const RunInput cond = run.in[0];
  const RunInput x = run.in[1];
  const RunInput y = run.in[2];
  if (cond.is_repeated()) {
    const RunInput chosen = *cond.at<uint8_t>(0) != 0 ? x : y;
    return write_vectors(as<T>(run.out), run.count, run.stream,
                         [=](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, chosen.at<T>(i)); });
  }
  write_vectors(as<T>(run.out), run.count, run.stream, [=](auto d, int64_t i) HWY_ATTR {
    const auto is_false = hn::Eq(load_widened(d, as<uint8_t>(cond.data) + i), hn::Zero(d));
    return hn::IfThenElse(is_false, hn::LoadU(d, y.at<T>(i)), hn::LoadU(d, x.at<T>(i)));
  });
}

RunKernel pick_blend(int64_t width) {
  return pick_by_width(width, []<typename T>(T) -> RunKernel { return blend<T>; });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_blend);

RunKernel blend_kernel(int64_t width) {
  return TADPOLE_DISPATCH(pick_blend)(width);
}

}  // namespace tadpole::kernels
#endif
