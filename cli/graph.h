// The `tadpole graph` commands. Each takes either form of file, and `-` for standard input.
#pragma once

#include <string>

#include "run.h"

namespace tadpole::cli {

void compile_graph(const std::string& path, const std::string& output_path);

std::string show_graph(const std::string& path, bool as_dot);

/// As run_op. The profile goes to standard error, since standard output may hold a result.
std::string run_graph(const std::string& path, const RunRequest& request, bool with_profile);

}  // namespace tadpole::cli
