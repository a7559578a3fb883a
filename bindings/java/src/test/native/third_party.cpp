// A library that a user's ops need. It binds to the host's C++ runtime.
#include <stdexcept>

void throw_from_a_third_party() {
  throw std::domain_error("a third party's fault");
}
