// Device memory. Under ASan it is poisoned except while the device works on it, so the host cannot touch it.
#pragma once

#include <cstddef>
#include <memory>

namespace emulator {

class Allocation {
 public:
  /// Null if the host has no room.
  static std::shared_ptr<Allocation> make(size_t bytes, int device);

  /// The one that holds `address`, or null.
  static Allocation* find(const void* address);

  Allocation(std::byte* data, size_t bytes, int device);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  std::byte* data() const { return data_; }
  int device() const { return device_; }

  /// Whether all of the range is inside, at a time when the memory may be used.
  bool holds(const void* address, size_t bytes) const;

  /// The stream has reached the allocation, or the release. The memory begins as garbage.
  void begin_life();
  void end_life() { alive_ = false; }

 private:
  friend class DeviceAccess;

  bool is_sparse() const;
  void set_poisoned(bool poisoned) const;

  std::byte* data_;
  size_t bytes_;
  int device_;
  bool alive_ = false;
};

/// While it lives, one device's memory may be touched, or that of all.
class DeviceAccess {
 public:
  static constexpr int kEveryDevice = -1;

  explicit DeviceAccess(int device);
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();

 private:
  void set_poisoned(bool poisoned) const;

  int device_;
};

}  // namespace emulator
