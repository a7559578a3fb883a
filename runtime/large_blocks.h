// Blocks so large that glibc's malloc maps each one afresh, and the kernel then clears every page, which
// takes as long as most ops. The last few that were freed are kept for reuse, by any thread.
#pragma once

#include <cstddef>

namespace tadpole {

/// glibc's threshold, less a page for its rounding. It keeps smaller blocks itself.
inline constexpr size_t kMinLargeBytes = (size_t{32} << 20) - (size_t{64} << 10);

/// The most that is kept.
inline constexpr size_t kMaxKeptBytes = size_t{256} << 20;

/// Faulting in 4 KB pages costs several times what a kernel then spends writing them.
void prefer_huge_pages(void* data, size_t bytes) noexcept;

/// As malloc.
void* take_large_block(size_t bytes) noexcept;

void give_back_large_block(void* memory) noexcept;

/// Returns whether there were any.
bool free_kept_blocks() noexcept;

}  // namespace tadpole
