// malloc and free, counted for allocated_bytes(). Large blocks are reused, and do not count while they wait.
#pragma once

#include <cstddef>

namespace tadpole {

void* counted_malloc(size_t bytes) noexcept;

/// `bytes` is what was asked for.
void counted_free(void* block, size_t bytes) noexcept;

}  // namespace tadpole
