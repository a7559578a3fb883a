// What a graph costs beyond its arithmetic: the time per node on tiny tensors, and the time to load.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "tadpole/graph.h"

namespace {

using tadpole::Graph;
using tadpole::NDArray;
using tadpole::detail::join_text;

constexpr int kTimedNodes = 1000;

/// A node that takes the last one's output as `@`, and what a chain of kTimedNodes makes of x.
struct Link {
  const char* op;
  std::string inputs;
  std::vector<float> expected;
};

std::string chain_json(const Link& link, int nodes) {
  std::string text = R"({"inputs": {"v0": {"type": "float32", "shape": [8]}}, "constants": {
    "ones": {"type": "float32", "value": [1, 1, 1, 1, 1, 1, 1, 1]},
    "mask": {"type": "bool", "value": [true, false, false, true, true, false, true, false]},
    "rotation": {"type": "int64", "value": [1, 2, 0, 3, 4, 5, 6, 7]}}, "nodes": [)";
  for (int node = 0; node < nodes; ++node) {
    std::string inputs = link.inputs;
    inputs.replace(inputs.find('@'), 1, join_text("v", node));
    text += join_text(node == 0 ? "" : ",\n", R"({"op": ")", link.op, R"(", "inputs": [)", inputs,
                      R"(], "outputs": ["v)", node + 1, R"("]})");
  }
  return text + join_text(R"(], "outputs": ["v)", nodes, R"("]})");
}

template <typename Work>
double median_seconds(int rounds, Work work) {
  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    const auto result = work();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

void time_nodes(const Link& link) {
  const Graph graph = Graph::from_json(chain_json(link, kTimedNodes));
  const std::vector inputs{NDArray::from<float>({8}, {1, 2, 3, 4, 5, 6, 7, 8})};
  if (graph.run(inputs).front().to_vector<float>() != link.expected ||
      graph.describe().find(join_text("steps: ", kTimedNodes, ",")) == std::string::npos) {
    tadpole::fail(tadpole::ErrorCode::kInternal, link.op, ": the chain gave a wrong result or skipped nodes");
  }
  const double seconds = median_seconds(1001, [&] { return graph.run(inputs); });
  std::printf("| %s | %.0f |\n", link.op, 1e9 * seconds / kTimedNodes);
}

void time_loading(const Link& link, int nodes) {
  const std::string json = chain_json(link, nodes);
  const std::vector<std::byte> bytes = Graph::from_json(json).to_bytes();
  std::printf("| %d | %.1f | %.1f |\n", nodes,
              1e3 * median_seconds(5, [&] { return Graph::from_bytes(bytes); }),
              1e3 * median_seconds(5, [&] { return Graph::from_json(json); }));
}

}  // namespace

int main() try {
  const std::vector<Link> links{
      {"where", R"("mask", "@", "ones")", {1, 1, 1, 4, 5, 1, 7, 1}},
      {"add", R"("@", "ones")", {1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008}},
      {"gather", R"("@", "rotation")", {2, 3, 1, 4, 5, 6, 7, 8}},
  };
  std::printf("| Chain of %d nodes on 8 floats | ns a node, the op included |\n| --- | ---: |\n",
              kTimedNodes);
  for (const Link& link : links) time_nodes(link);

  std::printf("\n| Nodes | Load a graph file's bytes, ms | Load JSON, ms |\n| ---: | ---: | ---: |\n");
  for (const int nodes : {10'000, 100'000}) time_loading(links.front(), nodes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "graph_overhead: %s\n", error.what());
  return 1;
}
