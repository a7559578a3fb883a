// The CUDA back end's helpers. The library reaches them only through helper_table(), which
// cuda/backend.cpp defines, or else cuda/absent/backend.cpp. So all other objects are the same in every
// build.
#pragma once

#include "helpers/common/signatures.h"

namespace tadpole::cuda {

struct PackedMask {
  NDArray words;        ///< One bit for each element, in C order.
  NDArray hits_before;  ///< For each tile of the mask, and then for its end.
  int64_t size;
};

#define TADPOLE_HELPER(NAME, ...) std::type_identity_t<__VA_ARGS__> NAME;
#include "helpers/common/helper_list.inc"
#undef TADPOLE_HELPER

struct HelperTable {
#define TADPOLE_HELPER(NAME, ...) std::add_pointer_t<__VA_ARGS__> NAME;
#include "helpers/common/helper_list.inc"  // NOLINT(readability-duplicate-include)
#undef TADPOLE_HELPER
};

/// Null without a CUDA back end, but then no array on a GPU gets as far as a helper.
const HelperTable* helper_table();

}  // namespace tadpole::cuda
