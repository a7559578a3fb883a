// A poisoned device buffer that holds operands, and knows every byte that it should hold after a call.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "conformance/backend.h"
#include "conformance/case.h"
#include "conformance/layout.h"
#include "conformance/tensor.h"

namespace conformance {

/// The library did something other than what the case expects.
class Mismatch : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How far a finite float may be from the expected one.
struct Tolerance {
  Tolerance() = default;
  explicit Tolerance(const Case& test) : relative(test.relative_error), absolute(test.absolute_error) {}

  /// If it allows any error, it also takes any NaN for another.
  bool allows(Type type, uint64_t actual_bits, uint64_t expected_bits) const;

  double relative = 0;
  double absolute = 0;
};

/// A tensor's place in an arena.
struct Slot {
  const Tensor* values;
  Layout layout;
  bool is_output = false;
  int64_t origin = 0;  ///< In bytes from the origin of the arena's first slot, which it may overlap.
};

class Arena {
 public:
  /// The first slot's layout decides the alignment and the guard. The tensors must outlive the arena.
  Arena(Backend& backend, std::vector<Slot> slots);

  /// Valid as long as the arena.
  DLTensor tensor(size_t slot);

  /// Puts the inputs in place, and poison everywhere else.
  void reset();

  /// Throws unless the outputs hold their values and no other byte has changed.
  void check_written(const std::string& what, Tolerance tolerance) { check(after_, true, what, tolerance); }

  void check_untouched(const std::string& what) { check(before_, false, what, {}); }

  /// Throws if a byte outside the outputs' elements has changed.
  void check_only_outputs_changed(const std::string& what);

 private:
  void check(const Bytes& expected, bool written, const std::string& what, Tolerance tolerance);
  void check_bytes(std::span<const uint8_t> actual, const Bytes& expected, const std::string& what) const;

  Backend* backend_;
  std::vector<Slot> slots_;
  Bytes before_;
  Bytes after_;
  std::shared_ptr<uint8_t> memory_;
};

/// Throws unless `data` holds `expected` in C order.
void check_dense(Backend& backend, const void* data, const Tensor& expected, const std::string& what,
                 Tolerance tolerance);

}  // namespace conformance
