#include "graph/plan/describe.h"

namespace tadpole::graph {
namespace {

using detail::join_text;

template <typename Items, typename TextOf>
std::string joined(const Items& items, const TextOf& text_of) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(text_of(item));
  return text;
}

std::string argument_text(const ArgumentValue& value) {
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    return detail::join_text("[", joined(*list, [](int64_t item) { return std::to_string(item); }), "]");
  }
  if (const bool* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* type = std::get_if<DataType>(&value)) return to_string(*type);
  if (const auto* number = std::get_if<double>(&value)) return join_text(*number);
  return std::to_string(std::get<int64_t>(value));
}

std::string arguments_text(const Step& step) {
  return joined(step.node->arguments, [&](const Arguments::value_type& argument) {
    const int64_t* number = std::get_if<int64_t>(&argument.second);
    for (const Parameter& declared : step.op->parameters(ParameterKind::kInt)) {
      if (number != nullptr && declared.name == argument.first &&
          static_cast<uint64_t>(*number) < declared.choices.size())
        return argument.first + "=" + declared.choices[static_cast<size_t>(*number)];
    }
    return argument.first + "=" + argument_text(argument.second);
  });
}

std::string placement_text(const Step& step, const Value& value) {
  if (step.placement == Placement::kInPlace) return "in place";
  if (value.result != kNone) return "output";
  if (value.buffer == kNone) return "view";
  if (value.is_fused) return join_text("fused, or else ", "buffer ", value.buffer);
  return join_text(step.placement == Placement::kNew ? "" : "view, or else ", "buffer ", value.buffer);
}

/// Returns the inputs, and the constants that are still in use.
std::vector<size_t> sources_of(const Plan& plan) {
  std::vector<bool> is_used(plan.values.size());
  for (const size_t output : plan.outputs) is_used[output] = true;
  for (const Step& step : plan.steps) {
    for (const size_t input : step.inputs) is_used[input] = true;
  }
  std::vector<size_t> sources;
  for (size_t id = 0; id < plan.values.size(); ++id) {
    if (id < plan.input_symbols.size() || (is_used[id] && plan.values[id].constant != nullptr))
      sources.push_back(id);
  }
  return sources;
}

std::string dot_label(std::string_view text) {
  std::string label = "label=\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') label += '\\';
    label += c == '\n' ? 'n' : c;
  }
  return label + "\"";
}

}  // namespace

std::string type_text(const Value& value) {
  if (!value.type) return "?";
  const auto length_text = [](const InferredType::Length& length) {
    const auto* symbol = std::get_if<std::string_view>(&length);
    if (symbol == nullptr) return std::to_string(std::get<int64_t>(length));
    return symbol->empty() ? "?" : detail::printable(*symbol);
  };
  return join_text(value.type->dtype, " [", joined(value.type->shape, length_text), "]");
}

std::string describe(const Plan& plan) {
  const auto name_of = [&](size_t id) {
    return id == plan.skipped ? "_" : detail::printable(plan.values[id].name);
  };
  std::string text;
  for (const size_t id : sources_of(plan)) {
    const Value& value = plan.values[id];
    text += join_text(value.constant != nullptr ? "constant " : "input ", name_of(id), ": ", type_text(value),
                      "\n");
  }
  for (const Step& step : plan.steps) {
    const std::string arguments = arguments_text(step);
    text += join_text(step.label, "(", joined(step.inputs, name_of), arguments.empty() ? "" : "; ", arguments,
                      ")\n");
    for (const size_t id : step.outputs) {
      const Value& value = plan.values[id];
      text +=
          join_text("  -> ", name_of(id), ": ", type_text(value), "  (", placement_text(step, value), ")\n");
    }
  }
  for (const size_t id : plan.outputs)
    text += join_text("output ", name_of(id), ": ", type_text(plan.values[id]), "\n");
  return text + join_text("steps: ", plan.steps.size(), ", buffers: ", plan.buffers,
                          ", nodes folded: ", plan.folded_nodes, ", nodes dropped: ", plan.dead_nodes, "\n");
}

std::string to_dot(const Plan& plan) {
  std::string text = "digraph tadpole {\n";
  const auto add_value = [&](size_t id) {
    const Value& value = plan.values[id];
    const bool is_output = value.result != kNone && plan.outputs[value.result] == id;
    text += join_text(
        "  v", id, " [", dot_label(join_text(detail::printable(value.name), "\n", type_text(value))),
        value.constant != nullptr ? ", style=dashed" : "", is_output ? ", peripheries=2" : "", "];\n");
  };
  for (const size_t id : sources_of(plan)) add_value(id);
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    text +=
        join_text("  s", index, " [shape=box, ", dot_label(step.label + "\n" + arguments_text(step)), "];\n");
    for (const size_t id : step.inputs) {
      if (id != plan.skipped) text += join_text("  v", id, " -> s", index, ";\n");
    }
    for (const size_t id : step.outputs) {
      add_value(id);
      text += join_text("  s", index, " -> v", id, " [", dot_label(placement_text(step, plan.values[id])),
                        "];\n");
    }
  }
  return text + "}\n";
}

}  // namespace tadpole::graph
