// Breaks a rule of JNI on purpose, to show that the tests would notice.
#include <jni.h>

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10);
  jclass system = env->FindClass("java/lang/System");
  jmethodID nano_time = env->GetStaticMethodID(system, "nanoTime", "()J");
  env->CallStaticLongMethod(system, nano_time);
  env->CallStaticLongMethod(system, nano_time);  // with no check for an exception from the first
  return JNI_VERSION_10;
}
