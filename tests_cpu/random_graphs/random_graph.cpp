#include "random_graphs/random_graph.h"

#include "random_graphs/draft.h"

namespace random_graphs {
namespace {

std::string fault_in_samples(const RandomGraph& test, std::initializer_list<size_t> order) {
  for (const size_t sample : order) {
    const std::string fault = fault_in_run(test.graph, test.samples[sample]);
    if (!fault.empty())
      return tadpole::detail::join_text("sample ", sample, ": ", fault, "\n", test.graph.describe());
  }
  return {};
}

}  // namespace

RandomGraph make_random_graph(uint64_t seed, const Options& options) {
  Random random(seed);
  Draft draft(random, options);
  for (int64_t patterns = random.between(1, 20); patterns > 0;) {
    try {
      add_random_pattern(draft);
      --patterns;
    } catch (const Draft::Refused&) {  // another is tried
    }
  }
  return draft.finish();
}

std::string fault_in(const RandomGraph& test) {
  if (std::string fault = fault_in_samples(test, {0, 1, 2, 3, 4, 0}); !fault.empty()) return fault;
  try {
    test.graph.run(test.bad_inputs);
  } catch (const tadpole::Error& error) {
    if (error.code() != tadpole::ErrorCode::kIndexOutOfRange) throw;
    return fault_in_samples(test, {1, 3});
  }
  return "a bad index was not reported";
}

}  // namespace random_graphs
