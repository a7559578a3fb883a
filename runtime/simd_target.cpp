#include "runtime/simd_target.h"

#include "runtime/simd_config.h"

#include <hwy/highway.h>

#include <cstdlib>

#include "runtime/lazy.h"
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
  static std::atomic<int64_t> targets;
  return lazily(targets, [] { return (hwy::SupportedTargets() & (HWY_TARGETS)) | HWY_STATIC_TARGET; });
}

/// 0 if the name is not that of a usable target.
int64_t find_target(std::string_view name) {
  int64_t targets = usable_targets();
  while (targets != 0 && name_of(best_of(targets)) != name) targets &= targets - 1;
  return best_of(targets);
}

std::atomic<int64_t> chosen_target;
std::atomic<size_t> chosen_position;

int64_t current_target() {
  return lazily(chosen_target, [] {
    const char* asked = std::getenv("TADPOLE_SIMD");  // NOLINT(concurrency-mt-unsafe)
    const int64_t found = asked != nullptr ? find_target(asked) : 0;
    return found != 0 ? found : best_of(usable_targets());
  });
}

/// The target's place in a dispatch table, counted from 1.
size_t position_of(int64_t target) {
  hwy::ChosenTarget table_position;
  table_position.Update(target);
  constexpr bool kOneTarget = ((HWY_TARGETS) & ((HWY_TARGETS)-1)) == 0;
  return 1 + (kOneTarget ? 0 : table_position.GetIndex());
}

}  // namespace

const char* simd_target() {
  return name_of(current_target());
}

size_t simd_dispatch_index() {
  return lazily(chosen_position, [] { return position_of(current_target()); }) - 1;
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
  if (target == 0)
    fail(ErrorCode::kUnsupported, "SIMD target '", detail::printable(name), "' is not available here");
  chosen_target = target;
  chosen_position = position_of(target);
}

}  // namespace tadpole
