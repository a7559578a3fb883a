// What every native method runs inside: errors become Java exceptions, and none crosses into the JVM.
#pragma once

#include <jni.h>

#include "tadpole/tadpole.h"

namespace tadpole::jni {

/// A failed call of the C API.
struct Failure {
  tp_error* error;
};

/// A JNI function has failed, and its exception is pending.
struct PendingException {};

inline void check(tp_error* error) {
  if (error != nullptr) throw Failure{error};
}

template <typename Object>
Object created(Object object) {
  if (object == nullptr) throw PendingException{};
  return object;
}

/// Native code that overruns the stack ends the JVM, where Java code gets a StackOverflowError.
void require_stack(JNIEnv* env);

/// Throws the exception being handled in Java. `native` is class tadpole.Native.
void throw_in_java(JNIEnv* env, jclass native) noexcept;

template <typename Work>
auto guarded(JNIEnv* env, jclass native, Work work) noexcept -> decltype(work()) {
  try {
    require_stack(env);
    return work();
  } catch (...) {
    throw_in_java(env, native);
    return decltype(work())();
  }
}

}  // namespace tadpole::jni
