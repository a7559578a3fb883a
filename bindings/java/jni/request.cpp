#include "request.h"

#include <bit>
#include <utility>

namespace tadpole::jni {
namespace {

constexpr jlong kHasStrides = 1 << 24;
constexpr jlong kHoldsElement = 1 << 25;

}  // namespace

DLDataType type_of(jlong word) {
  return {static_cast<uint8_t>(word >> 8), static_cast<uint8_t>(word), 1};
}

DLDevice device_of(jlong word) {
  return {static_cast<DLDeviceType>(word >> 32), static_cast<int32_t>(word)};
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): first_block_ is raw memory
Request::Request(JNIEnv* env, jlongArray words, jint size)
    : next_(allocate<jlong>(static_cast<size_t>(size)).data()) {
  env->GetLongArrayRegion(words, 0, size, next_);
}

jlong* Request::skip(jlong count) {
  return std::exchange(next_, next_ + count);
}

double Request::real() {
  return std::bit_cast<double>(word());
}

DLDataType Request::type() {
  return type_of(word());
}

DLTensor Request::tensor() {
  jlong* head = skip(3);
  DLTensor tensor{};
  tensor.data = (head[1] & kHoldsElement) != 0 ? head : pointer_of<void>(head[0]);
  tensor.dtype = type_of(head[1]);
  tensor.ndim = static_cast<uint8_t>(head[1] >> 16);
  tensor.device = device_of(head[2]);
  tensor.shape = skip(tensor.ndim);
  if ((head[1] & kHasStrides) != 0) tensor.strides = skip(tensor.ndim);
  return tensor;
}

const char* Request::text() {
  const jlong bytes = word();
  return bytes < 0 ? nullptr : reinterpret_cast<const char*>(skip(bytes / 8 + 1));
}

tp_argument Request::argument() {
  tp_argument argument{};
  argument.name = text();
  argument.kind = static_cast<int32_t>(word());
  if (argument.kind == TP_ARGUMENT_INT) argument.iarg = word();
  if (argument.kind == TP_ARGUMENT_FLOAT) argument.targ = real();
  if (argument.kind == TP_ARGUMENT_BOOL) argument.barg = flag();
  if (argument.kind == TP_ARGUMENT_TYPE) argument.darg = type();
  if (argument.kind == TP_ARGUMENT_LIST) {
    const std::span<int64_t> items = list(&Request::word);
    argument.list = items.data();
    argument.list_length = items.size();
  }
  return argument;
}

tp_call Request::call() {
  tp_call call{};
  call.struct_size = sizeof call;
  const auto read = [&](auto item, auto& first, size_t& count) {
    const auto items = list(item);
    first = items.data();
    count = items.size();
  };
  read(&Request::tensor, call.inputs, call.num_inputs);
  read(&Request::word, call.iargs, call.num_iargs);
  read(&Request::real, call.targs, call.num_targs);
  read(&Request::flag, call.bargs, call.num_bargs);
  read(&Request::type, call.dargs, call.num_dargs);
  read(&Request::argument, call.arguments, call.num_arguments);
  add_named_inputs(call);
  return call;
}

void Request::add_named_inputs(tp_call& call) {
  const size_t count = call.num_inputs + static_cast<size_t>(word());
  if (count == call.num_inputs) return;
  const std::span<DLTensor> inputs = allocate<DLTensor>(count);
  const std::span<const char*> names = allocate<const char*>(count);
  for (size_t index = 0; index < count; ++index) {
    const bool is_named = index >= call.num_inputs;
    names[index] = is_named ? text() : nullptr;
    inputs[index] = is_named ? tensor() : call.inputs[index];
  }
  call.inputs = inputs.data();
  call.num_inputs = count;
  call.input_names = names.data();
}

}  // namespace tadpole::jni
