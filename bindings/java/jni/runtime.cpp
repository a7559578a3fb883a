#include "guard.h"
#include "natives.h"
#include "reply.h"
#include "request.h"

namespace tadpole::jni {
namespace {

jstring version(JNIEnv* env, jclass /*native*/) {
  return env->NewStringUTF(tp_version());
}

jstring simd_target(JNIEnv* env, jclass /*native*/) {
  return env->NewStringUTF(tp_simd_target());
}

jint thread_limit(JNIEnv* /*env*/, jclass /*native*/) {
  return tp_thread_limit();
}

void set_thread_limit(JNIEnv* env, jclass native, jint threads) {
  guarded(env, native, [&] { check(tp_set_thread_limit(threads)); });
}

jlong allocated_bytes(JNIEnv* /*env*/, jclass /*native*/) {
  return static_cast<jlong>(tp_allocated_bytes());
}

jlongArray devices(JNIEnv* env, jclass native) {
  return guarded(env, native, [&] {
    Reply reply;
    for (size_t index = 0; index < tp_device_count(); ++index) {
      DLDevice device{};
      check(tp_device_at(index, &device));
      reply.device(device);
    }
    return reply.finish(env);
  });
}

void synchronize(JNIEnv* env, jclass native, jlong device) {
  guarded(env, native, [&] { check(tp_synchronize(device_of(device), nullptr)); });
}

}  // namespace

Methods runtime_methods() {
  return {method("version", "()Ljava/lang/String;", version),
          method("simdTarget", "()Ljava/lang/String;", simd_target),
          method("threadLimit", "()I", thread_limit),
          method("setThreadLimit", "(I)V", set_thread_limit),
          method("allocatedBytes", "()J", allocated_bytes),
          method("devices", "()[J", devices),
          method("synchronize", "(J)V", synchronize)};
}

}  // namespace tadpole::jni
