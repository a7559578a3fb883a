#include "describe.h"

#include <algorithm>

#include "flags.h"
#include "tadpole/stream.h"
#include "value_text.h"

namespace tadpole::cli {
namespace {

using detail::join_text;
using Rows = std::vector<std::pair<std::string, std::string>>;

std::string two_columns(const Rows& rows, std::string_view indent = "") {
  size_t width = 0;
  for (const auto& [left, right] : rows) width = std::max(width, left.size());
  std::string text;
  for (const auto& [left, right] : rows) {
    text += join_text(indent, left, std::string(width - left.size() + 2, ' '), right, "\n");
  }
  return text;
}

std::string section(std::string_view title, const Rows& rows) {
  return rows.empty() ? "" : join_text("\n", title, ":\n", two_columns(rows, "  "));
}

std::string usage_word(const Parameter& parameter, const std::string& word) {
  return parameter.presence == Presence::kRequired ? " " + word : " [" + word + "]";
}

/// Whether the first GPU works, or why not.
std::string cuda_status() {
  try {
    synchronize({DeviceType::kCuda, 0});
    return "available";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string describe_ops() {
  Rows rows;
  for (const Op& op : all_ops()) rows.emplace_back(op.name(), op.summary());
  return two_columns(rows);
}

std::string describe_op(const Op& op) {
  std::string usage = "tadpole run " + op.name();
  Rows inputs;
  for (const Parameter& input : op.parameters(ParameterKind::kInput)) {
    usage += input.presence == Presence::kList ? " " + input.name + "..." : usage_word(input, input.name);
    inputs.emplace_back(input.name, join_text(input.help, " (", input.types, ")"));
  }
  Rows arguments;
  for (const Flag& flag : flags_of(op)) {
    const Parameter& argument = *flag.parameter;
    const std::string spelling = flag.name() + " " + flag.value_name();
    usage += usage_word(argument, spelling);
    const bool has_default = argument.presence == Presence::kDefaulted;
    const bool is_choice = !argument.choices.empty();
    arguments.emplace_back(is_choice ? flag.name() + " WORD" : spelling,
                           argument.help + (is_choice ? " One of " + numbered_choices(argument) + "." : "") +
                               (has_default ? " (default " + default_text(argument) + ")" : ""));
  }
  Rows outputs;
  for (const Parameter& output : op.parameters(ParameterKind::kOutput)) {
    usage += " [-o " + output.name + ".npy]";
    outputs.emplace_back(output.name, output.help);
  }

  std::string text = join_text(op.summary(), "\n\nUsage: ", usage, "\n", section("Inputs", inputs),
                               section("Arguments", arguments), section("Outputs", outputs), "\n");
  if (!op.synonyms().empty()) text += "Synonyms: " + comma_separated(op.synonyms()) + "\n";
  return text + join_text("Hash: ", op.hash(), "\n");
}

std::string describe_runtime() {
  return two_columns({{"version", version()},
                      {"simd", simd_target()},
                      {"threads", std::to_string(thread_limit())},
                      {"devices", comma_separated(devices())},
                      {"cuda", cuda_status()}});
}

}  // namespace tadpole::cli
