#include "run.h"

#include "inputs.h"
#include "tadpole/io.h"

namespace tadpole::cli {
namespace {

void check_output_paths(const Op& op, const std::vector<std::string>& paths) {
  const size_t count = op.parameters(ParameterKind::kOutput).size();
  if (!paths.empty() && paths.size() != count) {
    fail(ErrorCode::kInvalidArgument, op.name(), ": has ", count, " output(s), but got ", paths.size(),
         " -o; give one for each", paths.size() < count ? " (-o /dev/null drops one)" : "");
  }
  for (const std::string& path : paths) {
    // These hold many arrays, which one .npy under the same name would destroy.
    if (path.ends_with(".npz") || path.ends_with(".safetensors") ||
        path.find(".safetensors:") != std::string::npos) {
      fail(ErrorCode::kInvalidArgument, path, ": -o writes only .npy files");
    }
  }
}

}  // namespace

std::string run_op(const Op& op, const RunRequest& request) {
  check_output_paths(op, request.output_paths);
  const std::vector<NDArray> results = op.run(read_inputs(op, request.inputs), request.arguments);

  std::string text;
  std::vector<std::pair<std::string, NDArray>> files;
  for (size_t i = 0; i < results.size(); ++i) {
    if (request.output_paths.empty()) {
      if (results.size() > 1) text += op.parameters(ParameterKind::kOutput)[i].name + ": ";
      text += to_string(results[i]) + "\n";
    } else {
      files.emplace_back(request.output_paths[i] == "-" ? "/dev/stdout" : request.output_paths[i],
                         results[i]);
    }
  }
  save_npy(files);
  return text;
}

}  // namespace tadpole::cli
