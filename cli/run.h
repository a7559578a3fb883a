#pragma once

#include <string>
#include <vector>

#include "tadpole/op.h"

namespace tadpole::cli {

struct RunRequest {
  std::vector<std::string> inputs;
  Arguments arguments;
  std::string device = "cpu";
  std::vector<std::string> output_paths;
};

/// The value of --device.
Device parse_device(std::string_view text);

/// Runs the op and saves its results. With no output paths, it returns them as text instead.
std::string run_op(const Op& op, const RunRequest& request);

}  // namespace tadpole::cli
