#include "helpers/cpu/loop/streaming.h"

#include <hwy/cache_control.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/lazy.h"
#include "runtime/tile_scope.h"

namespace tadpole::cpu {
namespace {

int64_t cache_bytes() {
  // A server's last-level cache is split among many cores, so only so much of it is ours.
  constexpr int64_t kMaxBytes = int64_t{32} << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
  const int64_t reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (reported > 0) return std::min(reported, kMaxBytes);
#endif
  return kMaxBytes;
}

}  // namespace

bool should_stream(int64_t traffic) {
  static std::atomic<int64_t> threshold;
  if (const TileScope* tile = TileScope::active()) return tile->streams();
  return traffic > lazily(threshold, cache_bytes);
}

void finish_streaming(bool streamed) {
  if (streamed) hwy::FlushStream();
}

}  // namespace tadpole::cpu
