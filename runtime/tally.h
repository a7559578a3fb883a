// Counts what allocated_bytes() leaves out, for a host whose garbage collector cannot see it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace tadpole {

enum class Tallied : uint8_t {
  kOtherHostBytes,  ///< What standard containers hold for long, such as a graph's nodes. It is an estimate.
  kDeviceBytes,
  kMappedBytes,
  kMappings,
};

/// The sum over the live tallies of one kind.
size_t tallied(Tallied kind) noexcept;

/// An amount that counts for as long as this object lives.
class Tally {
 public:
  Tally(Tallied kind, size_t amount) noexcept : kind_(kind) { add(amount); }
  Tally(Tally&& other) noexcept : kind_(other.kind_), amount_(std::exchange(other.amount_, 0)) {}
  Tally& operator=(Tally&&) = delete;
  ~Tally();

  void add(size_t amount) noexcept;

 private:
  Tallied kind_;
  size_t amount_ = 0;
};

}  // namespace tadpole
