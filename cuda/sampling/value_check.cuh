// The checks of sampling's settings and history, which lie on the device.
#pragma once

#include "cuda/runtime/faults.cuh"
#include "cuda/sampling/operands.cuh"
#include "helpers/common/sampling_math.h"

namespace tadpole::cuda {

/// The values that one call checks, in the CPU's order: each setting's rows, and then the history.
class SamplingValues {
 public:
  explicit SamplingValues(const Shape& logits) : rank_(logits.rank() - 1), vocabulary_(logits.back()) {}

  SamplingValues& add(Setting setting, const Numbers& values) {
    settings_[count_++] = {setting, values};
    size += values.size;
    return *this;
  }

  SamplingValues& add_history(const Numbers& ids) {
    history_ = ids;
    size += ids.size;
    return *this;
  }

  /// Runs `work` unless a value is bad. In deferred mode it always runs, and its kernels must write nothing
  /// if is_refused. `shape` is the history's, or any other that begins with the rows.
  void guard(const Shape& shape, FunctionRef<void(int32_t* seen_bad)> work) const {
    if (size == 0) return work(nullptr);
    with_checked(*this, shape, false, OnFailure::kKeepOutput, work);
  }

  __device__ __forceinline__ bool is_bad(int64_t position) const {
    const int part = locate(position);
    if (part < count_) return !in_range(settings_[part].setting, settings_[part].values.real(position));
    const int64_t id = history_.integer(position);
    return id >= vocabulary_ || (id < 0 && !is_signed_integer(history_.type));
  }

  __device__ __forceinline__ void describe(int64_t position, IndexFault& fault) const {
    const int part = locate(position);
    fault.position = position;
    if (part < count_) {
      fault.kind = IndexFault::Kind::kSetting;
      fault.setting = settings_[part].setting;
      fault.rank = rank_;
      fault.value = std::bit_cast<int64_t>(settings_[part].values.real(position));
    } else {
      fault.kind = IndexFault::Kind::kHistory;
      fault.type = history_.type;
      fault.value = history_.integer(position);
      fault.bound = vocabulary_;
    }
  }

  int64_t size = 0;

 private:
  static constexpr int kMaxSettings = 4;

  struct Part {
    Setting setting;
    Numbers values;
  };

  /// The setting that holds a position, or count_ for the history. The position becomes one within it.
  __device__ __forceinline__ int locate(int64_t& position) const {
    int part = 0;
    while (part < count_ && position >= settings_[part].values.size)
      position -= settings_[part++].values.size;
    return part;
  }

  Part settings_[kMaxSettings] = {};
  int count_ = 0;
  Numbers history_;
  int rank_;
  int64_t vocabulary_;
};

__device__ __forceinline__ bool is_refused(const int32_t* seen_bad) {
  return seen_bad != nullptr && *seen_bad != 0;
}

}  // namespace tadpole::cuda
