// Results in their inputs' layout, from C++ and C, and between the nodes of a graph.
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "call_support.h"
#include "random_graphs/sample.h"
#include "tadpole/tadpole.hpp"
#include "tadpole/tadpole_graph.h"

namespace tadpole {
namespace {

using random_graphs::Arrays;
using random_graphs::difference;

/// Its axes lie in memory in `order`, from the outermost.
NDArray laid_out(const Shape& shape, const Shape& order, DataType type = DataType::kFloat32) {
  Shape stored = shape;
  Shape back = shape;
  for (int place = 0; place < order.rank(); ++place) {
    stored[place] = shape[order[place]];
    back[order[place]] = place;
  }
  random_graphs::Random random(static_cast<uint64_t>(order[0] + 3 * order.back()));
  return random_graphs::random_integers(random, type, stored, 1, 100).permute(back);
}

/// Checks the values against a plain run's, which must be in C order.
Shape kept_strides(const char* name, const Arrays& inputs, const Arguments& arguments = {}) {
  const Arrays plain = find_op(name).run(inputs, arguments);
  const Arrays kept = find_op(name).run_keeping_layout(inputs, arguments);
  EXPECT_TRUE(plain[0].is_contiguous()) << name;
  EXPECT_EQ(difference(kept, plain), "") << name;
  return kept[0].strides();
}

TEST(KeptLayout, FollowsEveryOrderOfTheAxes) {
  for (const Shape& shape : {Shape{2, 3, 4}, Shape{17, 33, 65}}) {
    Shape order{0, 1, 2};
    do {
      const NDArray x = laid_out(shape, order);
      const NDArray mask = laid_out(shape, order, DataType::kUInt8);
      EXPECT_EQ(kept_strides("sqrt", {x}), x.strides());
      EXPECT_EQ(kept_strides("boolean_not", {mask}), x.strides());
      EXPECT_EQ(kept_strides("greater", {x, NDArray::scalar(50.0F)}), x.strides());
      EXPECT_EQ(kept_strides("add", {x, mask}), x.strides());
      EXPECT_EQ(kept_strides("where", {mask, NDArray::scalar(0.0F), x}), x.strides());
      EXPECT_EQ(kept_strides("cast", {x}, {{"dtype", DataType::kFloat16}}), x.strides());
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST(KeptLayout, HasNoGapsRepeatsOrNegativeStrides) {
  const NDArray x = laid_out({6, 8}, {1, 0});
  EXPECT_EQ(kept_strides("abs", {x.slice(0, 5, 3, -2).slice(1, 7, 8, -1)}), (Shape{1, 3}));
  EXPECT_EQ(kept_strides("abs", {x.broadcast_to({2, 6, 8})}), (Shape{48, 1, 6}));
  EXPECT_EQ(kept_strides("abs", {x.narrow(1, 0, 1).broadcast_to({6, 8})}), (Shape{8, 1}));
}

TEST(KeptLayout, GivesNoSayToAnAxisThatIsNotSteppedAlong) {
  const NDArray x = laid_out({6, 8}, {1, 0});
  EXPECT_EQ(kept_strides("multiply", {laid_out({6, 1}, {0, 1}), x}), (Shape{1, 6}));
  EXPECT_EQ(kept_strides("multiply", {laid_out({8}, {0}).broadcast_to({6, 8}), x}), (Shape{1, 6}));
  EXPECT_EQ(kept_strides("multiply", {x.narrow(0, 2, 1), x.narrow(1, 2, 1)}), (Shape{8, 1}));
  const Shape strides = kept_strides("abs", {laid_out({6, 1, 8}, {2, 1, 0})});
  EXPECT_EQ((Shape{strides[0], strides[2]}), (Shape{1, 6}));
}

TEST(KeptLayout, IsCOrderIfInputsDisagreeOrAreEmpty) {
  const NDArray x = laid_out({6, 8}, {1, 0});
  EXPECT_EQ(kept_strides("add", {x, x.copy()}), (Shape{8, 1}));
  EXPECT_EQ(kept_strides("add", {x.copy(), x}), (Shape{8, 1}));
  EXPECT_EQ(kept_strides("add", {x, NDArray::empty(DataType::kFloat32, {0, 1, 1})}), (Shape{48, 8, 1}));
  EXPECT_EQ(kept_strides("abs", {x.narrow(0, 0, 0)}), (Shape{8, 1}));
}

TEST(KeptLayout, ServesPadAndTheSlices) {
  using List = std::vector<int64_t>;
  const NDArray x = laid_out({6, 8}, {1, 0});
  const NDArray paddings = NDArray::from<int64_t>({2, 2}, {2, 0, 3, 1}).permute({1, 0});
  for (int64_t mode = 0; mode < 5; ++mode)
    EXPECT_EQ(kept_strides("pad", {x, paddings}, {{"mode", mode}}), (Shape{1, 11}));
  EXPECT_EQ(kept_strides("pad", {x.copy(), paddings}), (Shape{9, 1}));
  EXPECT_EQ(kept_strides("slice", {x}, {{"begin", List{1, 2}}, {"size", List{4, 3}}}), (Shape{1, 4}));
  EXPECT_EQ(
      kept_strides("strided_slice", {x}, {{"begin", List{-1}}, {"end", List{-9}}, {"strides", List{-2}}}),
      (Shape{1, 3}));
  EXPECT_EQ(
      kept_strides("strided_slice", {laid_out({2, 6, 8}, {2, 1, 0})},
                   {{"begin", List{1}}, {"end", List{2}}, {"strides", List{1}}, {"shrink_axis_mask", 1}}),
      (Shape{1, 6}));
}

TEST(KeptLayout, LeavesOtherOpsInCOrder) {
  const NDArray x = laid_out({6, 8}, {1, 0});
  EXPECT_EQ(kept_strides("identity", {x}), (Shape{8, 1}));
  EXPECT_EQ(kept_strides("permute", {x.copy()}), (Shape{6, 1}));
  EXPECT_EQ(kept_strides("top_k", {x}, {{"k", 2}}), (Shape{2, 1}));
  EXPECT_EQ(kept_strides("where", {NDArray::from<uint8_t>({1}, {0x5A}), x, negative(x)}, {{"packed", true}}),
            (Shape{8, 1}));
}

class KeptLayoutInC : public testing::Test {
 protected:
  KeptLayoutInC() { call.flags = TP_CALL_KEEP_LAYOUT; }

  /// The strides of the result, and its elements as they lie.
  std::pair<Shape, std::vector<float>> run(const tp_call* given) const {
    tp_result* made = nullptr;
    EXPECT_TRUE(support::succeeds(tp_op_run(op, given, &made)));
    const std::unique_ptr<tp_result, void (*)(tp_result*)> owner(made, tp_result_free);
    const DLTensor& result = *tp_result_tensor(made, 0);
    const auto* first = static_cast<const float*>(result.data);
    return {{result.strides[0], result.strides[1]}, {first, first + 6}};
  }

  const tp_op* op = support::op_named("negative");
  float values[6] = {1, 2, 3, 4, 5, 6};
  int64_t shape[2] = {2, 3};
  int64_t strides[2] = {1, 2};
  DLTensor x = support::cpu_tensor(values, support::kFloat32, shape, strides);
  tp_call call = support::call_of({&x, 1});
  const std::vector<float> by_columns{-1, -2, -3, -4, -5, -6};
  const std::vector<float> by_rows{-1, -3, -5, -2, -4, -6};
};

TEST_F(KeptLayoutInC, TakesTheFlag) {
  EXPECT_EQ(run(&call), std::pair(Shape{1, 2}, by_columns));
  call.flags = 0;
  EXPECT_EQ(run(&call), std::pair(Shape{3, 1}, by_rows));
}

TEST_F(KeptLayoutInC, IsNotReadPastAnOlderStruct) {
  call.struct_size = offsetof(tp_call, flags);
  EXPECT_EQ(run(&call), std::pair(Shape{3, 1}, by_rows));
}

TEST_F(KeptLayoutInC, IsOfferedToAnAllocatorButNotForcedOnAnOutput) {
  std::vector<float> out(6);
  const tp_allocator allocator = [](void* memory, size_t /*index*/, DLTensor* output) {
    output->data = memory;
    return 0;
  };
  EXPECT_TRUE(support::succeeds(tp_op_run_with_allocator(op, &call, allocator, out.data())));
  EXPECT_EQ(out, by_columns);
  const DLTensor output = support::cpu_tensor(out.data(), support::kFloat32, shape);
  EXPECT_TRUE(support::succeeds(tp_op_run_into(op, &call, &output, 1)));
  EXPECT_EQ(out, by_rows);
}

TEST_F(KeptLayoutInC, RefusesAnUnknownFlagAndAGraph) {
  const std::vector<std::byte> file = GraphBuilder()
                                          .input("x", DataType::kFloat32, {2, 3})
                                          .node("abs", {"x"}, {"y"})
                                          .output("y")
                                          .build()
                                          .to_bytes();
  tp_graph* graph = nullptr;
  ASSERT_TRUE(support::succeeds(tp_graph_from_bytes(file.data(), file.size(), &graph)));
  tp_result* result = nullptr;
  EXPECT_TRUE(support::is_invalid(tp_graph_run(graph, &call, &result), {"TP_CALL_KEEP_LAYOUT", "C order"}));
  tp_graph_free(graph);
  call.flags = 3;
  EXPECT_TRUE(support::is_invalid(tp_op_run(op, &call, &result), {"negative: flags is 3"}));
}

/// "y" is x * x + row if it is fused, and otherwise x + row.
GraphBuilder graph_with_y(bool is_fused) {
  GraphBuilder builder;
  builder.input("x", DataType::kFloat32, {"a", "b", "c"}).input("row", DataType::kFloat32, {"c"});
  if (is_fused) builder.node("multiply", {"x", "x"}, {"square"});
  builder.node("add", {is_fused ? "square" : "x", "row"}, {"y"});
  return builder;
}

/// Calls check(is_fused, inputs, y) with x in C order and in others, at sizes that run op by op and in tiles.
template <typename Check>
void for_each_layout(Check check) {
  for (const bool is_fused : {false, true}) {
    for (const Shape& shape : {Shape{2, 3, 4}, Shape{40, 9, 70}}) {
      for (const Shape& order : {Shape{2, 1, 0}, Shape{0, 2, 1}, Shape{0, 1, 2}}) {
        const NDArray x = laid_out(shape, order);
        const NDArray row = laid_out({shape[2]}, {0});
        check(is_fused, Arrays{x, row}, add(is_fused ? multiply(x, x) : x, row));
      }
    }
  }
}

TEST(KeptLayoutInGraphs, LetsAPermutationUndoThatOfAnInput) {
  for_each_layout([](bool is_fused, const Arrays& inputs, const NDArray& y) {
    const Graph graph = graph_with_y(is_fused)
                            .node("permute", {"y"}, {"back"})
                            .node("reshape", {"back"}, {"flat"}, {{"shape", std::vector<int64_t>{-1}}})
                            .node("negative", {"flat"}, {"out"})
                            .output("out")
                            .build();
    std::vector<NodeProfile> profile;
    EXPECT_EQ(difference(graph.run(inputs, &profile), {negative(y.permute({2, 1, 0}).reshape({-1}))}), "");
    const bool reshape_is_view = std::ranges::find(profile, "flat", &NodeProfile::name)->bytes == 0;
    EXPECT_EQ(reshape_is_view, inputs[0].strides()[0] == 1);
  });
}

TEST(KeptLayoutInGraphs, FollowsTheInputsFromRunToRun) {
  for_each_layout([](bool is_fused, const Arrays& inputs, const NDArray& y) {
    const NDArray paddings = NDArray::from<int64_t>({3, 2}, {1, 0, 0, 2, 1, 1});
    const Graph graph = graph_with_y(is_fused)
                            .constant("paddings", paddings)
                            .node("pad", {"y", "paddings"}, {"padded"})
                            .node("reduce_sum", {"padded"}, {"sums"}, {{"axes", std::vector<int64_t>{1}}})
                            .output("sums")
                            .build();
    const Arrays expected =
        find_op("reduce_sum").run(find_op("pad").run({y, paddings}), {{"axes", std::vector<int64_t>{1}}});
    for (const NDArray& x : {inputs[0], inputs[0].copy(), inputs[0]})
      EXPECT_EQ(random_graphs::fault_in_run(graph, {{x, inputs[1]}, expected}), "");
  });
}

TEST(KeptLayoutInGraphs, ChangesNoRankingOrExtreme) {
  for_each_layout([](bool is_fused, const Arrays& inputs, const NDArray& y) {
    const Graph graph = graph_with_y(is_fused)
                            .node("top_k", {"y"}, {"best", "places"}, {{"k", 3}})
                            .node("argmin", {"y"}, {"least"}, {{"axis", 1}})
                            .node("reduce_max", {"y"}, {"most"})
                            .output("best")
                            .output("places")
                            .output("least")
                            .output("most")
                            .build();
    const auto [best, places] = top_k(y, 3);
    const Arrays expected{best, places, find_op("argmin").run({y}, {{"axis", 1}})[0],
                          find_op("reduce_max").run({y})[0]};
    EXPECT_EQ(random_graphs::fault_in_run(graph, {inputs, expected}), "");
  });
}

TEST(KeptLayoutInGraphs, YieldsToAReaderThatNeedsCOrder) {
  for_each_layout([](bool is_fused, const Arrays& inputs, const NDArray& y) {
    const NDArray at = NDArray::from<int64_t>({1}, {1});
    const NDArray factor = exp(multiply(laid_out({y.shape()[2], 5}, {0, 1}), -0.01));
    const auto expect_right = [&](const char* op, const std::vector<std::string>& names,
                                  const Arrays& operands) {
      const Graph graph = graph_with_y(is_fused)
                              .constant("at", at)
                              .constant("factor", factor)
                              .node("reduce_max", {"y"}, {"most"})
                              .node(op, names, {"out"})
                              .output("most")
                              .output("out")
                              .build();
      const Arrays expected{find_op("reduce_max").run({y})[0], find_op(op).run(operands)[0]};
      EXPECT_EQ(random_graphs::fault_in_run(graph, {inputs, expected}), "") << op;
    };
    expect_right("matmul", {"y", "factor"}, {y, factor});
    expect_right("scatter_add", {"y", "at", "row"}, {y, at, inputs[1]});
    expect_right("abs", {"y"}, {y});
  });
}

}  // namespace
}  // namespace tadpole
