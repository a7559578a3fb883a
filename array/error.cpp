#include "tadpole/error.h"

#include <array>
#include <charconv>

namespace tadpole {

// An empty message lies in libstdc++'s own data, which the copy that a user's ops bind to would try to free.
Error::Error(ErrorCode code, const std::string& message)
    : std::runtime_error(message.empty() ? "no reason was given" : message), code_(code) {}

std::string detail::number_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace tadpole
