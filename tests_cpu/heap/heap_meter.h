// Measures what the whole process asks of malloc and its relatives.
#pragma once

#include <cstdint>

namespace heap {

struct Use {
  int64_t allocations = 0;
  int64_t bytes = 0;  ///< The sum of all requests, freed or not.
};

/// False under a sanitizer, which has its own malloc, and without glibc.
bool is_metered();

Use used_so_far();

}  // namespace heap
