// The sampling ops give the CPU's bits, and refuse bad values in its words before they write.
#include <cmath>

#include "call_support.h"
#include "conformance/random.h"
#include "gpu.h"

namespace gpu {
namespace {

using namespace tadpole;
using support::throws;

class Sampling : public Test {
 protected:
  using Arrays = std::vector<NDArray>;

  static Arrays uploaded(Arrays arrays) {
    for (NDArray& array : arrays) array = array.to(kDevice);
    return arrays;
  }

  static std::string bytes_of(const NDArray& array) {
    const NDArray packed = array.to(Device{}).copy();
    return {reinterpret_cast<const char*>(packed.bytes()),
            static_cast<size_t>(packed.size() * packed.item_size())};
  }

  static void expect_same_bits(const char* op, const Arrays& inputs) {
    const Arrays expected = find_op(op).run(inputs);
    const Arrays actual = find_op(op).run(uploaded(inputs));
    for (size_t n = 0; n < expected.size(); ++n)
      EXPECT_TRUE(bytes_of(actual[n]) == bytes_of(expected[n])) << op << ", output " << n;
  }

  template <typename Make>
  static NDArray generated(const Shape& shape, const Make& make) {
    NDArray array = NDArray::empty(dtype_of<decltype(make())>(), shape);
    std::generate_n(array.data<decltype(make())>(), array.size(), make);
    return array;
  }
};

TEST_F(Sampling, MixedSettingsGiveTheBitsOfTheCpu) {
  constexpr int64_t kRows = 8;
  conformance::Random random(15);
  const auto fraction = [&] { return static_cast<double>(random.bits() >> 11) * 0x1p-53; };
  const auto each_row = [&]<typename T>(std::initializer_list<T> choices) {
    return generated({kRows}, [&] { return random.pick(choices); });
  };
  for (const DataType type :
       {DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32, DataType::kFloat64}) {
    for (const int64_t length : {1, 33, 2048, 2049, 5003}) {
      SCOPED_TRACE(to_string(type) + " rows of " + std::to_string(length));
      // Half of the logits are whole numbers, so that cuts fall among ties, and both zeros occur.
      const auto logit = [&] {
        const double value = 8 * fraction() - 6;
        return random.one_in(2) ? std::trunc(value) : value;
      };
      const NDArray logits = cast(generated({kRows, length}, logit), type);
      Arrays inputs{logits,
                    each_row({0.0, 1e-30, 0.05, 0.7, 1.0, 3.0, 1e30}),
                    each_row({0, 0, 1, 7, 300, 2040}),
                    each_row({1.0F, 1e-4F, 0.3F, 0.9F, 0.9999F}),
                    each_row({0.0, 0.0, 0.02, 1.0}),
                    generated({kRows, length}, [&] { return !random.one_in(4); })};
      expect_same_bits("filter_logits", inputs);
      inputs.insert(inputs.begin() + 1, generated({kRows}, fraction));
      expect_same_bits("sample", inputs);
      expect_same_bits("penalize",
                       {logits, generated({kRows, 70}, [&] { return random.between(-2, length - 1); }),
                        each_row({0.5, 1.0, 1.3}), each_row({0.0F, 0.1F}), each_row({0, -2})});
    }
  }
}

TEST_F(Sampling, ABadValueWritesNothingInAnyMode) {
  const NDArray logits = NDArray::from<float>({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto pair = [](float first, float second) { return NDArray::from<float>({2}, {first, second}); };
  const NDArray history = NDArray::from<int32_t>({2, 2}, {0, -1, 3, 9});
  const NDArray no_logits = NDArray::from<float>({2, 3}, {7, 7, 7, 7, 7, 7});
  const Arrays no_tokens{list_of({7, 7}), pair(7, 7)};
  struct BadCall {
    const char* op;
    Arrays inputs;
    Arrays outputs;
    const char* cause;
  };
  const BadCall calls[] = {
      {"sample", {logits, pair(0, 1), pair(-1, 1)}, no_tokens, "uniform is 1 in row 1"},
      {"sample", {logits, pair(0, 0), pair(1, INFINITY)}, no_tokens, "temperature is inf in row 1"},
      {"filter_logits", {logits, pair(1, 1), list_of({2}), pair(0, 2)}, {no_logits}, "top_p is 0 in row 0"},
      {"filter_logits",
       {logits, pair(1, 1), list_of({2}), pair(1, 1), list_of({0, 2})},
       {no_logits},
       "min_p is 2"},
      {"penalize", {logits, history, pair(2, 0)}, {no_logits}, "repetition is 0 in row 1"},
      {"penalize", {logits, history, pair(2, 2)}, {no_logits}, " is 3; expected an id below 3"},
  };
  for (const BadCall& call : calls) {
    SCOPED_TRACE(call.cause);
    Error expected(ErrorCode::kInternal, "the CPU accepted the call");
    try {
      find_op(call.op).run(call.inputs);
    } catch (const Error& error) {
      expected = error;
    }
    const auto is_refused = [&](const auto& step) {
      return throws(step, {call.cause, expected.what()}, expected.code());
    };
    const Arrays inputs = uploaded(call.inputs);
    const Arrays outputs = uploaded(call.outputs);
    const auto run = [&] { find_op(call.op).run_into(inputs, outputs); };
    EXPECT_TRUE(is_refused(run));

    const Stream stream;
    DeferredErrors errors(kDevice);
    const StreamScope scope(stream.get(), &errors);
    run();
    EXPECT_TRUE(is_refused([&] { errors.check(); }));
    const Graph graph(stream.get(), run);
    graph.launch();
    EXPECT_TRUE(is_refused([&] { errors.check(); }));
    for (size_t n = 0; n < outputs.size(); ++n) EXPECT_EQ(bytes_of(outputs[n]), bytes_of(call.outputs[n]));
  }
}

TEST_F(Sampling, ACapturedStepGoesOnAfterABadSetting) {
  const Stream stream;
  DeferredErrors errors(kDevice);
  const StreamScope scope(stream.get(), &errors);
  const NDArray logits = NDArray::from<float>({3}, {4, 3, 1}).to(kDevice);
  const Arrays given = uploaded({list_of({0, 0, -1}), list_of({0}), NDArray::scalar(0.5F)});
  const NDArray repetition = given[1].copy();
  const Arrays drawn = uploaded({NDArray::scalar<int64_t>(7), NDArray::scalar(7.0F)});
  const Graph graph(stream.get(), [&] {
    find_op("penalize").run_into({logits, given[0], repetition}, {logits});
    find_op("sample").run_into({logits, given[2], given[1]}, drawn);
  });

  graph.launch();
  EXPECT_TRUE(throws([&] { errors.check(); }, {"penalize: repetition is 0"}, ErrorCode::kInvalidArgument));
  EXPECT_EQ(drawn[0].to_vector<int64_t>(), Integers{0});

  find_op("identity").run_into({list_of({2}).to(kDevice)}, {repetition});
  graph.launch();
  EXPECT_NO_THROW(errors.check());
  EXPECT_EQ(logits.to_vector<float>(), (std::vector<float>{2, 3, 1}));
  EXPECT_EQ(drawn[0].to_vector<int64_t>(), Integers{1});
}

}  // namespace
}  // namespace gpu
