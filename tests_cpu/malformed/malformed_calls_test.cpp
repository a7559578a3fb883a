// Spoils the conformance cases at random, and gives them to every function of the C API that takes such
// things. A spoiled call never lies about how long a buffer is, since no library could tell.
#include <gtest/gtest.h>

#include <array>
#include <set>

#include "case_support.h"
#include "conformance/declarations.h"
#include "file_support.h"
#include "malformed/malformed_call.h"
#include "tadpole/tadpole_graph.h"

namespace conformance {
namespace {

/// Frees the error. True if there was none.
bool is_accepted(tp_error* error, const char* function) {
  const int32_t code = tp_error_code(error);
  const std::string message = tp_error_message(error);
  tp_error_free(error);
  if (code == TP_ERROR_INTERNAL || (code == TP_OK) != message.empty())
    throw Mismatch(function + (" gave code " + std::to_string(code)) + ": " + message);
  return code == TP_OK;
}

/// False if a result would be too large for a test, but not too large to allocate.
bool is_affordable(const MalformedCall& spoiled) {
  tp_result* shapes = nullptr;
  is_accepted(tp_op_infer(spoiled.op, &spoiled.call, &shapes), "tp_op_infer");
  bool affordable = true;
  for (size_t n = 0; n < tp_result_count(shapes); ++n) {
    const DLTensor& shape = *tp_result_tensor(shapes, n);
    const int64_t size = element_count({shape.shape, shape.shape + shape.ndim});
    affordable &= size < (1 << 18) || size > (int64_t{1} << 58);
  }
  tp_result_free(shapes);
  return affordable;
}

void try_as_op(MalformedCall& spoiled) {
  const auto judge = [&](tp_error* error, const char* function, bool must_fail) {
    if (is_accepted(error, function) && must_fail) throw Mismatch(function + std::string(" accepted it"));
    return error == nullptr;
  };
  tp_result* result = nullptr;
  const bool ran = judge(tp_op_run(spoiled.op, &spoiled.call, &result), "tp_op_run", spoiled.has_bad_call);
  if (ran != (result != nullptr)) throw Mismatch("tp_op_run gave both a result and an error, or neither");
  tp_result_free(result);

  if (!judge(tp_op_run_into(spoiled.op, &spoiled.call, spoiled.output_list, spoiled.output_count),
             "tp_op_run_into", spoiled.has_bad_call || spoiled.has_bad_outputs)) {
    spoiled.check_outputs_untouched();
  }
  const auto allocate = [](void* context, size_t index, DLTensor* output) -> int32_t {
    const std::vector<DLTensor>& outputs = *static_cast<std::vector<DLTensor>*>(context);
    if (index < outputs.size()) *output = outputs[index];
    return index < outputs.size() ? 0 : 1;
  };
  judge(tp_op_run_with_allocator(spoiled.op, &spoiled.call, allocate, &spoiled.outputs),
        "tp_op_run_with_allocator", spoiled.has_bad_call);
}

/// A graph of that one node, with each operand as an input or a constant.
void try_as_graph(MalformedCall& spoiled, const NodeNames& names, Random& random) {
  tp_graph_builder* builder = nullptr;
  is_accepted(tp_graph_builder_create(&builder), "tp_graph_builder_create");
  const std::array<const char*, 32> symbols{"n"};
  std::vector<DLTensor> given;
  bool built = true;
  for (size_t n = 0; n < spoiled.inputs.size(); ++n) {
    const DLTensor& tensor = spoiled.inputs[n];
    if (random.one_in(3)) {
      built &=
          is_accepted(tp_graph_add_constant(builder, names.operand(n), &tensor), "tp_graph_add_constant");
      continue;
    }
    const tp_graph_input input{sizeof(input), names.operand(n), tensor.dtype,
                               tensor.ndim,   tensor.shape,     random.one_in(4) ? symbols.data() : nullptr};
    built &= is_accepted(tp_graph_add_input(builder, &input), "tp_graph_add_input");
    given.push_back(tensor);
  }
  const tp_graph_node node{sizeof(node),           tp_op_name(spoiled.op),     names.inputs.data(),
                           names.inputs.size(),    names.outputs.data(),       names.outputs.size(),
                           spoiled.call.arguments, spoiled.call.num_arguments, nullptr};
  built &= is_accepted(tp_graph_add_node(builder, &node), "tp_graph_add_node");
  is_accepted(tp_graph_add_output(builder, names.outputs[0]), "tp_graph_add_output");
  tp_graph* graph = nullptr;
  if (built) is_accepted(tp_graph_build(builder, &graph), "tp_graph_build");
  tp_graph_builder_free(builder);

  tp_call call{};
  call.struct_size = sizeof(call);
  call.inputs = given.data();
  call.num_inputs = given.size();
  tp_result* result = nullptr;
  const bool ran = is_accepted(tp_graph_run(graph, &call, &result), "tp_graph_run");
  tp_result_free(result);
  tp_graph_free(graph);
  if (ran && spoiled.has_bad_operands) throw Mismatch("a graph accepted it");
}

void try_as_tensor(const DLTensor& tensor, bool is_bad, const DLTensor& other) {
  tp_result* result = nullptr;
  char* text = nullptr;
  is_accepted(tp_to_string(&tensor, &text), "tp_to_string");  // it also describes what has no data here
  tp_buffer_free(text);
  bool accepted = is_accepted(tp_copy(&tensor, {kDLCPU, 0}, nullptr, &result), "tp_copy");
  tp_result_free(result);
  accepted |= is_accepted(tp_save_npy("/dev/null", &tensor), "tp_save_npy");
  accepted |= is_accepted(tp_copy_into(&tensor, &other, nullptr), "tp_copy_into");
  if (accepted && is_bad) throw Mismatch("a copy or a file was made of it");
}

/// Adds the op to `reached` if it was given a call that it had to refuse.
void try_spoiled(const Case& test, Backend& backend, Random& random, std::set<const tp_op*>& reached) {
  MalformedCall spoiled(test, backend, random);
  try {
    if (!is_affordable(spoiled)) return;
    try_as_op(spoiled);
    if (spoiled.has_bad_call) reached.insert(spoiled.op);
    if (spoiled.is_by_name()) try_as_graph(spoiled, NodeNames(test), random);
    if (spoiled.spoiled_input != nullptr && !spoiled.outputs.empty())
      try_as_tensor(*spoiled.spoiled_input, spoiled.has_bad_input, spoiled.outputs[0]);
  } catch (const Mismatch& mismatch) {
    throw Mismatch("with " + spoiled.description + ": " + mismatch.what());
  }
}

TEST(MalformedCalls, OfEveryOpAreRefusedOrHarmless) {
  const auto backend = make_cpu_backend();
  std::set<const tp_op*> reached;
  for (const Suite& suite : all_suites()) {
    if (suite.scale != Scale::kSmall) continue;
    const auto trial = [&](const Case& test, Random& random) {
      alarm(120);  // a hang ends the test
      for (int round = 0; round < 4 && !test.error; ++round) try_spoiled(test, *backend, random, reached);
      alarm(0);
    };
    for (const std::string& failure : try_cases(suite, *backend, suite.case_count / 50, trial))
      ADD_FAILURE() << failure;
  }
  EXPECT_EQ(ops_missing_from(reached), std::vector<std::string>{});
}

/// Gives a function's arguments, a few of them spoiled.
class Spoiler {
 public:
  explicit Spoiler(Random& random) : random_(random) {}

  template <typename T>
  T* operator()(T* pointer) {
    return spoils() ? nullptr : pointer;
  }

  size_t index() { return spoils() ? random_.pick<size_t>({1000, INT64_MAX, size_t{1} << 32, SIZE_MAX}) : 0; }
  int32_t kind() { return spoils() ? random_.pick({-1, 6, INT32_MIN, INT32_MAX}) : 0; }

  template <typename Struct>
  Struct* sized(Struct& made) {
    made.struct_size = spoils() ? static_cast<size_t>(random_.below(40)) : sizeof(Struct);
    return (*this)(&made);
  }

  DLDevice device() { return spoils() ? absent_device(random_) : DLDevice{kDLCPU, 0}; }

  /// A prefix that is too short to be valid, or all of it. It ends at a guard page.
  std::string_view cut(std::string_view whole) {
    const size_t size = spoils() ? static_cast<size_t>(random_.below(std::ssize(whole) - 1)) : whole.size();
    copy_ = support::guarded_copy(whole.data(), size, Guard::kAfter);
    return {reinterpret_cast<const char*>(copy_.get()), size};
  }

  bool has_spoiled() const { return has_spoiled_; }

 private:
  bool spoils() { return random_.one_in(4) && (has_spoiled_ = true); }

  Random& random_;
  bool has_spoiled_ = false;
  std::shared_ptr<uint8_t> copy_;
};

/// What the functions below take and give.
struct Handles {
  Handles() { tp_graph_builder_create(&builder); }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    tp_result_free(result);
    tp_graph_free(graph);
    tp_graph_builder_free(builder);
    tp_graph_builder_free(new_builder);
    tp_deferred_free(deferred);
    tp_buffer_free(text);
    tp_buffer_free(bytes);
  }

  tp_result* result = nullptr;
  tp_graph* graph = nullptr;
  tp_graph_builder* builder = nullptr;
  tp_graph_builder* new_builder = nullptr;
  tp_deferred* deferred = nullptr;
  char* text = nullptr;
  void* bytes = nullptr;
  size_t size = 0;
  const tp_op* op = nullptr;
  DLDevice device{};
  tp_param param{};
  tp_graph_input input{0, "x", {kDLFloat, 32, 1}, 0, nullptr, nullptr};
};

using MalformedArguments = tadpole::Files;

TEST_F(MalformedArguments, OfEveryOtherFunctionAreRefused) {
  constexpr std::string_view kJson = R"({"inputs": {"x": {"type": "float32", "shape": []}}, "outputs": ["y"],
                                         "nodes": [{"op": "identity", "inputs": ["x"], "outputs": ["y"]}]})";
  float value = 1;
  const DLTensor x{&value, {kDLCPU, 0}, 0, {kDLFloat, 32, 1}, nullptr, nullptr, 0};
  const std::string header = R"({"x":{"dtype":"U8","shape":[],"data_offsets":[0,1]}})";
  const std::string safetensors =
      put("x.st", static_cast<char>(header.size()) + std::string(7, '\0') + header + "x");
  const std::string npy = path("x.npy");
  const std::string tpg = path("x.tpg");
  Handles good;
  ASSERT_EQ(tp_op_find("identity", &good.op), nullptr);
  ASSERT_EQ(tp_save_npy(npy.c_str(), &x), nullptr);
  ASSERT_EQ(tp_graph_from_json(kJson.data(), kJson.size(), &good.graph), nullptr);
  ASSERT_EQ(tp_graph_save(good.graph, tpg.c_str()), nullptr);
  ASSERT_EQ(
      tp_graph_add_input(good.builder, &(good.input = {sizeof(tp_graph_input), "x", x.dtype, 0, {}, {}})),
      nullptr);
  ASSERT_EQ(tp_graph_add_output(good.builder, "x"), nullptr);
  ASSERT_EQ(tp_deferred_create(x.device, &good.deferred), nullptr);
  const std::string file = get("x.tpg");
  const tp_allocator allocator = [](void* context, size_t /*index*/, DLTensor* output) {
    output->data = context;
    return 0;
  };

  constexpr int kFunctions = 29;
  for (int seed = 0; seed < 40 * kFunctions; ++seed) {
    Random random(seed);
    Spoiler s(random);
    Handles h;
    tp_call call{};
    call.num_inputs = 1;
    const auto spoiled_call = [&] {
      call.inputs = s(&x);
      return s.sized(call);
    };
    const auto call_function = [&]() -> tp_error* {
      switch (seed % kFunctions) {
        case 0:
          return tp_set_thread_limit(s.kind() != 0 ? random.pick({-1, INT32_MIN}) : 0);
        case 1:
          return tp_device_at(s.index(), s(&h.device));
        case 2:
          return tp_op_find(s("where"), s(&h.op));
        case 3:
          return tp_op_find_hash(tp_op_hash(good.op) + s.index(), s(&h.op));
        case 4:
          return tp_op_param(s(good.op), s.kind(), s.index(), s.sized(h.param));
        case 5:
          return tp_op_run(s(good.op), spoiled_call(), s(&h.result));
        case 6:
          return tp_op_infer(s(good.op), spoiled_call(), s(&h.result));
        case 7:
          return tp_op_run_into(s(good.op), spoiled_call(), s(&x), 1 + s.index());
        case 8:
          return tp_op_run_with_allocator(s(good.op), spoiled_call(), s(allocator), s(&value));
        case 9:
          return tp_load_npy(s(npy.c_str()), s(&h.result));
        case 10:
          return tp_load_safetensors(s(safetensors.c_str()), s("x"), s(&h.result));
        case 11:
          return tp_save_npy(s("/dev/null"), s(&x));
        case 12:
          return tp_to_string(s(&x), s(&h.text));
        case 13:
          return tp_copy(s(&x), s.device(), nullptr, s(&h.result));
        case 14:
          return tp_copy_into(s(&x), s(&x), nullptr);
        case 15:
          return tp_synchronize(s.device(), nullptr);
        case 16:
          return tp_deferred_create(s.device(), s(&h.deferred));
        case 17:
          return tp_deferred_check(s(good.deferred), nullptr);
        case 18:
          return tp_graph_load(s(tpg.c_str()), s(&h.graph));
        case 19: {
          const std::string_view bytes = s.cut(file);
          return tp_graph_from_bytes(s(bytes.data()), bytes.size(), s(&h.graph));
        }
        case 20: {
          const std::string_view text = s.cut(kJson);
          return tp_graph_from_json(s(text.data()), text.size(), s(&h.graph));
        }
        case 21:
          return tp_graph_save(s(good.graph), s("/dev/null"));
        case 22:
          return tp_graph_to_bytes(s(good.graph), s(&h.bytes), s(&h.size));
        case 23:
          return tp_graph_input_at(s(good.graph), s.index(), s.sized(h.input));
        case 24:
          return tp_graph_describe(s(good.graph), s.kind(), s(&h.text));
        case 25:
          return tp_graph_run(s(good.graph), spoiled_call(), s(&h.result));
        case 26:
          return tp_graph_builder_create(s(&h.new_builder));
        case 27:
          return tp_graph_build(s(good.builder), s(&h.graph));
        default: {
          const std::array names{s("x"), s("y")};
          tp_graph_node node{0, s("identity"), s(names.data()), 1, s(&names[1]), 1, nullptr, 0, nullptr};
          h.input.name = s("x");
          tp_error* error = tp_graph_add_input(s(h.builder), s.sized(h.input));
          if (error == nullptr) error = tp_graph_add_constant(s(h.builder), s("c"), s(&x));
          if (error == nullptr) error = tp_graph_add_node(s(h.builder), s.sized(node));
          return error != nullptr ? error : tp_graph_add_output(s(h.builder), s("y"));
        }
      }
    };
    const bool accepted = is_accepted(call_function(), "a function");
    EXPECT_NE(accepted, s.has_spoiled()) << "function " << seed % kFunctions << ", seed " << seed;
  }
}

TEST(MalformedQueries, GiveNothing) {
  const tp_op* op = tp_op_at(0);
  for (const size_t index : {size_t{1000}, size_t{1} << 32, SIZE_MAX}) {
    EXPECT_EQ(tp_op_at(index), nullptr);
    EXPECT_EQ(tp_op_synonym(op, index), nullptr);
    EXPECT_EQ(tp_op_synonym(nullptr, index), nullptr);
    EXPECT_EQ(tp_result_tensor(nullptr, index), nullptr);
    EXPECT_EQ(tp_graph_output_name(nullptr, index), nullptr);
  }
  for (const int32_t kind : {-1, 6, INT32_MIN, INT32_MAX}) EXPECT_EQ(tp_op_param_count(op, kind), 0U);
  EXPECT_EQ(tp_op_param_count(nullptr, 0) + tp_op_hash(nullptr) + tp_graph_input_count(nullptr), 0U);
  EXPECT_EQ(std::string(tp_op_name(nullptr)) + tp_op_summary(nullptr), "");
}

}  // namespace
}  // namespace conformance
