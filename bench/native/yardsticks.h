#pragma once

#include <cstddef>
#include <cstdint>

/// A memcpy, split evenly over threads.
void plain_copy(std::byte* to, const std::byte* from, size_t bytes, size_t threads);

/// Loads a byte of each cache line, and gives their sum. Each thread reads its part as so many interleaved
/// streams, since on some CPUs one stream does not fill the way to memory.
uint64_t plain_read(const uint8_t* from, size_t bytes, size_t threads, size_t streams);
