// Each allocation of a call fails in turn. The call must say so or do without, leave its outputs alone, and
// leak nothing.
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <set>

#include "call_support.h"
#include "case_support.h"
#include "file_support.h"
#include "heap_meter.h"
#include "process_support.h"
#include "random_graphs/random_graph.h"
#include "tadpole/io.h"
#include "tadpole/tadpole_graph.h"

namespace tadpole {
namespace {

struct Trial {
  std::function<tp_error*()> call;  ///< Allocates only through the library.

  /// After any outcome but a lack of memory. Frees the error, and whatever the call gave.
  std::function<void(tp_error*)> check;

  std::function<void()> check_untouched = [] {};
  std::function<void()> prepare = [] {};
};

int first_free_descriptor() {
  const int descriptor = dup(STDERR_FILENO);
  close(descriptor);
  return descriptor;
}

struct Attempt {
  bool was_short = false;
  bool kept_memory = false;
};

Attempt attempt(const Trial& trial, int64_t spared, bool lasts) {
  trial.prepare();
  const size_t bytes = tp_allocated_bytes();
  const int64_t blocks = heap::blocks_held_by_this_thread();
  heap::start_shortage(spared, lasts);
  tp_error* error = trial.call();
  const bool was_short = heap::end_shortage();
  if (!was_short || tp_error_code(error) != TP_ERROR_OUT_OF_MEMORY) {
    trial.check(error);
    return {was_short};
  }
  tp_error_free(error);
  const bool kept_memory = heap::blocks_held_by_this_thread() > blocks || tp_allocated_bytes() > bytes;
  trial.check_untouched();
  return {true, kept_memory};
}

/// Returns how many allocations the call makes.
int64_t fail_each_allocation(const Trial& trial) {
  const int descriptor = first_free_descriptor();
  for (int64_t spared = 0; !testing::Test::HasFailure(); ++spared) {
    for (const bool lasts : {false, true}) {
      SCOPED_TRACE(testing::Message()
                   << "allocation " << spared << (lasts ? " and all later fail" : " fails"));
      Attempt last = attempt(trial, spared, lasts);
      // What a first use keeps is no leak: a leak happens every time.
      for (int again = 0; again < 4 && last.kept_memory; ++again) last = attempt(trial, spared, lasts);
      EXPECT_FALSE(last.kept_memory);
      if (last.was_short) continue;
      EXPECT_EQ(first_free_descriptor(), descriptor);
      return spared;
    }
  }
  return 0;
}

void expect_success(tp_error* error) {
  EXPECT_TRUE(support::succeeds(error));
}

/// One conformance case through each way to call an op.
class StarvedCase : conformance::PlacedCase {
 public:
  using PlacedCase::PlacedCase;

  void run(decltype(&tp_op_run) function) {
    const tp_call made = call();
    tp_result* result = nullptr;
    const auto check = [&](tp_error* error) {
      conformance::check_status(error, test_.op, test_.error);
      for (size_t i = 0; function == tp_op_run && i < tp_result_count(result); ++i)
        check_dense(backend_, tp_result_tensor(result, i)->data, test_.outputs[i], output_name(i),
                    conformance::Tolerance(test_));
      tp_result_free(result);
    };
    EXPECT_GT(fail_each_allocation({[&] { return function(op_, &made, &result); }, check,
                                    [&] { EXPECT_EQ(result, nullptr); }}),
              0);
  }

  void run_into(conformance::Order order) {
    conformance::Outputs outputs = place_outputs(order);
    run_into(inputs_, outputs);
    check_inputs_untouched();
  }

  /// The last output starts where an input does, so one of them must be copied.
  void run_over_an_input() {
    if (test_.inputs.empty() || test_.outputs.empty()) return;
    const auto index = static_cast<size_t>(random_.below(std::ssize(test_.inputs)));
    const conformance::Input& input = test_.inputs[index];
    const conformance::Tensor& output = test_.outputs.back();
    conformance::Outputs outputs = place_outputs(conformance::Order::kC);
    conformance::Arena& shared = outputs.arenas.back() = conformance::Arena(
        backend_,
        {{&input.values, input.layout}, {&output, {conformance::c_order_strides(output.shape())}, true}});
    std::vector<DLTensor> inputs = inputs_;
    inputs[index] = shared.tensor(0);
    outputs.tensors.back() = shared.tensor(1);
    run_into(inputs, outputs);
  }

 private:
  void run_into(const std::vector<DLTensor>& inputs, conformance::Outputs& outputs) {
    const tp_call made = call_with(inputs);
    fail_each_allocation(
        {[&] { return tp_op_run_into(op_, &made, outputs.tensors.data(), outputs.tensors.size()); },
         [&](tp_error* error) {
           conformance::check_status(error, test_.op, test_.error);
           check_and_reset(outputs);
         },
         [&] {
           for (conformance::Arena& arena : outputs.arenas) arena.check_untouched("an output");
         }});
  }
};

DLTensor tensor_of(const NDArray& array) {
  DLDataType type{kDLFloat, static_cast<uint8_t>(8 * array.item_size()), 1};
  if (is_signed_integer(array.dtype())) type.code = kDLInt;
  if (is_unsigned_integer(array.dtype())) type.code = kDLUInt;
  if (array.dtype() == DataType::kBFloat16) type.code = kDLBfloat;
  if (array.dtype() == DataType::kBool) type.code = TP_DL_BOOL;
  return support::cpu_tensor(array.bytes(), type,
                             {const_cast<int64_t*>(array.shape().data()), array.shape().size()},
                             const_cast<int64_t*>(array.strides().data()));
}

/// Frees the result.
void expect_result(tp_error* error, tp_result* result, const std::vector<NDArray>& expected) {
  expect_success(error);
  ASSERT_EQ(tp_result_count(result), expected.size());
  for (size_t n = 0; n < expected.size(); ++n) {
    const DLTensor& tensor = *tp_result_tensor(result, n);
    const Shape shape(std::span<const int64_t>(tensor.shape, tensor.ndim));
    EXPECT_EQ(
        random_graphs::difference({NDArray::wrap(tensor.data, expected[n].dtype(), shape)}, {expected[n]}),
        "");
  }
  tp_result_free(result);
}

class OutOfMemory : public Files {
 protected:
  void SetUp() override {
    if (!heap::is_metered()) GTEST_SKIP() << "malloc cannot be replaced in this build";
    Files::SetUp();
    set_thread_limit(2);
  }

  void TearDown() override {
    set_thread_limit(0);
    Files::TearDown();
    EXPECT_EQ(heap::statics_locked_by_library(), 0) << "a fork can leave those locked; use runtime/lazy.h";
  }

  /// For a function that gives one thing through a pointer, and null if it fails.
  template <typename Made, typename Call, typename Check>
  static void starve(const Call& call, const Check& check_and_free) {
    Made* made = nullptr;
    const auto check = [&](tp_error* error) {
      ASSERT_TRUE(support::succeeds(error));
      check_and_free(made);
    };
    EXPECT_GT(fail_each_allocation({[&] { return call(&made); }, check, [&] { EXPECT_EQ(made, nullptr); }}),
              0);
  }

  template <typename Call>
  static void starve_result(const Call& call, const std::vector<NDArray>& expected) {
    starve<tp_result>(call, [&](tp_result* result) { expect_result(nullptr, result, expected); });
  }

  template <typename Call>
  static void starve_text(const Call& call, const std::string& expected) {
    starve<char>(call, [&](char* text) {
      EXPECT_EQ(text, expected);
      tp_buffer_free(text);
    });
  }

  template <typename Call>
  static void starve_graph(const Call& call, const Graph& expected) {
    starve<tp_graph>(call, [&](tp_graph* graph) {
      char* text = nullptr;
      expect_success(tp_graph_describe(graph, TP_DESCRIBE_TEXT, &text));
      EXPECT_EQ(text, expected.describe());
      tp_buffer_free(text);
      tp_graph_free(graph);
    });
  }

  /// `save` writes the file "saved", which must hold either what it held or `expected`.
  void starve_save(const std::function<tp_error*()>& save, const std::string& expected) const {
    put("saved", "old");
    const std::set<std::string> before = names();
    const auto expect_file = [&](const std::string& content) {
      EXPECT_EQ(get("saved"), content);
      EXPECT_EQ(names(), before);
    };
    const auto check = [&](tp_error* error) {
      expect_success(error);
      expect_file(expected);
      put("saved", "old");
    };
    EXPECT_GT(fail_each_allocation({save, check, [&] { expect_file("old"); }}), 0);
  }

  static void starve_cases(conformance::Scale scale, int64_t each, std::set<std::string>& ops) {
    const auto backend = conformance::make_cpu_backend();
    conformance::Random random(1);
    for (const conformance::Case& test : support::some_cases(scale, each)) {
      SCOPED_TRACE(to_string(test));
      StarvedCase starved(test, *backend, random);
      starved.run_into(conformance::random_output_order(random));
      starved.run(tp_op_run);
      if (scale != conformance::Scale::kSmall) continue;
      starved.run_over_an_input();
      if (!test.error) starved.run(tp_op_infer);
      ops.insert(find_op(test.op).name());
    }
  }

  const NDArray matrix_ = NDArray::from<float>({2, 3}, {3, 1, 4, 1, 5, 9});
};

TEST_F(OutOfMemory, InEveryOp) {
  std::set<std::string> ops;
  starve_cases(conformance::Scale::kSmall, 16, ops);
  for (const Op& op : all_ops()) EXPECT_TRUE(ops.contains(op.name())) << op.name() << " has no cases";
}

TEST_F(OutOfMemory, InOpsOnThreads) {
  std::set<std::string> ops;
  starve_cases(conformance::Scale::kThreaded, 1, ops);
}

TEST_F(OutOfMemory, InRandomGraphs) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const random_graphs::RandomGraph test = random_graphs::make_random_graph(seed);
    const std::vector<std::byte> bytes = test.graph.to_bytes();
    const auto load = [&](tp_graph** graph) {
      return tp_graph_from_bytes(bytes.data(), bytes.size(), graph);
    };
    if (seed < 1) starve_graph(load, test.graph);

    tp_graph* graph = nullptr;
    ASSERT_TRUE(support::succeeds(load(&graph)));
    std::array<std::vector<DLTensor>, 2> inputs;
    for (const NDArray& input : test.samples[0].inputs) inputs[0].push_back(tensor_of(input));
    for (const NDArray& input : test.samples[4].inputs) inputs[1].push_back(tensor_of(input));
    const std::array calls{support::call_of(inputs[0]), support::call_of(inputs[1])};
    starve_result([&](tp_result** result) { return tp_graph_run(graph, calls.data(), result); },
                  test.samples[0].expected);

    // Now with the buffers that a run of other lengths has left.
    tp_result* result = nullptr;
    fail_each_allocation(
        {.call = [&] { return tp_graph_run(graph, &calls[1], &result); },
         .check = [&](tp_error* error) { expect_result(error, result, test.samples[4].expected); },
         .prepare =
             [&] {
               tp_error* error = tp_graph_run(graph, calls.data(), &result);
               expect_result(error, result, test.samples[0].expected);
             }});
    tp_graph_free(graph);
  }
}

constexpr std::string_view kFusedGraph = R"({
  "inputs": {"x": {"type": "float32", "shape": ["a number of rows", 3]}},
  "constants": {"two": {"type": "float32", "value": 2}},
  "nodes": [{"op": "add", "inputs": ["two", "two"], "outputs": ["four"]},
            {"op": "less", "inputs": ["x", "four"], "outputs": ["small"]},
            {"op": "where", "inputs": ["small", "two", "x"], "outputs": ["y"]}],
  "outputs": ["y"]})";

TEST_F(OutOfMemory, InAGraphsFilesAndText) {
  const Graph expected = Graph::from_json(kFusedGraph);
  const std::string json = put("graph.json", std::string(kFusedGraph));
  const std::string file = path("graph.tpg");
  expected.save(file);
  starve_graph(
      [](tp_graph** graph) { return tp_graph_from_json(kFusedGraph.data(), kFusedGraph.size(), graph); },
      expected);
  starve_graph([&](tp_graph** graph) { return tp_graph_load(json.c_str(), graph); }, expected);
  starve_graph([&](tp_graph** graph) { return tp_graph_load(file.c_str(), graph); }, expected);

  tp_graph* graph = nullptr;
  ASSERT_TRUE(support::succeeds(tp_graph_load(file.c_str(), &graph)));
  starve_text([&](char** text) { return tp_graph_describe(graph, TP_DESCRIBE_TEXT, text); },
              expected.describe());
  starve_text([&](char** text) { return tp_graph_describe(graph, TP_DESCRIBE_DOT, text); },
              expected.to_dot());
  const std::string saved = path("saved");
  starve_save([&] { return tp_graph_save(graph, saved.c_str()); }, get("graph.tpg"));
  size_t size = 0;
  starve<void>([&](void** bytes) { return tp_graph_to_bytes(graph, bytes, &size); },
               [&](void* bytes) {
                 EXPECT_EQ(std::string(static_cast<char*>(bytes), size), get("graph.tpg"));
                 tp_buffer_free(bytes);
               });
  tp_graph_free(graph);
}

TEST_F(OutOfMemory, InABuilder) {
  starve<tp_graph_builder>(tp_graph_builder_create, tp_graph_builder_free);
  const std::array<int64_t, 2> lengths{-1, 3};
  const std::array<const char*, 2> symbols{"a number of rows", nullptr};
  const tp_graph_input x{sizeof(tp_graph_input), "x", support::kFloat32, 2, lengths.data(), symbols.data()};
  const DLTensor constant = tensor_of(matrix_);
  const std::array inputs{"x", "the constant matrix"};
  const char* output = "the product of the two";
  tp_argument argument{};
  argument.name = "transpose_b";
  argument.iarg = 1;
  const tp_graph_node node{
      sizeof(tp_graph_node), "matmul", inputs.data(), 2, &output, 1, &argument, 1, nullptr};
  const Graph expected = GraphBuilder()
                             .input("x", DataType::kFloat32, {symbols[0], 3})
                             .constant(inputs[1], matrix_)
                             .node("matmul", {"x", inputs[1]}, {output}, {{argument.name, 1}})
                             .output(output)
                             .build();

  // A failed addition that left something behind would make a duplicate when it is tried again.
  tp_graph_builder* builder = nullptr;
  ASSERT_TRUE(support::succeeds(tp_graph_builder_create(&builder)));
  const std::vector<std::function<tp_error*()>> additions{
      [&] { return tp_graph_add_input(builder, &x); },
      [&] { return tp_graph_add_constant(builder, inputs[1], &constant); },
      [&] { return tp_graph_add_node(builder, &node); },
      [&] { return tp_graph_add_output(builder, output); }};
  for (const auto& add : additions) fail_each_allocation({add, expect_success});
  starve_graph([&](tp_graph** graph) { return tp_graph_build(builder, graph); }, expected);
  tp_graph_builder_free(builder);
}

TEST_F(OutOfMemory, InAnArraysFilesTextAndCopies) {
  const NDArray columns = matrix_.permute({1, 0});
  const DLTensor tensor = tensor_of(columns);
  const std::string npy = path("x.npy");
  save_npy(npy, columns);
  const std::string saved = path("saved");
  starve_save([&] { return tp_save_npy(saved.c_str(), &tensor); }, get("x.npy"));
  starve_result([&](tp_result** result) { return tp_load_npy(npy.c_str(), result); }, {columns});

  const std::string header = R"({"a":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}})";
  const std::string length = static_cast<char>(header.size()) + std::string(7, '\0');
  const std::string safetensors = put("x.safetensors", length + header + content_of(matrix_));
  starve_result([&](tp_result** result) { return tp_load_safetensors(safetensors.c_str(), "a", result); },
                {matrix_});

  starve_text([&](char** text) { return tp_to_string(&tensor, text); }, to_string(columns));
  starve_result([&](tp_result** result) { return tp_copy(&tensor, tensor.device, nullptr, result); },
                {columns});
  tp_argument k{};
  k.name = "k";
  k.iarg = 1;
  tp_call call = support::call_of({&tensor, 1});
  call.arguments = &k;
  call.num_arguments = 1;
  const tp_op* top_k = support::op_named("top_k");
  starve_result([&](tp_result** result) { return tp_op_run(top_k, &call, result); },
                find_op("top_k").run({columns}, {{"k", 1}}));
}

/// They have no way to report a failure.
TEST_F(OutOfMemory, TheDescribingFunctionsNeedNone) {
  const auto describe_all = [] {
    size_t facts = tp_device_count() + std::strlen(tp_version()) + std::strlen(tp_simd_target());
    facts += static_cast<size_t>(tp_thread_limit());
    for (size_t index = 0; index < tp_op_count(); ++index) {
      const tp_op* op = nullptr;
      facts += tp_op_find(tp_op_name(tp_op_at(index)), &op) == nullptr;
      facts += tp_op_find_hash(tp_op_hash(op), &op) == nullptr;
      for (size_t synonym = 0; tp_op_synonym(op, synonym) != nullptr;) facts += ++synonym;
      for (int32_t kind = TP_PARAM_INPUT; kind <= TP_PARAM_DARG; ++kind) {
        tp_param param{};
        param.struct_size = sizeof(param);
        for (size_t n = 0; n < tp_op_param_count(op, kind); ++n)
          facts += tp_op_param(op, kind, n, &param) == nullptr;
      }
    }
    return facts;
  };
  set_thread_limit(0);
  heap::start_shortage(0, true);
  const size_t starved = describe_all();
  EXPECT_FALSE(heap::end_shortage());
  EXPECT_EQ(starved, describe_all());
}

/// Each allocation of the library's very first use fails in a process of its own, which must then work.
void starve_first_use(const char* name, int64_t side, float expected) {
  const auto first_use = [=](int64_t spared, bool lasts) {
    std::vector<float> ones(side * side, 1);
    std::array shape{side, side};
    const DLTensor x = support::cpu_tensor(ones.data(), support::kFloat32, shape);
    const std::array inputs{x, x};
    const tp_call call = support::call_of(inputs);
    const tp_op* op = support::op_named(name);
    tp_result* result = nullptr;
    const Trial trial{[&] { return tp_op_run(op, &call, &result); },
                      [&](tp_error* error) {
                        expect_result(error, result, {NDArray::scalar(expected).broadcast_to({side, side})});
                      }};
    const bool was_short = attempt(trial, spared, lasts).was_short;
    EXPECT_FALSE(attempt(trial, INT64_MAX, false).was_short);
    return was_short;
  };
  for (int64_t spared = 0; support::ask_a_new_process([&] { return first_use(spared, true); }); ++spared) {
    SCOPED_TRACE(spared);
    support::ask_a_new_process([&] { return first_use(spared, false); });
  }
}

TEST(OutOfMemoryAtFirstUse, OfTheWorkers) {
  if (!heap::is_metered()) GTEST_SKIP() << "malloc cannot be replaced in this build";
  starve_first_use("add", 300, 2);
}

TEST(OutOfMemoryAtFirstUse, OfAProduct) {
  if (!heap::is_metered()) GTEST_SKIP() << "malloc cannot be replaced in this build";
  starve_first_use("matmul", 20, 20);
}

}  // namespace
}  // namespace tadpole
