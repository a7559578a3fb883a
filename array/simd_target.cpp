#include "array/simd_target.h"

#include "array/simd_config.h"

#include <hwy/highway.h>

#include <cstdlib>

#include "tadpole/error.h"
#include "tadpole/runtime.h"

namespace tadpole {
namespace {

// In Highway's numbering, lower bits are better targets.
const char* name_of(int64_t target) {
  if (target <= HWY_AVX3) return "avx512";
  if (target == HWY_AVX2) return "avx2";
  if (target == HWY_SSE4) return "sse4";
  return target == HWY_NEON ? "neon" : "baseline";
}

int64_t best_of(int64_t targets) {
  return targets & -targets;
}

int64_t usable_targets() {
  static const int64_t targets = (hwy::SupportedTargets() & (HWY_TARGETS)) | HWY_STATIC_TARGET;
  return targets;
}

/// 0 if the name is not that of a usable target.
int64_t find_target(std::string_view name) {
  int64_t targets = usable_targets();
  while (targets != 0 && name_of(best_of(targets)) != name) targets &= targets - 1;
  return best_of(targets);
}

struct Choice {
  Choice() {
    const char* asked = std::getenv("TADPOLE_SIMD");  // NOLINT(concurrency-mt-unsafe)
    const int64_t found = asked != nullptr ? find_target(asked) : 0;
    set(found != 0 ? found : best_of(usable_targets()));
  }

  void set(int64_t chosen) {
    hwy::ChosenTarget table_position;
    table_position.Update(chosen);
    constexpr bool kOneTarget = ((HWY_TARGETS) & ((HWY_TARGETS)-1)) == 0;
    index = kOneTarget ? 0 : table_position.GetIndex();
    target = chosen;
  }

  std::atomic<size_t> index;
  std::atomic<int64_t> target;
};

Choice& choice() {
  static Choice current;
  return current;
}

}  // namespace

const char* simd_target() {
  return name_of(choice().target);
}

size_t simd_dispatch_index() {
  return choice().index.load(std::memory_order_relaxed);
}

std::vector<std::string> supported_simd_targets() {
  std::vector<std::string> names;
  for (int64_t targets = usable_targets(); targets != 0; targets &= targets - 1) {
    const char* name = name_of(best_of(targets));
    if (names.empty() || names.back() != name) names.emplace_back(name);
  }
  return names;
}

void set_simd_target(std::string_view name) {
  const int64_t target = find_target(name);
  if (target == 0) fail(ErrorCode::kUnsupported, "SIMD target '", name, "' is not available here");
  choice().set(target);
}

}  // namespace tadpole
