#include "helpers/cpu/index/split_fill.h"

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/index/split_fill.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

void split_fill_here(const SplitFill& shared_job) {
  constexpr int64_t kLine = 8;
  const SplitFill job = shared_job;  // the stores cannot change a copy
  const hn::ScalableTag<uint64_t> d;
  const auto pattern = hn::Set(d, job.pattern);
  auto* cached = as<uint64_t>(job.cached);
  for (int64_t done = 0; done < job.bytes; done += 64) {
    for (int64_t i = 0; i < kLine; i += kLanes<uint64_t>)
      hn::Stream(hn::Load(d, as<uint64_t>(job.staged + done) + i), d, as<uint64_t>(job.streamed + done) + i);
    for (int64_t line = 0; line < job.cached_share; ++line, cached += kLine) {
      for (int64_t i = 0; i < kLine; i += kLanes<uint64_t>) hn::Store(pattern, d, cached + i);
    }
  }
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(split_fill_here);

void split_fill(const SplitFill& job) {
  TADPOLE_DISPATCH(split_fill_here)(job);
}

}  // namespace tadpole::kernels
#endif
