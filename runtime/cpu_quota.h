// The share of the CPUs that the process's control groups allow, as in a container.
#pragma once

#include <optional>
#include <string>

namespace tadpole {

/// The least quota of the process's cgroups (v1 and v2) and their visible ancestors, in CPUs, rounded up.
/// What cannot be read sets none. `system_root` goes before every path.
std::optional<int> read_cpu_quota(const std::string& system_root = "");

}  // namespace tadpole
