#pragma once

#include <cstddef>

/// The benchmark's yardstick: memcpy, split evenly over threads.
void plain_copy(std::byte* to, const std::byte* from, size_t bytes, size_t threads);
