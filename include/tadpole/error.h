#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "tadpole/export.h"

namespace tadpole {

/// The same numbers as the C API's TP_ERROR_ codes.
enum class ErrorCode : int32_t {
  kInvalidArgument = 1,
  kUnknownOp = 2,
  kIndexOutOfRange = 3,
  kOutOfMemory = 4,
  kUnsupported = 5,
  kNeedsValues = 6,
  kFile = 7,
  kInternal = 8,
};

class TADPOLE_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message);
  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

namespace detail {

TADPOLE_API std::string number_text(double value);

/// Users' text, as it may stand in a message or a listing. Printable UTF-8 stays. Control and direction
/// characters and invalid bytes are escaped, and what passes 1,024 bytes is cut.
TADPOLE_API std::string printable(std::string_view text);

template <typename Part>
void append_part(std::string& text, const Part& part) {
  if constexpr (std::is_convertible_v<const Part&, std::string_view>) {
    text += std::string_view(part);
  } else if constexpr (std::is_integral_v<Part>) {
    text += std::to_string(part);
  } else if constexpr (std::is_floating_point_v<Part>) {
    text += number_text(part);
  } else {
    text += to_string(part);
  }
}

/// Joins strings, numbers and anything that has a to_string.
template <typename... Parts>
std::string join_text(const Parts&... parts) {
  std::string text;
  (append_part(text, parts), ...);
  return text;
}

}  // namespace detail

/// Throws an Error whose message is the parts joined: strings, numbers, types and shapes.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, const Parts&... parts) {
  throw Error(code, detail::join_text(parts...));
}

}  // namespace tadpole
