#include "helpers/cpu/reduce/line_kernels.h"

#include "helpers/common/sort_key.h"
#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/reduce/line_kernels.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/reduce/fold-inl.h"
#include "helpers/cpu/reduce/scan-inl.h"
#include "helpers/cpu/reduce/softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

using Reals = TypeList<float, double>;

Folder::Kernel pick_sum(DataType type) {
  if (type == DataType::kBool) return sum_widened<bool>;
  if (!is_float(type)) {
    return pick_by_width(size_of(type), []<typename T>(T) -> Folder::Kernel {
      if constexpr (sizeof(T) == 8) {
        return sum_lines<T>;
      } else {
        return sum_widened<T>;
      }
    });
  }
  return pick_by_type<Folder::Kernel>(type, FLOAT_TYPES, []<typename T>(std::type_identity<T>) {
    return sum_lines<std::conditional_t<sizeof(T) == 2, float, T>, T>;
  });
}

Folder::Kernel pick_extreme(int64_t width) {
  return pick_by_width(width, []<typename T>(T) -> Folder::Kernel {
    return choose_in_lines<std::make_signed_t<T>, KeyedRule<std::make_signed_t<T>>>;
  });
}

Folder::Kernel pick_peaks(DataType type) {
  return pick_by_type<Folder::Kernel>(
      type, Reals{}, []<typename T>(std::type_identity<T>) { return choose_in_lines<T, PlainRule<false>>; });
}

DivideSums pick_divide_sums(DataType type) {
  return pick_by_type<DivideSums>(type, Reals{},
                                  []<typename T>(std::type_identity<T>) { return divide_sums<T>; });
}

ScanLines pick_scan(DataType type) {
  if (!is_float(type))
    return pick_by_width(size_of(type), []<typename T>(T) -> ScanLines { return scan_lines<T>; });
  return pick_by_type<ScanLines>(type, Reals{},
                                 []<typename T>(std::type_identity<T>) { return scan_lines<T>; });
}

ShortScan pick_short_scan(DataType type) {
  const auto of = []<typename T>(std::type_identity<T>) {
    return ShortScan{scan_short_lines<T>, kLanesOf<ScanTag<T, kScanGroup>>};
  };
  if (size_of(type) < 4) return {};
  if (is_float(type)) return pick_by_type<ShortScan>(type, Reals{}, of);
  return size_of(type) == 4 ? of(std::type_identity<uint32_t>()) : of(std::type_identity<uint64_t>());
}

SoftmaxKernels pick_softmax(DataType type) {
  return pick_by_type<SoftmaxKernels>(type, Reals{}, []<typename T>(std::type_identity<T>) {
    return SoftmaxKernels{exponentiate<T>, scale_lines<T>, subtract_from_lines<T>, invert_sums<T>,
                          take_logarithms<T>};
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_sum);
HWY_EXPORT(pick_extreme);
HWY_EXPORT(pick_peaks);
HWY_EXPORT(pick_divide_sums);
HWY_EXPORT(pick_scan);
HWY_EXPORT(pick_short_scan);
HWY_EXPORT(pick_softmax);

Folder::Folder(Reduction reduction, DataType type)
    : kernel_(is_arithmetic(reduction) ? TADPOLE_DISPATCH(pick_sum)(type)
                                       : TADPOLE_DISPATCH(pick_extreme)(size_of(type))) {
  if (is_arithmetic(reduction)) {
    if (is_signed_integer(type) && size_of(type) < 8) keys_.flip = int64_t{1} << (8 * size_of(type) - 1);
    return;
  }
  const KeyRule rule(type, reduction == Reduction::kMin ? SortOrder::kSmallest : SortOrder::kLargest);
  keys_.flip = rule.flip ^ (rule.is_bool ? ~rule.highest : 0);
  if (!rule.is_float()) return;
  keys_.magnitude = rule.highest;
  keys_.nans = rule.highest - rule.infinity;
}

Folder Folder::for_peaks(DataType type) {
  return Folder(TADPOLE_DISPATCH(pick_peaks)(type));
}

int64_t Folder::scratch_bytes(int64_t lines, int64_t length, bool across, int64_t width) {
  constexpr int64_t kWidestVector = 64;
  const auto levels = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(length)));
  const int64_t bytes =
      across ? levels * lines * width : (lines + 1) * kWidestVector + lines * length * width / 2;
  return round_up(bytes, kWidestVector);
}

DivideSums divide_sums_kernel(DataType type) {
  return TADPOLE_DISPATCH(pick_divide_sums)(type);
}

ScanLines scan_kernel(DataType type) {
  return TADPOLE_DISPATCH(pick_scan)(type);
}

ShortScan short_scan_kernel(DataType type) {
  return TADPOLE_DISPATCH(pick_short_scan)(type);
}

SoftmaxKernels softmax_kernels(DataType type) {
  return TADPOLE_DISPATCH(pick_softmax)(type);
}

}  // namespace tadpole::kernels
#endif
