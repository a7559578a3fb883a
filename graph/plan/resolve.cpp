#include "array/shape_math.h"
#include "graph/plan/name_table.h"
#include "graph/plan/plan.h"
#include "io/formats.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::graph {
namespace {

using enum ParameterKind;

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorCode::kInvalidArgument, parts...);
}

std::string quote(std::string_view name) {
  return detail::join_text("'", io::printable(name), "'");
}

void require_name(std::string_view name) {
  if (name.empty()) refuse("a name is empty");
  if (name.size() > kMaxNameBytes)
    refuse("the name ", quote(name), " has ", name.size(), " bytes; expected at most ", kMaxNameBytes);
  if (std::ranges::any_of(name, [](char c) { return static_cast<unsigned char>(c) < ' '; })) {
    refuse("the name ", quote(name), " holds a control character");
  }
}

void require_few(size_t count, const char* things) {
  if (count > kMaxNodes) refuse("the graph has ", count, " ", things, "; expected at most ", kMaxNodes);
}

size_t count_values(const Model& model) {
  size_t count = model.inputs.size() + model.constants.size();
  for (const Node& node : model.nodes) count += node.outputs.size();
  return count;
}

size_t count_axes(const Model& model) {
  size_t count = 0;
  for (const GraphInput& input : model.inputs) count += input.shape.size();
  return count;
}

/// Skipping an optional input at the end is the same as leaving it off, which every op allows.
void check_inputs(const detail::OpDefinition& op, std::vector<std::string>& inputs) {
  detail::require_count(op, kInput, inputs.size());
  while (!inputs.empty() && inputs.back().empty() &&
         op.input(inputs.size() - 1).presence == Presence::kOptional)
    inputs.pop_back();
  for (size_t n = 0; n < inputs.size(); ++n) {
    if (inputs[n].empty()) detail::require_skippable(op, n);
  }
}

class Resolver {
 public:
  Resolver(Model& model, size_t values) : model_(model), ids_(values), symbol_ids_(count_axes(model)) {
    plan_.skipped = values;  // It follows all the named values.
    plan_.values.reserve(values + 1);
    producers_.reserve(values + 1);
  }

  Plan resolve() && {
    for (const GraphInput& input : model_.inputs) {
      naming([&] { return "input " + quote(input.name); }, [&] { add_input(input); });
    }
    for (const Constant& constant : model_.constants) {
      naming([&] { return "constant " + quote(constant.name); },
             [&] { plan_.values[define(constant.name, kNone)].constant = &constant.value; });
    }
    steps_.reserve(model_.nodes.size());
    for (Node& node : model_.nodes) naming([&] { return mention(node); }, [&] { add_step(node); });
    plan_.values.emplace_back();
    producers_.push_back(kNone);
    for (const size_t index : unconnected_) naming_step(steps_[index], [&] { connect(steps_[index]); });
    add_outputs();
    order_steps();
    return std::move(plan_);
  }

 private:
  enum class Visit : uint8_t { kNotYet, kUnderWay, kDone };

  size_t define(std::string_view name, size_t producer) {
    require_name(name);
    const auto [id, is_new] = ids_.add(name);
    if (!is_new) {
      const size_t other = producers_[id];
      refuse("the name ", quote(name), " is a duplicate of ",
             other != kNone              ? "an output of " + mention(model_.nodes[other])
             : id < model_.inputs.size() ? "an input"
                                         : "a constant");
    }
    plan_.values.push_back({name});
    producers_.push_back(producer);
    return id;
  }

  size_t find(std::string_view name, const char* role) const {
    if (const std::optional<size_t> id = ids_.find(name)) return *id;
    refuse(role, " ", quote(name), " is not defined: no input, constant or node's output has that name");
  }

  void add_input(const GraphInput& input) {
    define(input.name, kNone);
    if (input.shape.size() > kMaxRank)
      refuse("it has rank ", input.shape.size(), "; expected at most ", kMaxRank);
    std::vector<size_t>& symbols = plan_.input_symbols.emplace_back();
    Shape fixed;
    for (const Dimension& dimension : input.shape) {
      const auto* symbol = std::get_if<std::string>(&dimension);
      fixed.push_back(symbol != nullptr ? 1 : std::get<int64_t>(dimension));
      symbols.push_back(symbol != nullptr ? number_of_symbol(*symbol) : kNone);
    }
    NDArray::placeholder(input.dtype, fixed);  // This checks the type and the lengths.
  }

  size_t number_of_symbol(std::string_view symbol) {
    require_name(symbol);
    const auto [id, is_new] = symbol_ids_.add(symbol);
    if (is_new) plan_.symbols.push_back(symbol);
    return id;
  }

  void add_step(Node& node) {
    const detail::OpDefinition& op = op_of(node);
    if (!node.input_names.empty()) {
      arrange_inputs(node, std::vector<std::string_view>(node.input_names.begin(), node.input_names.end()));
      node.input_names.clear();
    }
    detail::naming_op(op, [&] {
      check_inputs(op, node.inputs);
      detail::require_count(op, kOutput, node.outputs.size());
      const auto has_input = [&](size_t index) {
        return index < node.inputs.size() && !node.inputs[index].empty();
      };
      steps_.push_back(
          {.node = &node, .op = &op, .arguments = {op, node.arguments, has_input}, .label = op.name});
    });
    const size_t index = steps_.size() - 1;
    Step& step = steps_.back();
    for (const std::string& name : node.outputs) step.outputs.push_back(define(name, index));

    // Most inputs come from the nodes just before, whose names are still in the cache.
    step.inputs.reserve(node.inputs.size());
    for (const std::string& name : node.inputs)
      step.inputs.push_back(name.empty() ? plan_.skipped : ids_.find(name).value_or(kNone));
    if (std::ranges::count(step.inputs, kNone) != 0) unconnected_.push_back(index);
  }

  void connect(Step& step) const {
    for (size_t n = 0; n < step.inputs.size(); ++n) {
      if (step.inputs[n] == kNone) step.inputs[n] = find(step.node->inputs[n], "input");
    }
  }

  void add_outputs() {
    if (model_.outputs.empty()) refuse("the graph has no outputs");
    for (const std::string& name : model_.outputs) {
      const size_t id = find(name, "output");
      if (plan_.values[id].result != kNone) refuse("output ", quote(name), " is a duplicate");
      plan_.values[id].result = plan_.outputs.size();
      plan_.outputs.push_back(id);
    }
  }

  /// The search goes depth first from the outputs, so that a value is made just before it is used.
  void order_steps() {
    visits_.assign(steps_.size(), Visit::kNotYet);
    for (const size_t output : plan_.outputs) visit(producers_[output]);
    const size_t needed = order_.size();
    // A cycle is an error even if no output needs it.
    for (size_t step = 0; step < steps_.size(); ++step) visit(step);
    plan_.dead_nodes = steps_.size() - needed;
    // The steps are permuted in place, one cycle at a time, because most are where they belong.
    for (size_t start = 0; start < order_.size(); ++start) {
      size_t place = start;
      while (order_[place] != start) {
        std::swap(steps_[place], steps_[order_[place]]);
        place = std::exchange(order_[place], place);
      }
      order_[place] = place;
    }
    steps_.erase(steps_.begin() + static_cast<ptrdiff_t>(needed), steps_.end());
    plan_.steps = std::move(steps_);
  }

  void visit(size_t root) {
    const auto enter = [&](size_t step) {
      if (step == kNone || visits_[step] == Visit::kDone) return;
      if (visits_[step] == Visit::kUnderWay) {
        refuse(mention(*steps_[step].node), " is on a cycle: it depends on itself through ",
               mention(*steps_[path_.back().first].node));
      }
      visits_[step] = Visit::kUnderWay;
      path_.emplace_back(step, 0);
    };
    for (enter(root); !path_.empty();) {
      auto& [step, next_input] = path_.back();
      if (next_input < steps_[step].inputs.size()) {
        enter(producers_[steps_[step].inputs[next_input++]]);
      } else {
        visits_[step] = Visit::kDone;
        order_.push_back(step);
        path_.pop_back();
      }
    }
  }

  Model& model_;
  Plan plan_;
  std::vector<Step> steps_;  ///< They are in the order of the nodes.
  std::vector<size_t> producers_;
  std::vector<size_t> unconnected_;  ///< These steps name a later node's output.
  NameTable ids_;
  NameTable symbol_ids_;
  std::vector<Visit> visits_;
  std::vector<std::pair<size_t, size_t>> path_;
  std::vector<size_t> order_;
};

}  // namespace

std::string mention(const Node& node) {
  const std::string name =
      node.outputs.empty() ? "a node of op " + quote(node.op) : "node " + quote(node.outputs[0]);
  return node.line > 0 ? detail::join_text(name, " (line ", node.line, ")") : name;
}

Plan resolve(Model& model) {
  require_few(model.nodes.size(), "nodes");
  require_few(model.inputs.size(), "inputs");
  require_few(model.constants.size(), "constants");
  require_few(model.outputs.size(), "outputs");
  return Resolver(model, count_values(model)).resolve();
}

}  // namespace tadpole::graph
