// How top_k and the searches size and lay out their keys and candidates in scratch.
#pragma once

#include "array/shape_math.h"
#include "helpers/cpu/order/key_search.h"
#include "helpers/cpu/order/keys.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {

/// With this many groups for each of the k, a floor admits about 15% more than k elements.
inline constexpr int64_t kGroupsPerWinner = 4;

inline int64_t padded(int64_t bytes) {
  return round_up(bytes + kernels::kKeyPaddingBytes, kCacheLineBytes);
}

/// A list has two columns, of keys and of indices.
inline int64_t column_bytes(int64_t candidates) {
  return padded((candidates + kernels::kCollectOvershoot) * 8);
}

inline kernels::Candidates empty_list(std::byte* scratch, int64_t capacity) {
  return {reinterpret_cast<int64_t*>(scratch), reinterpret_cast<int64_t*>(scratch + column_bytes(capacity)),
          0};
}

}  // namespace tadpole::cpu
