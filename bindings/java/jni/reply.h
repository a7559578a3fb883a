// Writes what tadpole.Reply reads.
#pragma once

#include <jni.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "tadpole/tadpole.h"

namespace tadpole::jni {

inline jlong handle_of(const void* pointer) {
  return reinterpret_cast<jlong>(pointer);
}

inline jlong word_of(DLDataType type) {
  return type.code << 8 | type.bits;
}

class Reply {
 public:
  Reply() { words_.reserve(32); }

  void word(jlong value) { words_.push_back(value); }
  void count(size_t value) { word(static_cast<jlong>(value)); }
  void type(DLDataType value) { word(word_of(value)); }
  void device(DLDevice value) { word(jlong{value.device_type} << 32 | value.device_id); }
  void text(const char* value);

  jlongArray finish(JNIEnv* env) const;

 private:
  std::vector<jlong> words_;
};

/// Describes the result to Java, which then owns it.
jlongArray hand_over(JNIEnv* env, tp_result* result);

/// Copies the buffer, and releases it.
jbyteArray hand_over(JNIEnv* env, void* buffer, size_t size);

}  // namespace tadpole::jni
