// Reads what tadpole.Request wrote. All of a call's operands cross in one array, since each JNI function
// costs a good part of a small op.
#pragma once

#include <jni.h>

#include <array>
#include <cstddef>
#include <memory_resource>
#include <new>
#include <span>

#include "tadpole/tadpole.h"

namespace tadpole::jni {

template <typename T>
T* pointer_of(jlong handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

DLDataType type_of(jlong word);
DLDevice device_of(jlong word);

/// What it returns lives as long as it does.
class Request {
 public:
  Request(JNIEnv* env, jlongArray words, jint size);

  jlong word() { return *next_++; }
  DLDataType type();
  DLTensor tensor();
  const char* text();
  tp_argument argument();
  tp_call call();

  /// A count, then that many items.
  template <typename T>
  std::span<T> list(T (Request::*read)()) {
    const std::span<T> items = allocate<T>(static_cast<size_t>(word()));
    for (T& item : items) ::new (&item) T((this->*read)());  // in place: a copy would stall on the stores
    return items;
  }

 private:
  template <typename T>
  std::span<T> allocate(size_t count) {
    return {count == 0 ? nullptr : std::pmr::polymorphic_allocator<T>(&memory_).allocate(count), count};
  }
  void add_named_inputs(tp_call& call);
  jlong* skip(jlong count);
  double real();
  uint8_t flag() { return word() != 0 ? 1 : 0; }

  std::array<std::byte, 2048> first_block_;
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
  jlong* next_;
};

}  // namespace tadpole::jni
