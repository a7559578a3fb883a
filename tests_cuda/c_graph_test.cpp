// tp_graph_run's stream and deferred.
#include <array>

#include "call_support.h"
#include "gpu.h"
#include "tadpole/tadpole_graph.h"

namespace gpu {
namespace {

using namespace support;

class CGraphOnGpu : public Test {};

TEST_F(CGraphOnGpu, RunsOnTheCallsStreamAndDefersABadIndex) {
  constexpr std::string_view kJson = R"({"inputs": {"i": {"type": "int64", "shape": ["n"]}},
      "nodes": [{"op": "gather", "inputs": ["i", "i"], "outputs": ["twice"]}], "outputs": ["twice"]})";
  tp_graph* graph = nullptr;
  ASSERT_TRUE(succeeds(tp_graph_from_json(kJson.data(), kJson.size(), &graph)));
  const Stream stream;
  const Deferred deferred = make_deferred();
  const tadpole::NDArray good = list_of({1, 2, 0}).to(kDevice);
  const tadpole::NDArray bad = list_of({1, 77, 0}).to(kDevice);
  std::array<int64_t, 1> shape{3};
  DLTensor input = cpu_tensor(good.bytes(), kInt64, shape);
  input.device = {kDLCUDA, kDevice.id};
  tp_call call = call_of({&input, 1});
  call.stream = stream.get();

  tp_result* result = nullptr;
  ASSERT_TRUE(succeeds(tp_graph_run(graph, &call, &result)));
  Integers twice(3);
  const DLTensor on_host = cpu_tensor(twice.data(), kInt64, shape);
  EXPECT_TRUE(succeeds(tp_copy_into(tp_result_tensor(result, 0), &on_host, call.stream)));
  EXPECT_EQ(twice, (Integers{2, 0, 1}));
  tp_result_free(result);

  input.data = bad.bytes();
  EXPECT_TRUE(fails_with(tp_graph_run(graph, &call, &result), TP_ERROR_INDEX_OUT_OF_RANGE, {"77"}));
  call.deferred = deferred.get();
  EXPECT_TRUE(succeeds(tp_graph_run(graph, &call, &result)));
  EXPECT_TRUE(
      fails_with(tp_deferred_check(deferred.get(), call.stream), TP_ERROR_INDEX_OUT_OF_RANGE, {"77"}));
  tp_result_free(result);
  tp_graph_free(graph);
}

}  // namespace
}  // namespace gpu
