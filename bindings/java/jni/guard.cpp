#include "guard.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace tadpole::jni {
namespace {

// The conformance suites check that every call fits in this.
constexpr uintptr_t kNeededStackBytes = 160 * 1024;
constexpr uintptr_t kJvmGuardPages = 4;

/// The lowest usable address of this thread's stack, or 0 if it is unknown.
uintptr_t find_stack_end() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uintptr_t>(lowest) + kJvmGuardPages * static_cast<uintptr_t>(getpagesize());
}

void throw_error(JNIEnv* env, jclass native, jint code, const char* message) {
  // As bytes, because a message may quote a file's, which need not be valid UTF-8.
  const auto length = static_cast<jsize>(std::strlen(message));
  jbyteArray bytes = env->NewByteArray(length);
  if (bytes == nullptr) return;
  env->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(message));
  jmethodID fail = env->GetStaticMethodID(native, "fail", "(I[B)V");
  if (fail != nullptr) env->CallStaticVoidMethod(native, fail, code, bytes);
}

}  // namespace

void require_stack(JNIEnv* env) {
  thread_local const uintptr_t stack_end = find_stack_end();
  if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack_end >= kNeededStackBytes) return;
  env->ThrowNew(created(env->FindClass("java/lang/StackOverflowError")),
                "a call of Tadpole needs 160 KB of free stack");
  throw PendingException{};
}

void throw_in_java(JNIEnv* env, jclass native) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    throw_error(env, native, tp_error_code(failure.error), tp_error_message(failure.error));
    tp_error_free(failure.error);
  } catch (const PendingException&) {
    return;
  } catch (const std::bad_alloc&) {
    throw_error(env, native, TP_ERROR_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    throw_error(env, native, TP_ERROR_INTERNAL, error.what());
  }
}

}  // namespace tadpole::jni
