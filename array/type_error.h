// Invalid arguments that are about a type, which a binding may report apart from bad shapes and values.
#pragma once

#include <string>

#include "tadpole/error.h"

namespace tadpole {

/// A subclass and not a code, because released programs expect kInvalidArgument.
class TypeError final : public Error {
 public:
  explicit TypeError(const std::string& message) : Error(ErrorCode::kInvalidArgument, message) {}
};

inline bool is_type_error(const Error& error) {
  return dynamic_cast<const TypeError*>(&error) != nullptr;
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail_type(const Parts&... parts) {
  throw TypeError(detail::join_text(parts...));
}

/// Throws an error of the same code and class as `error`, with a new message.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail_like(const Error& error, const Parts&... parts) {
  const std::string message = detail::join_text(parts...);
  if (is_type_error(error)) throw TypeError(message);
  throw Error(error.code(), message);
}

}  // namespace tadpole

/// REQUIRE_TRUE for a condition on element types.
#define REQUIRE_TYPE(CONDITION, ...) ((CONDITION) ? void() : ::tadpole::fail_type(__VA_ARGS__))
