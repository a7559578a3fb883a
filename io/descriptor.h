#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "tadpole/error.h"

namespace tadpole::io {

/// Owns a file descriptor, or holds a negative number.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(-1); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

  void reset(int number) {
    if (is_open()) close(number_);
    number_ = number;
  }

 private:
  int number_;
};

/// Fails with the parts joined, then the text for errno.
template <typename... Parts>
[[noreturn]] void fail_with_errno(const Parts&... parts) {
  const int cause = errno;
  fail(cause == ENOMEM ? ErrorCode::kOutOfMemory : ErrorCode::kFile, parts..., ": ",
       std::generic_category().message(cause));
}

}  // namespace tadpole::io
