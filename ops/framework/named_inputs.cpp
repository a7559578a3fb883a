#include "ops/framework/named_inputs.h"

#include <algorithm>

namespace tadpole::detail {

std::vector<std::optional<size_t>> arrange_inputs(const OpDefinition& op, size_t unnamed,
                                                  std::span<const std::string_view> names) {
  const std::vector<Parameter>& declared = op.parameters(ParameterKind::kInput);
  std::vector<std::optional<size_t>> sources;
  for (size_t source = 0; source < unnamed; ++source) sources.emplace_back(source);
  for (size_t n = 0; n < names.size(); ++n) {
    const auto found = std::ranges::find(declared, names[n], &Parameter::name);
    if (found == declared.end()) {
      fail(ErrorCode::kInvalidArgument, "unknown input '", printable(names[n]), "'; expected ",
           declared.empty() ? "none" : join_names(declared));
    }
    auto position = static_cast<size_t>(found - declared.begin());
    if (found->presence == Presence::kList) position = std::max(position, sources.size());
    sources.resize(std::max(sources.size(), position + 1));
    if (sources[position]) fail(ErrorCode::kInvalidArgument, "input '", names[n], "' is given twice");
    sources[position] = unnamed + n;
  }
  return sources;
}

}  // namespace tadpole::detail
