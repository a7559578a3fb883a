// Which SIMD instruction set the kernels use. The choice is Tadpole's own, so it leaves other users of
// Highway in the process alone.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tadpole {

/// The targets that this build has and this CPU can run, best first.
std::vector<std::string> supported_simd_targets();

/// Switches every later call to one of supported_simd_targets().
void set_simd_target(std::string_view name);

/// The current target's place in a HWY_EXPORT table.
size_t simd_dispatch_index();

}  // namespace tadpole
