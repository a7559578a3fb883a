// Graphs of ops on a GPU's tensors.
#include "conformance/arena.h"
#include "random_graphs/random_graph.h"
#include "suites.h"

namespace gpu {
namespace {

using namespace random_graphs;

constexpr int64_t kGraphs = kEmulated ? 30 : 100;

/// `fault_of` is empty if all is well.
void try_graphs(bool is_static, const std::function<std::string(const RandomGraph&)>& fault_of) {
  const Options options{kDevice, is_static, has_cublas()};
  const auto attempt = [&](int64_t seed, int64_t index, const auto& /*describe*/) {
    const std::string fault = fault_of(make_random_graph((seed - 1) * kGraphs + index, options));
    if (!fault.empty()) throw conformance::Mismatch(fault);
  };
  for (const std::string& failure : conformance::try_each("random_graphs", kGraphs, 1, attempt))
    ADD_FAILURE() << failure;
}

class RandomGraphs : public Test {};

TEST_F(RandomGraphs, GiveTheSameBitsAsTheirNodesOneByOne) {
  try_graphs(false, fault_in);
}

TEST_F(RandomGraphs, TakeLongListsAndSkippedInputs) {
  std::vector<std::string> parts(40, "hot");
  parts.back() = "row";
  const tadpole::Graph graph = tadpole::GraphBuilder()
                                   .input("labels", DataType::kInt64, {"n"})
                                   .constant("seven", NDArray::scalar(7.0F))
                                   .constant("row", NDArray::from<float>({1, 2}, {3, 4}))
                                   .node("onehot", {"labels", "", "seven"}, {"hot"}, {{"depth", 2}})
                                   .node("concat", parts, {"joined"})
                                   .output("joined")
                                   .build();
  const NDArray labels = NDArray::from<int64_t>({3}, {1, 0, 1});
  std::vector<tadpole::NodeProfile> profile;
  const NDArray joined = graph.run({labels.to(kDevice)}, &profile)[0];
  EXPECT_EQ(difference({joined.to(tadpole::Device{})}, graph.run({labels})), "");
  EXPECT_EQ(profile.size(), 2U);
}

// A capture fails if anything waits for the stream.
TEST_F(RandomGraphs, OfStaticShapeNeverSynchroniseInDeferredMode) {
  try_graphs(true, [](const RandomGraph& test) {
    const Sample& sample = test.samples[1];
    const Arrays copies = test.graph.run(test.samples[0].inputs);  // the first run uploads the constants
    tadpole::synchronize(kDevice);

    const Stream stream;
    tadpole::DeferredErrors errors(kDevice);
    {
      const tadpole::StreamScope scope(stream.get(), &errors);
      const Graph captured(stream.get(), [&] {
        const Arrays results = test.graph.run(sample.inputs);
        for (size_t n = 0; n < results.size(); ++n)
          tadpole::find_op("identity").run_into({results[n]}, {copies[n]});
      });
      captured.launch();
      errors.check();
    }
    return difference(copies, sample.expected);
  });
}

class ComputedLengths : public Test {};

TEST_F(ComputedLengths, CostNoWaitAsParametersOrAsData) {
  const tadpole::Graph graph = tadpole::GraphBuilder()
                                   .input("x", DataType::kInt64, {"n"})
                                   .constant("zero", list_of({0}))
                                   .constant("one", list_of({1}))
                                   .constant("three", list_of({3}))
                                   .node("add", {"x", "one"}, {"made"})
                                   .node("top_k", {"made"}, {"best", "place"})
                                   .node("shape", {"made"}, {"n"})
                                   .node("minimum", {"n", "three"}, {"k"})
                                   .node("top_k", {"x", "k"}, {"values", "places"})
                                   .node("arange", {"zero", "n", "one"}, {"range"})
                                   .node("broadcast_to", {"k", "n"}, {"repeated"})
                                   .node("scatter_add", {"range", "places", "values"}, {"sums"})
                                   .node("concat", {"best", "sums", "repeated", "n"}, {"joined"})
                                   .output("best")
                                   .output("joined")
                                   .output("k")
                                   .build();
  // The range stays on the host at the first length, and is made on the device at the second.
  for (const int64_t length : {2, 200}) {
    Integers values(static_cast<size_t>(length), 4);
    values[1] = 9;
    const NDArray x = list_of(values).to(kDevice);
    const Arrays expected = graph.run({list_of(values)});
    const Arrays copies = graph.run({x});
    EXPECT_EQ(difference(copies, expected), "");
    for (const NDArray& copy : copies) tadpole::find_op("subtract").run_into({copy, copy}, {copy});
    tadpole::synchronize(kDevice);

    const Stream stream;
    tadpole::DeferredErrors errors(kDevice);
    const tadpole::StreamScope scope(stream.get(), &errors);
    const Graph captured(stream.get(), [&] {
      const Arrays results = graph.run({x});
      for (size_t n = 0; n < results.size(); ++n)
        tadpole::find_op("identity").run_into({results[n]}, {copies[n]});
    });
    captured.launch();
    errors.check();
    const tadpole::StreamScope may_wait(stream.get());
    EXPECT_EQ(difference(copies, expected), "");
  }
}

}  // namespace
}  // namespace gpu
