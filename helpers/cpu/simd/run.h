// What an element-wise kernel works on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// How many copies of a repeated value a kernel may read.
inline constexpr int64_t kRepeatedElements = 64;

struct RunInput {
  /// Element i and those after it, up to kRepeatedElements in all.
  template <typename T>
  const T* at(int64_t i) const {
    return reinterpret_cast<const T*>(data) + (i & index_mask);
  }

  bool is_repeated() const { return index_mask == 0; }

  const std::byte* data;
  int64_t index_mask;  ///< All ones for contiguous elements, 0 for one repeated value: one loop serves both.
};

/// A stretch of elements, contiguous in the output. An input may be the output itself.
struct Run {
  std::byte* out;
  std::array<RunInput, 3> in;
  int64_t count;
  bool stream;  ///< Stores may bypass the cache.
};

using RunKernel = void (*)(const Run&);

}  // namespace tadpole::kernels
