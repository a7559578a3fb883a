// Graphs of ops: built or loaded once, then run with one call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tadpole/export.h"
#include "tadpole/ndarray.h"
#include "tadpole/op.h"

namespace tadpole {

/// A fixed length, or a name that stands for the same length wherever it appears.
using Dimension = std::variant<int64_t, std::string>;

struct GraphInput {
  std::string name;
  DataType dtype;
  std::vector<Dimension> shape;
};

/// One node's part in a run.
struct NodeProfile {
  std::string name;  ///< That of its first output.
  std::string op;
  double seconds;
  int64_t bytes;  ///< Of its inputs and outputs; 0 for a view.
};

namespace detail {
struct GraphAccess;
struct GraphModel;
struct GraphProgram;
}  // namespace detail

/// A checked and planned graph. It is immutable, cheap to copy, and may run on many threads at once.
class TADPOLE_API Graph {
 public:
  /// A graph file, or the JSON form. A graph file is mapped, as by load_npy, and its constants used in place.
  static Graph load(const std::string& path);

  /// The contents of a graph file, which are copied.
  static Graph from_bytes(std::span<const std::byte> bytes);

  static Graph from_json(std::string_view text);

  /// Replaces the file in one step, or fails and leaves it as it was.
  void save(const std::string& path) const;
  std::vector<std::byte> to_bytes() const;

  const std::vector<GraphInput>& inputs() const;
  const std::vector<std::string>& outputs() const;

  /// Takes the inputs and gives the outputs in their declared order. The outputs are new arrays in C order,
  /// on the inputs' device. `profile`, if given, is set to the nodes that ran.
  std::vector<NDArray> run(const std::vector<NDArray>& inputs,
                           std::vector<NodeProfile>* profile = nullptr) const;

  /// The inferred shapes and the plan, for people to read; the layout may change.
  std::string describe() const;

  /// The same for Graphviz.
  std::string to_dot() const;

 private:
  friend class GraphBuilder;
  friend struct detail::GraphAccess;

  explicit Graph(detail::GraphModel model);
  const detail::GraphProgram& program() const;

  std::shared_ptr<const detail::GraphProgram> program_;
};

/// Inputs, constants and nodes' outputs share one set of names, and may be added in any order. Nothing is
/// checked until build().
class TADPOLE_API GraphBuilder {
 public:
  GraphBuilder();
  GraphBuilder(const GraphBuilder&) = delete;
  GraphBuilder& operator=(const GraphBuilder&) = delete;
  GraphBuilder(GraphBuilder&& other) noexcept;
  GraphBuilder& operator=(GraphBuilder&& other) noexcept;
  ~GraphBuilder();

  GraphBuilder& input(std::string name, DataType dtype, std::vector<Dimension> shape);

  /// The value is copied.
  GraphBuilder& constant(std::string name, const NDArray& value);

  /// An empty name in `inputs` skips an optional input. `outputs` names each of the op's outputs.
  GraphBuilder& node(std::string op, std::vector<std::string> inputs, std::vector<std::string> outputs,
                     Arguments arguments = {});

  /// The same, with further inputs as pairs of the op's name for one and a value's name, such as
  /// {{"mask", "allowed"}}. The name of a list may repeat.
  GraphBuilder& node(std::string op, std::vector<std::string> inputs, std::vector<std::string> outputs,
                     Arguments arguments, const std::vector<std::pair<std::string, std::string>>& named);

  GraphBuilder& output(std::string name);

  Graph build() const;

 private:
  detail::GraphModel& model();

  std::unique_ptr<detail::GraphModel> model_;
};

}  // namespace tadpole
