#include "run.h"

#include <charconv>

#include "inputs.h"
#include "results.h"

namespace tadpole::cli {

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
  fail(ErrorCode::kInvalidArgument, "--device takes cpu, cuda or cuda:N, but got '", detail::printable(text),
       "'");
}

std::string run_op(const Op& op, const RunRequest& request) {
  std::vector<std::string> names;
  for (const Parameter& output : op.parameters(ParameterKind::kOutput)) names.push_back(output.name);
  check_output_paths(op.name(), names.size(), request.output_paths);
  const Device device = parse_device(request.device);

  const NamedInputs inputs = read_inputs(op, request.inputs, request.arguments, device);
  return deliver(op.run({}, request.arguments, inputs), names, request.output_paths);
}

}  // namespace tadpole::cli
