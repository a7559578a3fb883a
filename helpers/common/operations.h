// The choices that an op makes and that every back end carries out. Switch over them without a default, so
// that a new one does not compile until it is handled.
#pragma once

#include <cstdint>

namespace tadpole {

enum class Comparison : uint8_t { kGreater, kGreaterEqual, kLess, kLessEqual, kEqual, kNotEqual };

/// What becomes of the output of a failed call. One that is discarded may be written before every index is
/// checked, which saves reading the indices twice.
enum class OnFailure : uint8_t { kKeepOutput, kDiscardOutput };

enum class Padding : uint8_t { kConstant, kReflect, kSymmetric, kEdge, kWrap };

/// After how many positions the padding of an axis repeats; 0 if each border is one value.
constexpr int64_t period_of(Padding padding, int64_t length) {
  switch (padding) {
    case Padding::kConstant:
    case Padding::kEdge:
      return 0;
    case Padding::kReflect:
      return 2 * (length - 1);
    case Padding::kSymmetric:
      return 2 * length;
    case Padding::kWrap:
      return length;
  }
  __builtin_unreachable();
}

}  // namespace tadpole
