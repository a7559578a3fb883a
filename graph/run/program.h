#pragma once

#include <array>
#include <atomic>

#include "graph/run/workspace.h"
#include "runtime/tally.h"

namespace tadpole::graph {

/// What a Graph shares between its copies: the model, its plan, and what runs keep for later ones.
class Program {
 public:
  explicit Program(Model model);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  const Model& model() const { return model_; }
  const Plan& plan() const { return plan_; }

  std::vector<NDArray> run(std::span<const NDArray> inputs, Profile* profile) const;

 private:
  static constexpr size_t kMaxIdle = 256;

  void check_inputs(std::span<const NDArray> inputs) const;
  std::unique_ptr<Workspace> take_workspace() const;
  void keep(std::unique_ptr<Workspace> workspace) const;

  Model model_;
  Plan plan_;
  Tally tally_{Tallied::kOtherHostBytes, sizeof(Program) + sizeof(Workspace)};

  /// This holds, for each symbol, the input and the axis where it first stands.
  std::vector<std::pair<size_t, size_t>> symbol_sources_;

  /// Idle workspaces for the CPU are kept without a lock, which a forked child could inherit while it is
  /// held.
  mutable std::array<std::atomic<Workspace*>, kMaxIdle> idle_{};
  mutable DeviceConstants device_constants_;
};

}  // namespace tadpole::graph
