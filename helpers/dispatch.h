// What an op calls: helpers::NAME for each helper of helpers/common/helper_list.inc. It runs on the device of
// its arrays.
#pragma once

#include <variant>

#include "cuda/helpers.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/mask/mask_bits.h"
#include "runtime/device.h"

namespace tadpole::helpers {

/// Either back end's packed mask.
class PackedMask {
 public:
  // NOLINTBEGIN(google-explicit-constructor): Helper passes it to and from both back ends
  PackedMask(cpu::PackedMask&& mask) : mask_(std::move(mask)) {}
  PackedMask(cuda::PackedMask&& mask) : mask_(std::move(mask)) {}
  operator const cpu::PackedMask&() const { return std::get<cpu::PackedMask>(mask_); }
  operator const cuda::PackedMask&() const { return std::get<cuda::PackedMask>(mask_); }
  // NOLINTEND(google-explicit-constructor)

  bool is_on_gpu() const { return std::holds_alternative<cuda::PackedMask>(mask_); }

 private:
  std::variant<cpu::PackedMask, cuda::PackedMask> mask_;
};

inline PackedMask pack_computed_mask(const ComputedMask& mask) {
  return cpu::MaskBits(mask);
}

template <typename Argument>
bool is_on_gpu(const Argument& argument) {
  if constexpr (std::is_same_v<Argument, NDArray>) return on_cuda(argument);
  if constexpr (std::is_same_v<Argument, PackedMask>) return argument.is_on_gpu();
  return false;
}

/// Each call names its own CPU function, so the linker drops those that a selective build never calls.
template <typename Signature, auto OnCpu, auto OnGpu>
struct Helper;

template <typename Result, typename... Parameters, auto OnCpu, auto OnGpu>
struct Helper<Result(Parameters...), OnCpu, OnGpu> {
  Result operator()(Parameters... arguments) const {
    if ((is_on_gpu(arguments) || ...)) return (cuda::helper_table()->*OnGpu)(arguments...);
    return OnCpu(arguments...);
  }
};

// NOLINTBEGIN(readability-identifier-naming): they are called as functions
#define TADPOLE_HELPER(NAME, ...) \
  inline constexpr Helper<__VA_ARGS__, cpu::NAME, &cuda::HelperTable::NAME> NAME;
#include "helpers/common/helper_list.inc"
#undef TADPOLE_HELPER
// NOLINTEND(readability-identifier-naming)

}  // namespace tadpole::helpers
