// Memory of the current device, in the order of the current stream.
#pragma once

#include <cstdint>
#include <memory>

namespace tadpole::cuda {

/// From the library's own pool, to which it returns in the order of the same stream.
std::shared_ptr<void> allocate(int64_t bytes);

/// Orders the current stream after the one that allocated `memory`, and the release after both.
void share_with_stream(const std::shared_ptr<void>& memory);

/// Throws unless kernels can reach `address`. During a capture it cannot tell.
void require_reachable(const void* address);

}  // namespace tadpole::cuda
