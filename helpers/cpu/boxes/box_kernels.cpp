#include "helpers/cpu/boxes/box_kernels.h"

#include "helpers/cpu/order/keys.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/boxes/box_kernels.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename Real>
void mark_above(uint64_t* words, const std::byte* bytes, int64_t count, double threshold) {
  const hn::ScalableTag<Real> d;
  const auto limit = static_cast<Real>(threshold);
  const Real* scores = as<Real>(bytes);
  for (; count >= 64; count -= 64, scores += 64) {
    for (uintptr_t line = 0; line < sizeof(Real); ++line)
      prefetch(reinterpret_cast<uintptr_t>(scores) + kPrefetchBytes + 64 * line);
    uint64_t word = 0;
    for (int64_t i = 0; i < 64; i += kLanes<Real>)
      word |= bits_of(d, hn::Gt(hn::LoadU(d, scores + i), hn::Set(d, limit))) << i;
    *words++ = word;
  }
  if (count == 0) return;
  uint64_t word = 0;
  for (int64_t i = 0; i < count; ++i) word |= uint64_t{scores[i] > limit} << i;
  *words = word;
}

/// One kept box to a lane. The lanes past the last box repeat it.
template <typename Real>
using KeptGroup = BoxBounds<Real[kLanes<Real>]>;

/// overlaps(), with each lane.
template <typename Real>
HWY_INLINE bool overlaps_any(const KeptGroup<Real>& kept, const BoxBounds<Real>& box, Real iou_threshold) {
  const hn::ScalableTag<Real> d;
  const auto height = hn::Sub(hn::Min(hn::Load(d, kept.bottom), hn::Set(d, box.bottom)),
                              hn::Max(hn::Load(d, kept.top), hn::Set(d, box.top)));
  const auto width = hn::Sub(hn::Min(hn::Load(d, kept.right), hn::Set(d, box.right)),
                             hn::Max(hn::Load(d, kept.left), hn::Set(d, box.left)));
  const auto shared = hn::Mul(height, width);
  const auto both = hn::Sub(hn::Add(hn::Load(d, kept.area), hn::Set(d, box.area)), shared);
  const auto meet = hn::Gt(hn::Min(height, width), hn::Zero(d));
  return !hn::AllFalse(d, hn::And(meet, hn::Gt(hn::Div(shared, both), hn::Set(d, iou_threshold))));
}

template <typename Real>
void suppress(KeptBoxes& kept, Plane boxes, std::span<const int64_t> ranked, const Suppression& settings) {
  const hn::ScalableTag<Real> d;
  const auto [max_output, iou_threshold, unused, is_centered] = settings;
  auto* groups = as<KeptGroup<Real>>(kept.bounds);
  int64_t count = kept.count;
  for (const int64_t index : ranked) {
    const auto at = [&](int64_t column) { return *as<Real>(boxes.at(index, column)); };
    const BoxBounds<Real> box = box_bounds(at(0), at(1), at(2), at(3), is_centered);
    int64_t group = 0;
    while (group * kLanes<Real> < count &&
           !overlaps_any(groups[group], box, static_cast<Real>(iou_threshold)))
      ++group;
    if (group * kLanes<Real> < count) continue;

    // The next box loads these as vectors, which would wait for a store of one lane.
    KeptGroup<Real>& last = groups[count / kLanes<Real>];
    const auto earlier = hn::FirstN(d, static_cast<size_t>(count % kLanes<Real>));
    const auto append = [&](Real* lanes, Real value) HWY_ATTR {
      hn::Store(hn::IfThenElse(earlier, hn::Load(d, lanes), hn::Set(d, value)), d, lanes);
    };
    append(last.top, box.top);
    append(last.left, box.left);
    append(last.bottom, box.bottom);
    append(last.right, box.right);
    append(last.area, box.area);
    kept.indices[count] = index;
    if (++count == max_output) break;
  }
  kept.count = count;
}

BoxKernels pick_box_kernels(DataType type) {
  if (type == DataType::kFloat64) return {mark_above<double>, suppress<double>};
  return {mark_above<float>, suppress<float>};
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_box_kernels);

BoxKernels box_kernels(DataType type) {
  return TADPOLE_DISPATCH(pick_box_kernels)(type);
}

}  // namespace tadpole::kernels
#endif
