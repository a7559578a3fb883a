// Graphs of ops on a GPU's tensors.
#include "random_graphs/random_graph.h"
#include "suites.h"

namespace gpu {
namespace {

using namespace random_graphs;

constexpr uint64_t kSeeds = kEmulated ? 30 : 100;

class RandomGraphs : public Test {};

TEST_F(RandomGraphs, GiveTheSameBitsAsTheirNodesOneByOne) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    ASSERT_EQ(fault_in(make_random_graph(seed, {kDevice, false, has_cublas()})), "");
  }
}

// A capture fails if anything waits for the stream.
TEST_F(RandomGraphs, OfStaticShapeNeverSynchroniseInDeferredMode) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const RandomGraph test = make_random_graph(seed, {kDevice, true, has_cublas()});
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
    ASSERT_EQ(difference(copies, sample.expected), "");
  }
}

}  // namespace
}  // namespace gpu
