// Groups of element-wise ops, at sizes that span tiles and threads.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "call_support.h"
#include "case_support.h"
#include "cpu_settings.h"
#include "random_graphs/sample.h"

namespace tadpole {
namespace {

using namespace random_graphs;

using testing::ElementsAre;

struct Link {
  std::string output;
  std::string op;
  std::vector<std::string> inputs;
  Arguments arguments = {};
};

/// Its inputs are a, b, x and y, and its output is the last link's.
struct Chain {
  std::vector<Link> links;

  static std::string input_name(size_t n) { return {"abxy"[n]}; }

  /// Each axis has a symbol of its own, so the planner knows no type after two inputs meet.
  Graph graph(const Arrays& inputs) const {
    GraphBuilder builder;
    for (size_t n = 0; n < inputs.size(); ++n) {
      std::vector<Dimension> shape(inputs[n].shape().size());
      for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = input_name(n) + std::to_string(axis);
      builder.input(input_name(n), inputs[n].dtype(), shape);
    }
    for (const Link& link : links) builder.node(link.op, link.inputs, {link.output}, link.arguments);
    return builder.output(links.back().output).build();
  }

  Arrays one_by_one(const Arrays& inputs) const {
    std::map<std::string, NDArray> values;
    for (size_t n = 0; n < inputs.size(); ++n) values[input_name(n)] = inputs[n];
    for (const Link& link : links) {
      Arrays taken;
      for (const std::string& name : link.inputs) taken.push_back(values.at(name));
      values[link.output] = find_op(link.op).run(taken, link.arguments)[0];
    }
    return {values.at(links.back().output)};
  }

  /// Returns the ops of each group that ran.
  std::vector<std::string> expect_same_bits(const Arrays& inputs) const {
    std::vector<NodeProfile> profile;
    EXPECT_EQ(difference(graph(inputs).run(inputs, &profile), one_by_one(inputs)), "") << links.back().op;
    std::vector<std::string> groups;
    for (const NodeProfile& group : profile) groups.push_back(group.op);
    return groups;
  }
};

/// `consumer` takes "mask", which compares a and b.
Chain compared(const std::string& comparison, const std::string& consumer,
               const std::vector<std::string>& operands, const Arguments& arguments = {}) {
  return {{{"mask", comparison, {"a", "b"}}, {"out", consumer, operands, arguments}}};
}

/// It uses values twice, changes their width, and ends in a float64 "out".
Chain diamond() {
  return {{{"sum", "add", {"a", "b"}},
           {"wide", "cast", {"sum"}, {{"dtype", DataType::kFloat64}}},
           {"root", "sqrt", {"wide"}},
           {"square", "multiply", {"root", "wide"}},
           {"low", "less", {"x", "y"}},
           {"moved", "subtract", {"square", "a"}},
           {"out", "where", {"low", "moved", "sum"}}}};
}

Shape random_shape(Random& random, int64_t elements) {
  const int64_t cols = random.pick({1, 3, 63, 64, 100, 257, 600, 2048, 9001});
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
  compared(comparison, "where", {"mask", "x", "y"}).expect_same_bits(inputs);
  compared(comparison, "nonzero", {"mask"},
           {{"size", random.pick<int64_t>({-1, -1, 5, elements})}, {"fill", 9}})
      .expect_same_bits(inputs);
  diamond().expect_same_bits(inputs);
  Chain{{{"product", "multiply", {"a", "b"}}, {"out", "nonzero", {"product"}}}}.expect_same_bits(inputs);

  Shape masked = find_op(comparison).infer({inputs[0], inputs[1]})[0].shape();
  const int64_t axis = random.below(2);
  if (axis == 1) masked = {2, masked[0], masked[1], masked[2]};
  inputs[2] = random_operand(random, random_type(random), masked, false);
  compared(comparison, "boolean_mask", {"x", "mask"}, {{"axis", axis}}).expect_same_bits(inputs);
}

class GraphFusion : public support::UnderEverySetting {};

TEST_F(GraphFusion, GivesTheSameBitsAsOpByOp) {
  uint64_t seed = 0;
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kThreaded)) {
    setting.apply();
    for (const int64_t elements : {1, 5000, 9000, 20000, 20000, 20000, 150000}) {
      SCOPED_TRACE(++seed);
      Random random(seed);
      try_random_fusions(random, elements);
    }
  }
}

TEST_F(GraphFusion, StaysInsideInputsThatStartOrEndAtAGuardPage) {
  Random random(1);
  const std::array fusions{compared("less", "where", {"mask", "x", "y"}),
                           compared("less", "nonzero", {"mask"}),
                           compared("equals", "boolean_mask", {"x", "mask"})};
  const std::vector<conformance::Setting> settings = support::settings_for(conformance::Scale::kSmall);
  for (const int64_t length : {1, 63, 16384, 16385, 16447, 20001}) {
    for (const conformance::Guard guard : {conformance::Guard::kBefore, conformance::Guard::kAfter}) {
      const std::array types{random_type(random), random_type(random)};
      Arrays inputs;
      while (inputs.size() < 4) {
        const bool is_scalar = inputs.size() % 2 == 1 && random.one_in(3);
        const NDArray values = random_values(random, types[inputs.size() / 2], {is_scalar ? 1 : length});
        const auto copy = support::guarded_copy(values.bytes(), values.size() * values.item_size(), guard);
        inputs.push_back(NDArray::wrap(copy.get(), values.dtype(), values.shape(), {}, {}, copy));
      }
      for (const Chain& fused : fusions) {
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

TEST_F(GraphFusion, CutsTilesFromManySmallPlanes) {
  Random random(1);
  const auto draw = [&](const Shape& shape) { return random_values(random, DataType::kFloat32, shape); };
  diamond().expect_same_bits(
      {draw({700, 3, 5, 4}), draw({3, 1, 4}), draw({700, 1, 5, 1}), draw({4, 5}).permute({1, 0})});
}

TEST_F(GraphFusion, KeepsTheSameOfTwoNaNs) {
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    for (const DataType type :
         {DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32, DataType::kFloat64}) {
      const auto filled = [&](double value, const Shape& shape) {
        return find_op("cast").run({NDArray::scalar(value).broadcast_to(shape)}, {{"dtype", type}})[0];
      };
      for (const char* op : {"add", "multiply", "divide", "remainder", "maximum"}) {
        for (const Shape& shape : {Shape{101}, Shape{101, 1}}) {
          SCOPED_TRACE(detail::join_text(setting.name, " ", op, " ", type, " ", shape));
          Chain{{{"nan", op, {"a", "b"}}, {"out", "negative", {"nan"}}}}.expect_same_bits(
              {filled(NAN, {101, 101}), filled(-NAN, shape)});
        }
      }
    }
  }
}

TEST_F(GraphFusion, ComparesUInt64WithASignedType) {
  Random random(1);
  const NDArray a = random_values(random, DataType::kInt32, {20000});
  const NDArray b = random_values(random, DataType::kUInt64, {20000});
  compared("less", "where", {"mask", "x", "y"}).expect_same_bits({a, b, a, a});
  compared("less_equal", "nonzero", {"mask"}).expect_same_bits({b, a});
}

TEST_F(GraphFusion, StreamsAResultLargerThanTheCache) {
  Random random(1);
  const NDArray x = random_values(random, DataType::kFloat64, {1501}).broadcast_to({1501, 1501}).copy();
  const NDArray limits = random_values(random, DataType::kFloat64, {1501, 1});
  compared("less", "where", {"mask", "x", "y"}).expect_same_bits({x, limits, x, limits});
}

TEST_F(GraphFusion, GroupsTheNodesWhoseValuesNoOtherNeeds) {
  Random random(1);
  const NDArray a = random_values(random, DataType::kFloat32, {20000});
  EXPECT_THAT(diamond().expect_same_bits({a, a, a, a}),
              ElementsAre("less+add+cast+sqrt+multiply+subtract+where"));
  const Chain shared{{{"sum", "add", {"a", "a"}},
                      {"twice", "add", {"sum", "sum"}},
                      {"mask", "less", {"twice", "a"}},
                      {"out", "boolean_mask", {"sum", "mask"}}}};
  EXPECT_THAT(shared.expect_same_bits({a}), ElementsAre("add", "add+less+boolean_mask"));

  Chain long_chain{{{"0", "add", {"a", "a"}}}};
  while (long_chain.links.size() < 40) {
    long_chain.links.push_back(
        {std::to_string(long_chain.links.size()), "subtract", {"a", long_chain.links.back().output}});
  }
  EXPECT_EQ(long_chain.expect_same_bits({a}).size(), 3U);
}

TEST_F(GraphFusion, ComputesABroadcastValueWhole) {
  Random random(1);
  const NDArray table = random_values(random, DataType::kFloat32, {300, 100});
  const NDArray row = random_values(random, DataType::kFloat32, {100});
  const Chain chain{{{"square", "multiply", {"b", "b"}},
                     {"cube", "multiply", {"square", "b"}},
                     {"sum", "add", {"a", "cube"}},
                     {"out", "multiply", {"sum", "a"}}}};
  // Only a run tells that the row is the smaller here, but the planner knows that a scalar is.
  EXPECT_EQ(chain.expect_same_bits({table, row}).size(), 1U);
  EXPECT_THAT(chain.expect_same_bits({table, NDArray::scalar(3.0F)}),
              ElementsAre("multiply+multiply", "add+multiply"));
}

TEST_F(GraphFusion, FollowsLayoutsAndValuesFromRunToRun) {
  Random random(1);
  const auto draw = [&](const Shape& shape) { return random_values(random, DataType::kFloat32, shape); };
  Chain to_view = diamond();
  to_view.links.push_back({"turned", "permute", {"out"}});
  Chain to_mask = diamond();
  to_mask.links.push_back({"places", "nonzero", {"out"}, {{"size", 30000}}});
  for (const Chain& chain : {to_view, to_mask}) {
    const Graph graph = chain.graph(Arrays(4, draw({1, 1})));
    for (const int64_t rows : {2, 2, 30, 30, 2, 30, 40, 0, 40}) {
      const NDArray a = random.one_in(4) ? draw({1000, rows}).permute({1, 0}) : draw({rows, 1000});
      const Arrays inputs{a, draw({rows, 1}), draw({1, 1000}), draw({1, 1})};
      EXPECT_EQ(difference(graph.run(inputs), chain.one_by_one(inputs)), "") << rows;
    }
  }
}

TEST_F(GraphFusion, NamesTheNodeWhoseCheckFails) {
  for (const int64_t length : {2, 20000}) {
    const NDArray fits = NDArray::scalar(1.0F).broadcast_to({length});
    const NDArray three = NDArray::from<float>({3}, {1, 2, 3});
    const auto refuses = [&](const Chain& chain, const Arrays& inputs, support::Fragments fragments) {
      return support::throws([&] { chain.graph(inputs).run(inputs); }, fragments);
    };
    const Chain where = compared("less", "where", {"mask", "x", "y"});
    EXPECT_TRUE(
        refuses(where, {fits, three, fits, fits}, {"node 'mask': less: the shapes do not broadcast"}));
    EXPECT_TRUE(refuses(where, {fits, fits, three, three}, {"node 'out': where", "x [3], y [3]"}));
    EXPECT_TRUE(refuses(compared("less", "boolean_mask", {"x", "mask"}), {fits, fits, three},
                        {"node 'out': boolean_mask: mask has shape", "[3]"}));
    EXPECT_TRUE(refuses(compared("less", "where", {"mask", "x", "y"}, {{"bit_offset", 1}}),
                        {fits, fits, fits, fits}, {"node 'out'", "packed is false"}));
    const Chain bools{
        {{"mask", "less", {"a", "b"}}, {"bad", "subtract", {"mask", "mask"}}, {"out", "nonzero", {"bad"}}}};
    EXPECT_TRUE(refuses(bools, {fits, fits}, {"node 'bad': subtract: x and y are both bool"}));
  }
}

TEST_F(GraphFusion, ReportsAZeroDivisorAsOpByOpDoes) {
  Random random(1);
  const NDArray a = random_integers(random, DataType::kInt32, {500, 400}, 1, 9);
  const NDArray b = random_integers(random, DataType::kInt32, {500, 400}, 1, 9);
  // An earlier tile fails in the second division, but the first division is the earlier node.
  a.at<int32_t>({0, 7}) = 0;
  b.at<int32_t>({499, 321}) = 0;
  for (const char* last : {"negative", "nonzero"}) {
    const Chain chain{{{"first", "divide", {"a", "b"}},
                       {"second", "remainder", {"first", "a"}},
                       {"out", last, {"second"}}}};
    const Graph graph = chain.graph({a, b});
    for (const int threads : {1, 4}) {
      set_thread_limit(threads);
      EXPECT_TRUE(support::throws([&] { graph.run({a, b}); }, {"node 'first': divide", "[499, 321]"}));
      const Arrays fine{b.narrow(0, 1, 400), a.narrow(0, 1, 400)};
      EXPECT_EQ(difference(graph.run(fine), chain.one_by_one(fine)), "");
    }
  }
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
