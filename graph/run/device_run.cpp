#include "graph/run/device_run.h"

#include <unordered_map>

#include "tadpole/stream.h"

namespace tadpole::graph {
namespace {

class DeviceRun {
 public:
  DeviceRun(const Plan& plan, Device device, DeviceConstants& constants, std::span<const NDArray> inputs)
      : plan_(plan), device_(device), constants_(constants), inputs_(inputs) {}

  std::vector<NDArray> run(Profile* profile) {
    const auto run_and_wait = [&](size_t index) {
      // Not sooner, because the profile reads a step's operands after it.
      if (index > 0) release(plan_.steps[index - 1]);
      const bool is_view = run_step(plan_.steps[index]);
      if (profile != nullptr) synchronize(device_);
      return is_view;
    };
    run_steps(plan_, profile, run_and_wait,
              [this](size_t value) -> const NDArray& { return array_of(value); });
    std::vector<NDArray> results;
    for (const size_t id : plan_.outputs) {
      const NDArray* constant = plan_.values[id].constant;
      const NDArray& array = constant != nullptr ? constants_.on(device_, *constant) : array_of(id);
      results.push_back(live_.contains(id) ? array : array.copy());
    }
    return results;
  }

 private:
  const NDArray& array_of(size_t value) const {
    if (value < inputs_.size()) return inputs_[value];
    const NDArray* constant = plan_.values[value].constant;
    return constant != nullptr ? *constant : live_.at(value);
  }

  void release(const Step& step) {
    for (const size_t value : step.last_uses) live_.erase(value);
  }

  /// A step that works out a parameter from inputs on the CPU stays there, and its constants with it.
  InputList inputs_of(const Step& step) {
    const auto is_parameter = [&](size_t n) {
      return step.op->parameters(ParameterKind::kInput)[n].read_on_cpu;
    };
    Device device = device_;
    for (size_t n = 0; n < step.inputs.size(); ++n) {
      if (!is_parameter(n) && plan_.values[step.inputs[n]].constant == nullptr)
        device = array_of(step.inputs[n]).device();
    }
    InputList inputs;
    for (const size_t value : step.inputs) {
      const bool uploads = plan_.values[value].constant != nullptr && !is_parameter(inputs.size()) &&
                           device.type != DeviceType::kCpu;
      inputs.push_back(uploads ? &constants_.on(device, array_of(value)) : &array_of(value));
    }
    return inputs;
  }

  bool run_step(const Step& step) {
    const InputList inputs = inputs_of(step);
    const detail::Call call = step.arguments.call(inputs);
    detail::Execution execution(*step.op, call);
    if (const std::optional<NDArray> view = planned_view(step, execution)) {
      live_.emplace(step.outputs[0], *view);
      return true;
    }
    if (step.placement == Placement::kInPlace) {
      execution.run_into_own(std::span(inputs.data(), 1));
      live_.emplace(step.outputs[0], *inputs[0]);
      return false;
    }
    const detail::OutputArrays& results = execution.run();
    for (size_t n = 0; n < results.size(); ++n) live_.emplace(step.outputs[n], results[n]);
    return false;
  }

  const Plan& plan_;
  Device device_;
  DeviceConstants& constants_;
  std::span<const NDArray> inputs_;
  std::unordered_map<size_t, NDArray> live_;
};

}  // namespace

const NDArray& DeviceConstants::on(Device device, const NDArray& constant) {
  const std::lock_guard lock(mutex_);
  const std::pair key(device.id, &constant);
  if (const auto found = uploaded_.find(key); found != uploaded_.end()) return found->second;
  const StreamScope default_stream(nullptr);  // the caller's may not outlive the graph
  return uploaded_.emplace(key, constant.to(device)).first->second;
}

std::vector<NDArray> run_on_device(const Plan& plan, Device device, DeviceConstants& constants,
                                   std::span<const NDArray> inputs, Profile* profile) {
  return DeviceRun(plan, device, constants, inputs).run(profile);
}

}  // namespace tadpole::graph
