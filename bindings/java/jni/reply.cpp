#include "reply.h"

#include <cstring>
#include <limits>
#include <stdexcept>

#include "guard.h"

namespace tadpole::jni {

void Reply::text(const char* value) {
  if (value == nullptr) return word(-1);
  const size_t bytes = std::strlen(value);
  count(bytes);
  const size_t first = words_.size();
  words_.resize(first + bytes / 8 + 1);
  std::memcpy(&words_[first], value, bytes);
}

jlongArray Reply::finish(JNIEnv* env) const {
  const auto size = static_cast<jsize>(words_.size());
  jlongArray array = created(env->NewLongArray(size));
  env->SetLongArrayRegion(array, 0, size, words_.data());
  return array;
}

jlongArray hand_over(JNIEnv* env, tp_result* result) {
  std::unique_ptr<tp_result, void (*)(tp_result*)> owner(result, tp_result_free);
  Reply reply;
  reply.word(handle_of(result));
  reply.count(tp_result_count(result));
  for (size_t index = 0; index < tp_result_count(result); ++index) {
    const DLTensor& tensor = *tp_result_tensor(result, index);
    reply.word(handle_of(tensor.data));
    reply.type(tensor.dtype);
    reply.device(tensor.device);
    for (const int64_t* list : {tensor.shape, tensor.strides}) {
      reply.word(tensor.ndim);
      for (int32_t axis = 0; axis < tensor.ndim; ++axis) reply.word(list[axis]);
    }
  }
  jlongArray words = reply.finish(env);
  static_cast<void>(owner.release());
  return words;
}

jbyteArray hand_over(JNIEnv* env, void* buffer, size_t size) {
  const std::unique_ptr<void, void (*)(void*)> owner(buffer, tp_buffer_free);
  if (size > std::numeric_limits<jsize>::max()) {
    throw std::length_error("a Java array cannot hold over 2 GB; save to a file instead");
  }
  jbyteArray array = created(env->NewByteArray(static_cast<jsize>(size)));
  env->SetByteArrayRegion(array, 0, static_cast<jsize>(size), static_cast<const jbyte*>(buffer));
  return array;
}

}  // namespace tadpole::jni
