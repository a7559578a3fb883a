#pragma once

#include <string>

namespace tadpole::detail {

/// load_ops, with more flags for dlopen, and with errors that do not begin with the path.
void load_ops_with_flags(const std::string& path, int flags);

}  // namespace tadpole::detail
