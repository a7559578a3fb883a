#include <bit>

#include "guard.h"
#include "natives.h"
#include "reply.h"
#include "request.h"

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

jlong op_at(JNIEnv* /*env*/, jclass /*native*/, jint index) {
  return handle_of(tp_op_at(static_cast<size_t>(index)));
}

void describe_parameter(Reply& reply, const tp_op* op, int32_t kind, size_t index) {
  tp_param param{};
  param.struct_size = sizeof param;
  check(tp_op_param(op, kind, index, &param));
  for (const char* text : {param.name, param.help, param.types}) reply.text(text);
  reply.word(param.presence);
  reply.word(param.broadcasts);
  reply.word(param.default_iarg);
  reply.word(std::bit_cast<jlong>(param.default_targ));
  reply.word(param.default_barg);
  reply.type(param.default_darg);
}

jlongArray describe_op(JNIEnv* env, jclass native, jlong handle) {
  return guarded(env, native, [&] {
    const auto* op = pointer_of<const tp_op>(handle);
    Reply reply;
    reply.text(tp_op_name(op));
    reply.text(tp_op_summary(op));
    for (int32_t kind = TP_PARAM_INPUT; kind <= TP_PARAM_DARG; ++kind) {
      reply.count(tp_op_param_count(op, kind));
      for (size_t index = 0; index < tp_op_param_count(op, kind); ++index)
        describe_parameter(reply, op, kind, index);
    }
    return reply.finish(env);
  });
}

jlongArray run_op(JNIEnv* env, jclass native, jlong op, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    const tp_call call = request.call();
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
  return {method("findOp", "([JI)J", find_op), method("opAt", "(I)J", op_at),
          method("describeOp", "(J)[J", describe_op), method("runOp", "(J[JI)[J", run_op),
          method("runOpInto", "(J[JI)V", run_op_into)};
}

}  // namespace tadpole::jni
