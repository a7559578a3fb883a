// The command line's grammar. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <optional>
#include <system_error>

#include "describe.h"
#include "flags.h"
#include "graph.h"
#include "run.h"
#include "value_text.h"

namespace tadpole::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

bool is_flag(const std::string& word) {
  return word.starts_with("--") || word.starts_with("-o") || word == "-h";
}

// CLI11 would take -inf for a flag and split [1,2] into two words. A space in front hides both from it.

std::string shielded(const std::string& word) {
  if (word.starts_with("-o=")) return "--output" + word.substr(2);  // or the file's name would start with '='
  return word.find_first_of("[- ") == 0 && !is_flag(word) ? " " + word : word;
}

std::string unshielded(const std::string& word) {
  return word.starts_with(' ') ? word.substr(1) : word;
}

/// CLI11 would take the next flag for a file's name that was left out.
std::string fault_in_output(const std::string& path) {
  return is_flag(path) ? "expected a file, but got " + path + " (if it is a file, write ./" + path + ")" : "";
}

/// A bool flag that comes last, or before another flag, means true.
void complete_bare_flag(std::vector<std::string>& words, const std::string& name, const std::string& alias) {
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    const bool has_value = i + 1 < words.size() && !is_flag(words[i + 1]);
    if ((words[i] == name || words[i] == alias) && !has_value) words[i] += "=true";
  }
}

/// Acts on each --load-ops and takes it out, because the ops decide how the other words are read.
void load_libraries(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--";) {
    const size_t sign = word->find('=');
    if (word->substr(0, sign) != "--load-ops" && word->substr(0, sign) != "--load_ops") {
      ++word;
      continue;
    }
    const bool is_apart = sign == std::string::npos;
    if (is_apart && (word + 1 == words.end() || is_flag(word[1])))
      throw CLI::ParseError("--load-ops: expected a file", kBadUsage);
    load_ops(is_apart ? word[1] : word->substr(sign + 1));
    word = words.erase(word, word + (is_apart ? 2 : 1));
  }
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", version());
    app_.require_subcommand(0, 1);
    help_->add_option("OP", op_name_, "An op's name");
    run_->add_option("OP", op_name_, "An op's name, from 'tadpole ops'")->required();
    add_run_options(*run_);
    run_->footer(
        "Give inputs in their declared order, or as NAME=INPUT.\n"
        "An op's arguments are flags, --NAME VALUE. 'tadpole help OP' lists them.");
    add_graph_options();
    app_.footer("The command that the Python package installs also has 'tadpole import-onnx'.");
    for (CLI::App* command : {&app_, ops_, help_, run_, graph_compile_, graph_show_, graph_run_}) {
      command->add_option("--load-ops", "Load a shared library of your own ops; may be repeated")
          ->type_name("FILE");
    }
    for (CLI::App* command : {run_, graph_run_, info_}) {
      command
          ->add_option_function<int>("--threads", set_thread_limit,
                                     "The most threads to use; 0 for the default")
          ->type_name("N")
          ->transform(unshielded);
    }
  }

  /// Returns what to print.
  std::string execute(std::vector<std::string> words) {
    load_libraries(words);
    if (!words.empty() && !words.front().starts_with('-')) require_command(words.front());
    try {
      if (!words.empty() && words.front() == "run") add_op_flags(words);
      parse(words);
    } catch (const CLI::CallForHelp&) {
      return app_.help();
    } catch (const CLI::CallForVersion&) {
      return std::string(version()) + "\n";
    }
    if (ops_->parsed()) return describe_ops();
    if (info_->parsed()) return describe_runtime();
    if (run_->parsed()) return run_op(find_op(op_name_), request_);
    if (graph_compile_->parsed()) {
      compile_graph(graph_path_, compiled_path_);
      return "";
    }
    if (graph_show_->parsed()) return show_graph(graph_path_, as_dot_);
    if (graph_run_->parsed()) return run_graph(graph_path_, request_, with_profile_);
    if (graph_->parsed()) return graph_->help("tadpole");
    for (const CLI::App* command : {ops_, help_, info_, run_, graph_}) {
      if (command->get_name() == op_name_) return command->help("tadpole");
    }
    if (!op_name_.empty()) return describe_op(find_op(op_name_));
    app_.clear();
    return app_.help();
  }

  /// The command that explains what went wrong.
  std::string help_command() const {
    if (const auto chosen = graph_->get_subcommands(); !chosen.empty())
      return "tadpole graph " + chosen.front()->get_name() + " --help";
    if (graph_->parsed()) return "tadpole graph --help";
    return op_ ? "tadpole help " + op_->name() : "tadpole --help";
  }

 private:
  void require_command(const std::string& word) const {
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    if (std::ranges::count(names, word) != 0) return;
    throw CLI::ParseError("unknown command '" + word + "'; expected " + comma_separated(names), kBadUsage);
  }

  void add_run_options(CLI::App& command) {
    command
        .add_option("INPUT", request_.inputs,
                    "FILE.npy, FILE.npz:NAME, FILE.safetensors:NAME, INDEX.json:NAME, "
                    "or a literal such as 0.5, [[1,0],[0,1]] or 0:float16[8,3]")
        ->transform(unshielded);
    command
        .add_option("-o,--output", request_.output_paths,
                    "Save to a .npy file instead of printing; one for each output")
        ->type_name("FILE")
        ->allow_extra_args(false)
        ->check(fault_in_output)
        ->transform(unshielded);
    command.add_option("--device", request_.device, "Where to run: cpu (default), cuda or cuda:N")
        ->type_name("DEVICE")
        ->transform(unshielded);
  }

  void add_graph_options() {
    graph_->require_subcommand(0, 1);
    for (CLI::App* command : {graph_compile_, graph_show_, graph_run_}) {
      command->add_option("GRAPH", graph_path_, "A graph file, or the JSON form")
          ->required()
          ->transform(unshielded);
    }
    graph_compile_->add_option("-o,--output", compiled_path_, "The graph file to write")
        ->type_name("FILE")
        ->required()
        ->check(fault_in_output)
        ->transform(unshielded);
    graph_show_->add_flag("--dot", as_dot_, "Print for Graphviz");
    add_run_options(*graph_run_);
    graph_run_->add_flag("--profile", with_profile_, "Print each node's time and bytes to standard error");
    graph_run_->footer("Give inputs and outputs in their declared order, or as NAME=INPUT and -o NAME=FILE.");
  }

  void parse(const std::vector<std::string>& words) {
    std::vector<std::string> reversed;
    std::transform(words.rbegin(), words.rend(), std::back_inserter(reversed), shielded);
    app_.parse(reversed);
  }

  /// The op decides which flags exist, so a first pass finds its name.
  void add_op_flags(std::vector<std::string>& words) {
    run_->allow_extras();
    try {
      parse(words);
    } catch (
        const CLI::CallForHelp&) {  // NOLINT(bugprone-empty-catch): the second pass shows the op's flags too
    }
    run_->allow_extras(false);
    const CLI::Option* name = run_->get_option("OP");
    if (name->empty()) return;

    const std::string op_name = unshielded(name->results().front());
    if (const auto place = std::ranges::find(words, op_name); place > words.begin() && place != words.end()) {
      const std::string& before = place[-1];
      if (before.find('=') == std::string::npos && before != "--" &&
          std::ranges::count(run_->remaining(), before) != 0) {
        throw CLI::ParseError(before + " comes before the op's name; expected OP first", kBadUsage);
      }
    }
    op_ = find_op(op_name);
    for (const Flag& flag : flags_of(*op_)) {
      const std::string underscored = "--" + flag.parameter->name;
      const auto store = [this, flag](const std::string& text) {
        request_.arguments.emplace_back(flag.parameter->name, flag.parse(unshielded(text)));
      };
      run_->add_option_function<std::string>(
              flag.name() + (underscored == flag.name() ? "" : "," + underscored), store,
              flag.parameter->help)
          ->type_name(flag.value_name());
      if (flag.kind == ParameterKind::kBool) complete_bare_flag(words, flag.name(), underscored);
    }
  }

  CLI::App app_{"Fast, exact tensor selection ops.", "tadpole"};
  CLI::App* ops_ = app_.add_subcommand("ops", "List the ops");
  CLI::App* help_ = app_.add_subcommand("help", "Describe an op");
  CLI::App* info_ = app_.add_subcommand("info", "Show the version, SIMD target, threads and devices");
  CLI::App* run_ = app_.add_subcommand("run", "Run an op on files or literals");
  CLI::App* graph_ = app_.add_subcommand("graph", "Compile, show or run a graph of ops");
  CLI::App* graph_compile_ = graph_->add_subcommand("compile", "Check a graph and save it as a graph file");
  CLI::App* graph_show_ = graph_->add_subcommand("show", "Print a graph's inferred shapes and its plan");
  CLI::App* graph_run_ = graph_->add_subcommand("run", "Run a graph on files or literals");
  std::string graph_path_;
  std::string compiled_path_;
  bool as_dot_ = false;
  bool with_profile_ = false;
  std::string op_name_;
  std::optional<Op> op_;
  RunRequest request_;
};

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

int report(const char* message, int status) {
  std::cerr << "tadpole: " << message << "\n";
  return status;
}

int run_command(const std::vector<std::string>& words) {
  CommandLine command_line;
  try {
    print(command_line.execute(words));
    return 0;
  } catch (const CLI::ParseError& error) {
    return report(
        detail::join_text(detail::printable(error.what()), "; see '", command_line.help_command(), "'")
            .c_str(),
        kBadUsage);
  }
}

}  // namespace
}  // namespace tadpole::cli

int main(int argc, char** argv) {
  using tadpole::cli::kFailed;
  // A failed write should be reported and cleaned up, not end the process.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  try {
    return tadpole::cli::run_command({argv + std::min(argc, 1), argv + argc});
  } catch (const std::bad_alloc&) {
    return tadpole::cli::report("out of memory", kFailed);
  } catch (const std::exception& error) {
    return tadpole::cli::report(error.what(), kFailed);
  }
}
