#include <bit>
#include <initializer_list>
#include <utility>

#include "guard.h"
#include "natives.h"
#include "reply.h"
#include "request.h"
#include "user_ops.h"

namespace tadpole::jni {
namespace {

jlong find_op(JNIEnv* env, jclass native, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    const char* name = request.text();
    const tp_op* op = nullptr;
    check(name != nullptr ? tp_op_find(name, &op)
                          : tp_op_find_hash(static_cast<uint64_t>(request.word()), &op));
    return handle_of(op);
  });
}

void load_ops(JNIEnv* env, jclass native, jlongArray words, jint size) {
  guarded(env, native, [&] { check(load_ops_into_this_copy(Request(env, words, size).text())); });
}

jlong op_at(JNIEnv* /*env*/, jclass /*native*/, jint index) {
  return handle_of(tp_op_at(static_cast<size_t>(index)));
}

jlong number_type(JNIEnv* env, jclass native, jlong kind, jlong beside) {
  return guarded(env, native, [&] {
    DLDataType type{};
    check(tp_number_type(static_cast<int32_t>(kind), type_of(beside), &type));
    return word_of(type);
  });
}

// The constants of the enums in tadpole.Declaration.
using Constants = std::initializer_list<std::pair<int32_t, const char*>>;
constexpr Constants kKinds{{TP_PARAM_INPUT, "INPUT"}, {TP_PARAM_OUTPUT, "OUTPUT"}, {TP_PARAM_IARG, "INT"},
                           {TP_PARAM_TARG, "FLOAT"},  {TP_PARAM_BARG, "BOOL"},     {TP_PARAM_DARG, "TYPE"}};
constexpr Constants kPresences{{TP_PARAM_REQUIRED, "REQUIRED"},
                               {TP_PARAM_DEFAULTED, "DEFAULTED"},
                               {TP_PARAM_OPTIONAL, "OPTIONAL"},
                               {TP_PARAM_LIST, "LIST"}};

void describe_parameter(Reply& reply, const tp_op* op, int32_t kind, size_t index) {
  tp_param param{};
  param.struct_size = sizeof param;
  check(tp_op_param(op, kind, index, &param));
  for (const char* text : {param.name, param.help, param.types}) reply.text(text);
  for (const auto& [presence, name] : kPresences) {
    if (presence == param.presence) reply.text(name);
  }
  reply.word(param.broadcasts);
  reply.word(param.default_iarg);
  reply.word(std::bit_cast<jlong>(param.default_targ));
  reply.word(param.default_barg);
  reply.type(param.default_darg);
  reply.text(param.choice_type);
  for (int64_t value = 0; kind == TP_PARAM_IARG && tp_op_choice(op, index, value) != nullptr; ++value)
    reply.text(tp_op_choice(op, index, value));
  reply.text(nullptr);
}

jlongArray describe_op(JNIEnv* env, jclass native, jlong handle) {
  return guarded(env, native, [&] {
    const auto* op = pointer_of<const tp_op>(handle);
    Reply reply;
    reply.text(tp_op_name(op));
    reply.text(tp_op_summary(op));
    for (const auto& [kind, name] : kKinds) {
      for (size_t index = 0; index < tp_op_param_count(op, kind); ++index) {
        reply.text(name);
        describe_parameter(reply, op, kind, index);
      }
    }
    reply.text(nullptr);
    return reply.finish(env);
  });
}

jlongArray run_op(JNIEnv* env, jclass native, jlong op, jlongArray words, jint size, jboolean keeps_layout) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    tp_call call = request.call();
    if (keeps_layout != JNI_FALSE) call.flags = TP_CALL_KEEP_LAYOUT;
    tp_result* result = nullptr;
    check(tp_op_run(pointer_of<const tp_op>(op), &call, &result));
    return hand_over(env, result);
  });
}

void run_op_into(JNIEnv* env, jclass native, jlong op, jlongArray words, jint size) {
  guarded(env, native, [&] {
    Request request(env, words, size);
    const tp_call call = request.call();
    const std::span<DLTensor> outputs = request.list(&Request::tensor);
    check(tp_op_run_into(pointer_of<const tp_op>(op), &call, outputs.data(), outputs.size()));
  });
}

}  // namespace

Methods op_methods() {
  return {method("findOp", "([JI)J", find_op),        method("numberType", "(JJ)J", number_type),
          method("loadOps", "([JI)V", load_ops),      method("opAt", "(I)J", op_at),
          method("describeOp", "(J)[J", describe_op), method("runOp", "(J[JIZ)[J", run_op),
          method("runOpInto", "(J[JI)V", run_op_into)};
}

}  // namespace tadpole::jni
