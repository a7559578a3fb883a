#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tadpole::io {

struct ListedName {
  std::string_view name;
  std::string note;  ///< Printable text that follows the name, such as its type and shape.
};

/// Lists the names nearest to `wanted`, or the first ones if it is empty. `noun` is what the format calls an
/// array.
[[noreturn]] void fail_unknown_name(std::string_view noun, std::string_view wanted,
                                    std::span<const ListedName> names);

}  // namespace tadpole::io
