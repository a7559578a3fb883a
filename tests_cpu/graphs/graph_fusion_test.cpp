// A comparison fused into its consumer, at sizes that span blocks and threads.
#include <gtest/gtest.h>

#include "call_support.h"
#include "case_support.h"
#include "cpu_settings.h"
#include "random_graphs/sample.h"

namespace tadpole {
namespace {

using namespace random_graphs;

/// `consumer` takes "mask", which compares inputs a and b, and any of the inputs x and y.
struct Fused {
  std::string comparison;
  std::string consumer;
  std::vector<std::string> operands;
  Arguments arguments = {};

  Graph graph(const Arrays& inputs) const {
    GraphBuilder builder;
    for (size_t n = 0; n < inputs.size(); ++n) {
      const std::string name(1, "abxy"[n]);
      std::vector<Dimension> shape(inputs[n].shape().size());
      for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = name + std::to_string(axis);
      builder.input(name, inputs[n].dtype(), shape);
    }
    builder.node(comparison, {"a", "b"}, {"mask"}).node(consumer, operands, {"out"}, arguments);
    return builder.output("out").build();
  }

  Arrays one_by_one(const Arrays& inputs) const {
    const NDArray mask = find_op(comparison).run({inputs[0], inputs[1]})[0];
    Arrays taken;
    for (const std::string& name : operands)
      taken.push_back(name == "mask" ? mask : inputs[name == "x" ? 2 : 3]);
    return find_op(consumer).run(taken, arguments);
  }

  void expect_same_bits(const Arrays& inputs) const {
    std::vector<NodeProfile> profile;
    EXPECT_EQ(difference(graph(inputs).run(inputs, &profile), one_by_one(inputs)), "") << consumer;
    EXPECT_EQ(profile.size(), 1U) << "not fused";
  }
};

Shape random_shape(Random& random, int64_t elements) {
  const int64_t cols = random.pick({1, 3, 63, 64, 100, 257, 2048, 9001});
  const int64_t planes = random.pick({1, 1, 2, 7});
  return {planes, std::max<int64_t>(elements / cols / planes, 1) + random.below(2), cols};
}

/// It broadcasts to `shape`.
NDArray random_operand(Random& random, DataType type, Shape shape, bool may_broadcast) {
  for (int64_t& length : shape) length = may_broadcast && random.one_in(2) ? 1 : length;
  const NDArray array = random_values(random, type, shape);
  return random.one_in(2) ? array : in_random_layout(random, array);
}

void try_random_fusions(Random& random, int64_t elements) {
  const Shape shape = random_shape(random, elements);
  const char* comparison =
      random.pick({"greater", "greater_equal", "less", "less_equal", "equals", "not_equals"});
  Arrays inputs;
  for (int pair = 0; pair < 2; ++pair) {
    const DataType type = random_type(random);
    const DataType other = random.pick({type, type, DataType::kFloat32, DataType::kBool, DataType::kFloat16});
    const bool first_is_whole = random.one_in(2);
    inputs.push_back(random_operand(random, type, shape, !first_is_whole));
    inputs.push_back(random_operand(random, other, shape, first_is_whole || random.one_in(4)));
  }
  Fused{comparison, "where", {"mask", "x", "y"}}.expect_same_bits(inputs);
  Fused{comparison, "nonzero", {"mask"}, {{"size", random.pick<int64_t>({-1, -1, 5, elements})}, {"fill", 9}}}
      .expect_same_bits(inputs);

  Shape masked = find_op(comparison).infer({inputs[0], inputs[1]})[0].shape();
  const int64_t axis = random.below(2);
  if (axis == 1) masked = {2, masked[0], masked[1], masked[2]};
  inputs[2] = random_operand(random, random_type(random), masked, false);
  Fused{comparison, "boolean_mask", {"x", "mask"}, {{"axis", axis}}}.expect_same_bits(inputs);
}

class GraphFusion : public support::UnderEverySetting {};

TEST_F(GraphFusion, GivesTheSameBitsAsTheTwoOps) {
  uint64_t seed = 0;
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kThreaded)) {
    setting.apply();
    for (const int64_t elements : {1, 1, 500, 500, 5000, 9000, 9000, 9000, 20000, 20000, 150000}) {
      SCOPED_TRACE(++seed);
      Random random(seed);
      try_random_fusions(random, elements);
    }
  }
}

TEST_F(GraphFusion, StaysInsideInputsThatStartOrEndAtAGuardPage) {
  Random random(1);
  const std::array fusions{Fused{"less", "where", {"mask", "x", "y"}}, Fused{"less", "nonzero", {"mask"}},
                           Fused{"equals", "boolean_mask", {"x", "mask"}}};
  const std::vector<conformance::Setting> settings = support::settings_for(conformance::Scale::kSmall);
  for (int64_t length = 1; length < 20000; length += length < 130 ? 1 : length) {
    for (const conformance::Guard guard : {conformance::Guard::kBefore, conformance::Guard::kAfter}) {
      const std::array types{random_type(random), random_type(random)};
      Arrays inputs;
      while (inputs.size() < 4) {
        const bool is_scalar = inputs.size() % 2 == 1 && random.one_in(3);
        const NDArray values = random_values(random, types[inputs.size() / 2], {is_scalar ? 1 : length});
        const auto copy = support::guarded_copy(values.bytes(), values.size() * values.item_size(), guard);
        inputs.push_back(NDArray::wrap(copy.get(), values.dtype(), values.shape(), {}, {}, copy));
      }
      for (const Fused& fused : fusions) {
        const Graph graph = fused.graph(inputs);
        const Arrays expected = fused.one_by_one(inputs);
        for (const conformance::Setting& setting : settings) {
          setting.apply();
          EXPECT_EQ(difference(graph.run(inputs), expected), "") << setting.name << ", length " << length;
        }
      }
    }
  }
}

TEST_F(GraphFusion, ComparesUInt64WithASignedType) {
  Random random(1);
  const NDArray a = random_values(random, DataType::kInt32, {20000});
  const NDArray b = random_values(random, DataType::kUInt64, {20000});
  Fused{"less", "where", {"mask", "x", "y"}}.expect_same_bits({a, b, a, a});
  Fused{"less_equal", "nonzero", {"mask"}}.expect_same_bits({b, a});
}

TEST_F(GraphFusion, StreamsAResultLargerThanTheCache) {
  Random random(1);
  const NDArray x = random_values(random, DataType::kFloat64, {1501}).broadcast_to({1501, 1501}).copy();
  const NDArray limits = random_values(random, DataType::kFloat64, {1501, 1});
  Fused{"less", "where", {"mask", "x", "y"}}.expect_same_bits({x, limits, x, limits});
}

TEST_F(GraphFusion, MakesTheChecksOfBothOps) {
  const NDArray two = NDArray::from<float>({2}, {1, 2});
  const NDArray three = NDArray::from<float>({3}, {1, 2, 3});
  const auto refuses = [&](const Fused& fused, const Arrays& inputs, support::Fragments fragments) {
    return support::throws([&] { fused.graph(inputs).run(inputs); }, fragments);
  };
  const Fused where{"less", "where", {"mask", "x", "y"}};
  EXPECT_TRUE(refuses(where, {two, three, two, two}, {"less+where", "do not broadcast: x [2], y [3]"}));
  EXPECT_TRUE(refuses(where, {two, two, three, three}, {"less+where", "cond [2], x [3], y [3]"}));
  EXPECT_TRUE(refuses({"less", "nonzero", {"mask"}}, {two, three}, {"less+nonzero", "do not broadcast"}));
  EXPECT_TRUE(refuses({"less", "boolean_mask", {"x", "mask"}}, {two, two, three},
                      {"less+boolean_mask", "mask has shape [2]", "[3]"}));
  EXPECT_TRUE(refuses({"less", "where", {"mask", "x", "y"}, {{"bit_offset", 1}}}, {two, two, two, two},
                      {"packed is false"}));
}

TEST_F(GraphFusion, NeverTakesAComparisonForPackedBits) {
  // The shape is known only in a run, so the planner cannot refuse the graph first.
  const Graph graph = GraphBuilder()
                          .input("x", DataType::kFloat32, {"n"})
                          .input("one", DataType::kInt64, {1})
                          .node("slice", {"x", "one", "one"}, {"a"})
                          .node("less", {"a", "a"}, {"mask"})
                          .node("where", {"mask", "a", "a"}, {"out"}, {{"packed", true}})
                          .output("out")
                          .build();
  const Arrays inputs{NDArray::from<float>({2}, {1, 2}), NDArray::from<int64_t>({1}, {1})};
  EXPECT_TRUE(support::throws([&] { graph.run(inputs); }, {"cond has type bool", "packed bits"}));
}

}  // namespace
}  // namespace tadpole
