#include <cstring>

#include "guard.h"
#include "natives.h"
#include "reply.h"
#include "request.h"

namespace tadpole::jni {
namespace {

jlong address_of(JNIEnv* env, jclass /*native*/, jobject buffer) {
  return handle_of(env->GetDirectBufferAddress(buffer));
}

jobject buffer_at(JNIEnv* env, jclass /*native*/, jlong address, jint bytes) {
  return env->NewDirectByteBuffer(pointer_of<void>(address), bytes);
}

void free_result(JNIEnv* /*env*/, jclass /*native*/, jlong result) {
  tp_result_free(pointer_of<tp_result>(result));
}

jlongArray copy(JNIEnv* env, jclass native, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    const DLTensor from = request.tensor();
    tp_result* result = nullptr;
    check(tp_copy(&from, device_of(request.word()), nullptr, &result));
    return hand_over(env, result);
  });
}

void copy_into(JNIEnv* env, jclass native, jlongArray words, jint size) {
  guarded(env, native, [&] {
    Request request(env, words, size);
    const DLTensor from = request.tensor();
    const DLTensor to = request.tensor();
    check(tp_copy_into(&from, &to, nullptr));
  });
}

jlongArray load(JNIEnv* env, jclass native, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    const char* path = request.text();
    const char* name = request.text();
    tp_result* result = nullptr;
    check(name == nullptr ? tp_load_npy(path, &result) : tp_load_safetensors(path, name, &result));
    return hand_over(env, result);
  });
}

jlongArray load_npz(JNIEnv* env, jclass native, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    const char* path = request.text();
    tp_result* result = nullptr;
    check(tp_load_npz(path, request.text(), &result));
    return hand_over(env, result);
  });
}

void save(JNIEnv* env, jclass native, jlongArray words, jint size) {
  guarded(env, native, [&] {
    Request request(env, words, size);
    const char* path = request.text();
    const DLTensor tensor = request.tensor();
    check(tp_save_npy(path, &tensor));
  });
}

jbyteArray format(JNIEnv* env, jclass native, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    const DLTensor tensor = request.tensor();
    char* text = nullptr;
    check(tp_to_string(&tensor, &text));
    return hand_over(env, text, std::strlen(text));
  });
}

}  // namespace

Methods tensor_methods() {
  return {method("addressOf", "(Ljava/nio/Buffer;)J", address_of),
          method("bufferAt", "(JI)Ljava/nio/ByteBuffer;", buffer_at),
          method("freeResult", "(J)V", free_result),
          method("copy", "([JI)[J", copy),
          method("copyInto", "([JI)V", copy_into),
          method("load", "([JI)[J", load),
          method("loadNpz", "([JI)[J", load_npz),
          method("save", "([JI)V", save),
          method("format", "([JI)[B", format)};
}

}  // namespace tadpole::jni
