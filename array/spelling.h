#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tadpole {

/// Up to three of `names` that are most like `typed`, as "'a', 'b', 'c'", for an error message.
std::string nearest_names(std::string_view typed, std::span<const std::string_view> names);

}  // namespace tadpole
