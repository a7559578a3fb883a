// Times the C API from C++, in the JVM's process and on its tensors, for tadpole.bench.CApi.
#include <jni.h>

#include <chrono>
#include <vector>

#include "tadpole/tadpole.h"

namespace {

// A contiguous matrix: its address, DLPack type code, bits, rows and columns.
constexpr size_t kWordsPerTensor = 5;

std::vector<jlong> words_of(JNIEnv* env, jlongArray array) {
  std::vector<jlong> words(static_cast<size_t>(env->GetArrayLength(array)));
  env->GetLongArrayRegion(array, 0, static_cast<jsize>(words.size()), words.data());
  return words;
}

std::vector<DLTensor> tensors_of(std::vector<jlong>& words) {
  std::vector<DLTensor> tensors;
  for (size_t at = 0; at < words.size(); at += kWordsPerTensor) {
    const DLDataType type{static_cast<uint8_t>(words[at + 1]), static_cast<uint8_t>(words[at + 2]), 1};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    tensors.push_back({reinterpret_cast<void*>(words[at]), {kDLCPU, 0}, 2, type, &words[at + 3], nullptr, 0});
  }
  return tensors;
}

tp_error* run_once(const tp_op* op, const tp_call& call, const std::vector<DLTensor>& outputs) {
  if (!outputs.empty()) return tp_op_run_into(op, &call, outputs.data(), outputs.size());
  tp_result* result = nullptr;
  tp_error* error = tp_op_run(op, &call, &result);
  tp_result_free(result);
  return error;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the JVM's name
extern "C" JNIEXPORT jlong Java_tadpole_bench_CApi_time(JNIEnv* env, jclass /*owner*/, jstring name,
                                                        jlongArray input_array, jlongArray output_array,
                                                        jlongArray iarg_array, jint calls) {
  std::vector<jlong> input_words = words_of(env, input_array);
  std::vector<jlong> output_words = words_of(env, output_array);
  const std::vector<jlong> iargs = words_of(env, iarg_array);
  const std::vector<DLTensor> inputs = tensors_of(input_words);
  const std::vector<DLTensor> outputs = tensors_of(output_words);
  tp_call call{};
  call.struct_size = sizeof call;
  call.inputs = inputs.data();
  call.num_inputs = inputs.size();
  call.iargs = iargs.data();
  call.num_iargs = iargs.size();

  const char* text = env->GetStringUTFChars(name, nullptr);
  const tp_op* op = nullptr;
  tp_error* error = tp_op_find(text, &op);
  env->ReleaseStringUTFChars(name, text);

  const auto start = std::chrono::steady_clock::now();
  for (jint done = 0; done < calls && error == nullptr; ++done) error = run_once(op, call, outputs);
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
  if (error != nullptr)
    env->ThrowNew(env->FindClass("java/lang/IllegalStateException"), tp_error_message(error));
  tp_error_free(error);
  return elapsed.count();
}
