#include <malloc.h>

#include <string>

#include "guard.h"
#include "natives.h"
#include "reply.h"
#include "request.h"
#include "runtime/tally.h"
#include "tadpole/error.h"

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

jlong host_bytes(JNIEnv* /*env*/, jclass /*native*/) {
  return static_cast<jlong>(tp_allocated_bytes() + tallied(Tallied::kOtherHostBytes));
}

template <Tallied Kind>
jlong total(JNIEnv* /*env*/, jclass /*native*/) {
  return static_cast<jlong>(tallied(Kind));
}

/// Each of malloc's arenas would otherwise keep the most that its threads ever forgot.
void trim_heap(JNIEnv* /*env*/, jclass /*native*/) {
  tp_release_cached_memory();
  malloc_trim(0);
}

jlongArray printable(JNIEnv* env, jclass native, jbyteArray array) {
  return guarded(env, native, [&] {
    const jsize length = env->GetArrayLength(array);
    std::string text(static_cast<size_t>(length), '\0');
    env->GetByteArrayRegion(array, 0, length, reinterpret_cast<jbyte*>(text.data()));
    Reply reply;
    reply.text(detail::printable(text).c_str());
    return reply.finish(env);
  });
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
          method("hostBytes", "()J", host_bytes),
          method("deviceBytes", "()J", total<Tallied::kDeviceBytes>),
          method("mappedBytes", "()J", total<Tallied::kMappedBytes>),
          method("mappings", "()J", total<Tallied::kMappings>),
          method("trimHeap", "()V", trim_heap),
          method("printable", "([B)[J", printable),
          method("devices", "()[J", devices),
          method("synchronize", "(J)V", synchronize)};
}

}  // namespace tadpole::jni
