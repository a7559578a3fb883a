#include "graph/run/program.h"

#include "array/type_error.h"
#include "graph/plan/describe.h"

namespace tadpole::graph {
namespace {

/// Estimates what a model, its plan and a workspace take beside the elements of their arrays.
size_t bookkeeping_bytes(const Model& model, const Plan& plan) {
  constexpr size_t kBytesPerNode = 768;
  constexpr size_t kBytesPerValue = 512;
  size_t bytes = model.nodes.size() * kBytesPerNode + plan.values.size() * kBytesPerValue;
  for (const Node& node : model.nodes) {
    for (const auto& argument : node.arguments) {
      const auto* list = std::get_if<std::vector<int64_t>>(&argument.second);
      bytes += sizeof argument + (list != nullptr ? 2 * sizeof(int64_t) * list->size() : 0);
    }
    for (const auto* names : {&node.inputs, &node.outputs}) {
      for (const std::string& name : *names) bytes += 2 * (sizeof(std::string) + name.size());
    }
  }
  return bytes;
}

}  // namespace

Program::Program(Model model) : model_(std::move(model)), plan_(resolve(model_)) {
  fold_constants(model_, plan_);
  infer_types(model_, plan_);
  fuse_elementwise(plan_);
  plan_memory(plan_);
  tally_.add(bookkeeping_bytes(model_, plan_));
  for (size_t input = 0; input < plan_.input_symbols.size(); ++input) {
    for (size_t axis = 0; axis < plan_.input_symbols[input].size(); ++axis) {
      if (plan_.input_symbols[input][axis] == symbol_sources_.size())
        symbol_sources_.emplace_back(input, axis);
    }
  }
}

Program::~Program() {
  for (const std::atomic<Workspace*>& workspace : idle_) delete workspace.load();
}

std::vector<NDArray> Program::run(std::span<const NDArray> inputs, Profile* profile) const {
  if (profile != nullptr) profile->clear();
  check_inputs(inputs);
  if (const auto on_gpu = std::ranges::find_if(inputs, on_cuda); on_gpu != inputs.end()) {
    return Workspace(plan_, on_gpu->device(), device_constants_).run(inputs, profile);
  }
  std::unique_ptr<Workspace> workspace = take_workspace();
  std::vector<NDArray> results = workspace->run(inputs, profile);
  keep(std::move(workspace));
  return results;
}

void Program::check_inputs(std::span<const NDArray> inputs) const {
  if (inputs.size() != model_.inputs.size()) {
    fail(ErrorCode::kInvalidArgument, "got ", inputs.size(), " inputs; the graph takes ",
         model_.inputs.size());
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    const NDArray& given = inputs[index];
    const GraphInput& declared = model_.inputs[index];
    const auto refuse = [&](const auto&... why) {
      const std::string message =
          detail::join_text("input '", detail::printable(declared.name), "' is ", given.dtype(), " ",
                            given.shape(), "; expected ", type_text(plan_.values[index]), why...);
      if (given.dtype() != declared.dtype) fail_type(message);
      fail(ErrorCode::kInvalidArgument, message);
    };
    if (given.dtype() != declared.dtype || given.shape().size() != declared.shape.size()) refuse();
    for (size_t axis = 0; axis < declared.shape.size(); ++axis) {
      const size_t symbol = plan_.input_symbols[index][axis];
      if (symbol == kNone) {
        if (given.shape()[axis] != std::get<int64_t>(declared.shape[axis])) refuse();
        continue;
      }
      const auto [source, source_axis] = symbol_sources_[symbol];
      if (const int64_t length = inputs[source].shape()[source_axis]; given.shape()[axis] != length) {
        refuse(", where input '", detail::printable(model_.inputs[source].name), "' makes ",
               detail::printable(plan_.symbols[symbol]), " ", length);
      }
    }
    if (!given.has_values()) refuse(" with data, not a placeholder");
    if (on_cuda(given)) {
      const DeviceScope scope(given.device());
      require_on_device(given, declared.name);
    } else {
      require_usable(given.device());
    }
  }
}

std::unique_ptr<Workspace> Program::take_workspace() const {
  for (std::atomic<Workspace*>& place : idle_) {
    if (place.load(std::memory_order_relaxed) == nullptr) continue;
    if (Workspace* found = place.exchange(nullptr)) return std::unique_ptr<Workspace>(found);
  }
  return std::make_unique<Workspace>(plan_, Device{}, device_constants_);
}

void Program::keep(std::unique_ptr<Workspace> workspace) const {
  Workspace* const spare = workspace.release();
  for (std::atomic<Workspace*>& place : idle_) {
    Workspace* empty = nullptr;
    if (place.load(std::memory_order_relaxed) == nullptr && place.compare_exchange_strong(empty, spare))
      return;
  }
  delete spare;
}

}  // namespace tadpole::graph
