#include <oneapi/tbb/info.h>

#include <new>

#include "natives.h"

// NOLINTNEXTLINE(readability-identifier-naming): the JVM's name
extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  using namespace tadpole::jni;  // NOLINT(google-build-using-namespace)
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  jclass native = env->FindClass("tadpole/Native");
  if (native == nullptr) return JNI_ERR;
  try {
    // oneTBB looks for plug-ins beside itself, once. This makes it look now, before the loader deletes that
    // directory and anyone may make it again.
    tbb::info::numa_nodes();
    for (const Methods& methods : {runtime_methods(), tensor_methods(), op_methods(), graph_methods()}) {
      if (env->RegisterNatives(native, methods.data(), static_cast<jint>(methods.size())) != JNI_OK)
        return JNI_ERR;
    }
  } catch (const std::bad_alloc&) {
    return JNI_ERR;
  }
  return JNI_VERSION_10;
}
