// Writes docs/ops.md from the ops' declarations.
#include <string>

#include "cli/value_text.h"
#include "generators.h"

namespace tadpole {
namespace {

using detail::join_text;
using enum ParameterKind;

constexpr const char* kIntroduction =
    R"(<!-- Generated from the declarations in ops/. To update it: cmake --build build --target op_reference -->
# Op reference

Every op follows [the same rules](semantics.md). [equivalents.md](equivalents.md) gives each one's spelling in other
libraries, and `tadpole help OP` prints what is here.

Parameters are listed in the order that the C API takes them: inputs, then the integer (i), float (t), bool (b) and
type (d) arguments. An op's lists follow its other integer arguments, one after another, and have one length.
A CPU input may stay on the CPU when the others are on a GPU, which saves a synchronisation.
)";

/// Keeps Markdown from reading a table's bars, emphasis or tags into the text, outside its code spans.
std::string escaped(const std::string& text) {
  std::string result;
  bool in_code = false;
  for (const char letter : text) {
    in_code = in_code != (letter == '`');
    if (letter == '|' || (!in_code && (letter == '*' || letter == '<'))) result += '\\';
    result += letter;
  }
  return result;
}

std::string kind_text(ParameterKind kind, const Parameter& parameter) {
  if (kind == kOutput) return "output";
  const std::string optional = parameter.presence == Presence::kOptional ? "optional " : "";
  if (kind == kInput && parameter.presence == Presence::kList)
    return join_text("one or more inputs: ", parameter.types);
  if (kind == kInput)
    return join_text(optional, parameter.read_on_cpu ? "CPU input: " : "input: ", parameter.types);
  const std::string list = kind == kInt ? "i" : kind == kFloat ? "t" : kind == kBool ? "b" : "d";
  if (parameter.presence == Presence::kList) return list + " list";
  if (!parameter.choices.empty())
    return join_text(list, " = ", cli::default_text(parameter), ", of ", cli::numbered_choices(parameter));
  if (parameter.presence == Presence::kDefaulted) return list + " = " + cli::default_text(parameter);
  return optional + list;
}

std::string section(const Op& op) {
  std::string text = join_text("\n## ", op.name(), "\n\n", escaped(op.summary()));
  if (!op.synonyms().empty()) text += " Synonyms: " + cli::comma_separated(op.synonyms()) + ".";
  text += "\n\n| Parameter | Kind | Meaning |\n| --- | --- | --- |\n";
  for (const ParameterKind kind : {kInput, kInt, kFloat, kBool, kType, kOutput}) {
    for (const Parameter& parameter : op.parameters(kind)) {
      text += join_text("| `", parameter.name, "` | ", kind_text(kind, parameter), " | ",
                        escaped(parameter.help), " |\n");
    }
  }
  return text;
}

}  // namespace

std::string op_reference(const std::vector<Op>& ops) {
  std::string text = kIntroduction;
  for (const Op& op : ops) text += section(op);
  return text;
}

}  // namespace tadpole
