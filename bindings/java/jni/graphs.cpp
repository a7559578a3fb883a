#include <cstring>

#include "guard.h"
#include "natives.h"
#include "reply.h"
#include "request.h"
#include "runtime/tally.h"
#include "tadpole/tadpole_graph.h"

namespace tadpole::jni {
namespace {

jlong load_graph(JNIEnv* env, jclass native, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    tp_graph* graph = nullptr;
    check(tp_graph_load(Request(env, words, size).text(), &graph));
    return handle_of(graph);
  });
}

jlong parse_graph(JNIEnv* env, jclass native, jbyteArray array, jboolean is_json) {
  return guarded(env, native, [&] {
    const jsize length = env->GetArrayLength(array);
    const auto size = static_cast<size_t>(length);
    std::vector<char> bytes(size + 1);
    env->GetByteArrayRegion(array, 0, length, reinterpret_cast<jbyte*>(bytes.data()));
    tp_graph* graph = nullptr;
    check(is_json != 0 ? tp_graph_from_json(bytes.data(), size, &graph)
                       : tp_graph_from_bytes(bytes.data(), size, &graph));
    return handle_of(graph);
  });
}

void free_graph(JNIEnv* /*env*/, jclass /*native*/, jlong graph) {
  tp_graph_free(pointer_of<tp_graph>(graph));
}

void save_graph(JNIEnv* env, jclass native, jlong graph, jlongArray words, jint size) {
  guarded(env, native,
          [&] { check(tp_graph_save(pointer_of<tp_graph>(graph), Request(env, words, size).text())); });
}

jbyteArray graph_bytes(JNIEnv* env, jclass native, jlong graph) {
  return guarded(env, native, [&] {
    void* bytes = nullptr;
    size_t size = 0;
    check(tp_graph_to_bytes(pointer_of<tp_graph>(graph), &bytes, &size));
    return hand_over(env, bytes, size);
  });
}

jbyteArray describe_graph(JNIEnv* env, jclass native, jlong graph, jboolean as_dot) {
  return guarded(env, native, [&] {
    char* text = nullptr;
    check(tp_graph_describe(pointer_of<tp_graph>(graph), as_dot != 0 ? TP_DESCRIBE_DOT : TP_DESCRIBE_TEXT,
                            &text));
    return hand_over(env, text, std::strlen(text));
  });
}

jlongArray graph_signature(JNIEnv* env, jclass native, jlong handle) {
  return guarded(env, native, [&] {
    const auto* graph = pointer_of<tp_graph>(handle);
    Reply reply;
    reply.count(tp_graph_input_count(graph));
    for (size_t index = 0; index < tp_graph_input_count(graph); ++index) {
      tp_graph_input input{};
      input.struct_size = sizeof input;
      check(tp_graph_input_at(graph, index, &input));
      reply.text(input.name);
      reply.type(input.dtype);
      reply.word(input.ndim);
      for (int32_t axis = 0; axis < input.ndim; ++axis) {
        reply.word(input.shape[axis]);
        reply.text(input.symbols[axis]);
      }
    }
    reply.count(tp_graph_output_count(graph));
    for (size_t index = 0; index < tp_graph_output_count(graph); ++index)
      reply.text(tp_graph_output_name(graph, index));
    return reply.finish(env);
  });
}

jlongArray run_graph(JNIEnv* env, jclass native, jlong graph, jlongArray words, jint size) {
  return guarded(env, native, [&] {
    Request request(env, words, size);
    const tp_call call = request.call();
    tp_result* result = nullptr;
    check(tp_graph_run(pointer_of<tp_graph>(graph), &call, &result));
    return hand_over(env, result);
  });
}

struct Builder {
  std::unique_ptr<tp_graph_builder, void (*)(tp_graph_builder*)> handle{nullptr, tp_graph_builder_free};
  Tally tally{Tallied::kOtherHostBytes, 0};
};

jlong create_builder(JNIEnv* env, jclass native) {
  return guarded(env, native, [&] {
    auto builder = std::make_unique<Builder>();
    tp_graph_builder* handle = nullptr;
    check(tp_graph_builder_create(&handle));
    builder->handle.reset(handle);
    return handle_of(builder.release());
  });
}

void free_builder(JNIEnv* /*env*/, jclass /*native*/, jlong builder) {
  delete pointer_of<Builder>(builder);
}

tp_error* add_input(tp_graph_builder* builder, Request& request) {
  const char* name = request.text();
  const DLDataType type = request.type();
  const std::span<int64_t> shape = request.list(&Request::word);
  const std::span<const char*> symbols = request.list(&Request::text);
  const tp_graph_input input{sizeof input, name,          type, static_cast<int32_t>(shape.size()),
                             shape.data(), symbols.data()};
  return tp_graph_add_input(builder, &input);
}

tp_error* add_constant(tp_graph_builder* builder, Request& request) {
  const char* name = request.text();
  const DLTensor value = request.tensor();
  return tp_graph_add_constant(builder, name, &value);
}

tp_error* add_node(tp_graph_builder* builder, Request& request) {
  const char* op = request.text();
  const std::span<const char*> inputs = request.list(&Request::text);
  const std::span<const char*> input_names = request.list(&Request::text);
  const std::span<const char*> outputs = request.list(&Request::text);
  const std::span<tp_argument> arguments = request.list(&Request::argument);
  const tp_graph_node node{sizeof node,       op,
                           inputs.data(),     inputs.size(),
                           outputs.data(),    outputs.size(),
                           arguments.data(),  arguments.size(),
                           input_names.data()};
  return tp_graph_add_node(builder, &node);
}

tp_error* add_output(tp_graph_builder* builder, Request& request) {
  return tp_graph_add_output(builder, request.text());
}

template <tp_error* (*Add)(tp_graph_builder*, Request&)>
void extend(JNIEnv* env, jclass native, jlong builder, jlongArray words, jint size) {
  guarded(env, native, [&] {
    Request request(env, words, size);
    Builder& extended = *pointer_of<Builder>(builder);
    check(Add(extended.handle.get(), request));
    // The builder keeps a record, with a copy of the request's names and numbers.
    constexpr size_t kRecordBytes = 256;
    extended.tally.add(kRecordBytes + static_cast<size_t>(size) * sizeof(jlong));
  });
}

jlong build_graph(JNIEnv* env, jclass native, jlong builder) {
  return guarded(env, native, [&] {
    tp_graph* graph = nullptr;
    check(tp_graph_build(pointer_of<Builder>(builder)->handle.get(), &graph));
    return handle_of(graph);
  });
}

}  // namespace

Methods graph_methods() {
  return {method("loadGraph", "([JI)J", load_graph),
          method("parseGraph", "([BZ)J", parse_graph),
          method("freeGraph", "(J)V", free_graph),
          method("saveGraph", "(J[JI)V", save_graph),
          method("graphBytes", "(J)[B", graph_bytes),
          method("describeGraph", "(JZ)[B", describe_graph),
          method("graphSignature", "(J)[J", graph_signature),
          method("runGraph", "(J[JI)[J", run_graph),
          method("createBuilder", "()J", create_builder),
          method("freeBuilder", "(J)V", free_builder),
          method("addInput", "(J[JI)V", extend<add_input>),
          method("addConstant", "(J[JI)V", extend<add_constant>),
          method("addNode", "(J[JI)V", extend<add_node>),
          method("addOutput", "(J[JI)V", extend<add_output>),
          method("buildGraph", "(J)J", build_graph)};
}

}  // namespace tadpole::jni
