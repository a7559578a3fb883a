#include "run.h"

#include <charconv>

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

Device parse_device(std::string_view text) {
  constexpr std::string_view kNumbered = "cuda:";
  if (text == "cpu") return {};
  Device gpu{DeviceType::kCuda, 0};
  if (text == "cuda") return gpu;
  if (text.starts_with(kNumbered)) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + kNumbered.size(), end, gpu.id);
    if (error == std::errc() && stop == end && gpu.id >= 0) return gpu;
  }
  fail(ErrorCode::kInvalidArgument, "--device takes cpu, cuda or cuda:N, but got '", text, "'");
}

std::vector<NDArray> run_on(Device device, const Op& op, const RunRequest& request) {
  std::vector<NDArray> inputs = read_inputs(op, request.inputs);
  const std::vector<Parameter>& declared = op.parameters(ParameterKind::kInput);
  for (size_t i = 0; i < std::min(inputs.size(), declared.size()); ++i) {
    if (!declared[i].read_on_cpu) inputs[i] = inputs[i].to(device);
  }
  std::vector<NDArray> results = op.run(inputs, request.arguments);
  for (NDArray& result : results) result = result.to(Device{});
  return results;
}

}  // namespace

std::string run_op(const Op& op, const RunRequest& request) {
  check_output_paths(op, request.output_paths);
  const std::vector<NDArray> results = run_on(parse_device(request.device), op, request);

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
