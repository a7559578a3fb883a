#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/framework/definition.h"

namespace tadpole::detail {

/// Puts inputs in their declared order. The first `unnamed` are there already, and the others have `names`.
/// For each position it gives the number of the input that goes there, or nothing for a skipped one.
std::vector<std::optional<size_t>> arrange_inputs(const OpDefinition& op, size_t unnamed,
                                                  std::span<const std::string_view> names);

}  // namespace tadpole::detail
