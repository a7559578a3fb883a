// A graph as it runs: numbered values, and steps in order. It refers to its Model, which must outlive it.
#pragma once

#include <deque>
#include <optional>

#include "graph/format/model.h"
#include "ops/framework/execution.h"
#include "ops/framework/named_arguments.h"

namespace tadpole::graph {

inline constexpr size_t kNone = SIZE_MAX;

/// These bound a fused group's scratch, and how many inputs it keeps alive until its end.
inline constexpr size_t kMaxGroupSteps = 16;
inline constexpr size_t kMaxFusedInputs = 3;

/// What is known of a value before a run.
struct InferredType {
  /// A length is fixed, or is a symbol. An empty symbol stands for a length that only a run tells.
  using Length = std::variant<int64_t, std::string_view>;

  DataType dtype;
  std::vector<Length> shape;
  int64_t typical_bytes;
  bool is_certain;  ///< Otherwise an op may have clamped a length, and the shape is only the likely one.
};

struct Value {
  std::string_view name;
  const NDArray* constant = nullptr;
  std::optional<InferredType> type{};
  size_t result = kNone;  ///< The value is this output of the graph, or becomes it in place.
  size_t buffer = kNone;  ///< Any other value lies in this buffer, unless it is a view.

  /// Only its group reads it: the steps up to the next one whose result is not fused. It takes its buffer
  /// only in a run that goes op by op.
  bool is_fused = false;
};

enum class Placement : uint8_t {
  kNew,
  kView,       ///< The result is a view of input 0, if the strides allow.
  kDenseView,  ///< The result is such a view only if that is in C order.
  kInPlace,    ///< The result overwrites input 0.
};

struct Step {
  const Node* node;
  const detail::OpDefinition* op;
  detail::ArgumentLists arguments;
  std::vector<size_t> inputs{};
  std::vector<size_t> outputs{};
  std::string label{};  ///< It names the op.
  Placement placement = Placement::kNew;
  bool keeps_layout = false;        ///< On the CPU its result need not be in C order.
  std::vector<size_t> last_uses{};  ///< Nothing needs these values after the step.
};

struct Plan {
  std::vector<Value> values;  ///< The graph's inputs come first.
  std::vector<Step> steps;
  std::vector<size_t> outputs;

  /// A step takes this value for an input that it skips. It has no name, type or array.
  size_t skipped = kNone;

  /// Each axis of each input has the number of its symbol here, or kNone.
  std::vector<std::vector<size_t>> input_symbols;
  std::vector<std::string_view> symbols;

  std::deque<NDArray> folded;
  size_t dead_nodes = 0;
  size_t folded_nodes = 0;
  size_t buffers = 0;
};

/// Checks the names, ops and arguments, and orders the nodes that an output needs. It leaves each node's
/// inputs by position, without skipped ones at the end.
Plan resolve(Model& model);

/// Runs the built-in ops whose inputs are all constants, within a budget that follows the constants' size.
void fold_constants(const Model& model, Plan& plan);

/// Sets each value's type where it can, and throws for a node that no lengths could make right.
void infer_types(const Model& model, Plan& plan);

/// The bits of a packed mask do not lie at the positions that they stand for, and not all of them count.
bool takes_packed_mask(const Step& step);

/// Marks the fused values, and brings the steps of each group together.
void fuse_elementwise(Plan& plan);

/// Chooses each step's placement and layout, and each value's buffer.
void plan_memory(Plan& plan);

/// Names a node for an error, as in "node 'scores' (line 4)".
std::string mention(const Node& node);

/// Starts every error of `work` with what mention_of() gives.
template <typename Mention, typename Work>
decltype(auto) naming(const Mention& mention_of, Work&& work) {
  try {
    return work();
  } catch (...) {
    detail::rethrow_prefixed(mention_of());
  }
}

template <typename Work>
decltype(auto) naming_step(const Step& step, Work&& work) {
  return naming([&] { return mention(*step.node) + ": " + step.label; }, work);
}

/// Returns how many steps had been marked for removal, by a null `op`.
inline size_t remove_marked_steps(Plan& plan) {
  return std::erase_if(plan.steps, [](const Step& step) { return step.op == nullptr; });
}

}  // namespace tadpole::graph
