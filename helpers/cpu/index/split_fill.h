#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// Writes to memory and to the cache at once, which is faster than either alone. All three places are
/// aligned to cache lines.
struct SplitFill {
  std::byte* streamed;  ///< Gets a copy of `staged`, by stores that bypass the cache.
  const std::byte* staged;
  int64_t bytes;
  std::byte* cached;  ///< Gets `cached_share` times as many bytes of `pattern`.
  int64_t cached_share;
  uint64_t pattern;
};

void split_fill(const SplitFill& job);

}  // namespace tadpole::kernels
