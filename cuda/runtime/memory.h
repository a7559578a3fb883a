// Memory of the current device, in the order of the current stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tadpole::cuda {

/// From the library's own pool, to which it returns in the order of the same stream.
std::shared_ptr<void> allocate(int64_t bytes);

/// Orders the current stream after the one that allocated `memory`, and the release after both.
void share_with_stream(const std::shared_ptr<void>& memory);

/// Throws unless kernels can reach `address`. During a capture it cannot tell.
void require_reachable(const void* address);

// Both wait for the stream, so the host's memory is the caller's again when they return.
void upload(void* device, const void* host, size_t bytes);
void download(void* host, const void* device, size_t bytes);

}  // namespace tadpole::cuda
