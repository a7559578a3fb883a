// A vectorised quicksort of signed integers, in place.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// No key is outside these, and both are allowed.
struct KeyBounds {
  /// The bounds of the keys below a pivot, and of the others.
  KeyBounds below(int64_t pivot) const { return {low, pivot - 1}; }
  KeyBounds from(int64_t pivot) const { return {pivot, high}; }

  int64_t low;
  int64_t high;
};

struct Quicksort {
  /// Its time is at most proportional to the count times the sum of its logarithm and the keys' bits.
  void (*sort)(std::byte* keys, int64_t count, KeyBounds bounds);

  /// A value near the median, above bounds.low and at most bounds.high. So the bounds must differ.
  int64_t (*choose_pivot)(const std::byte* keys, int64_t count, KeyBounds bounds);

  /// Moves the keys below the pivot to the front, and returns how many they are.
  int64_t (*partition)(std::byte* keys, int64_t count, int64_t pivot);

  int64_t width;
};

/// For keys of 4 or 8 bytes.
Quicksort quicksort_kernels(int64_t width);

}  // namespace tadpole::kernels
