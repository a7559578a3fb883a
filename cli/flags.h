// An op's arguments as command-line flags.
#pragma once

#include <string>
#include <vector>

#include "tadpole/op.h"

namespace tadpole::cli {

struct Flag {
  ParameterKind kind;
  const Parameter* parameter;

  /// Such as "--keep-dims".
  std::string name() const;

  /// What the value looks like, such as "INT" or "add|mul".
  std::string value_name() const;

  ArgumentValue parse(const std::string& text) const;
};

std::vector<Flag> flags_of(const Op& op);

}  // namespace tadpole::cli
