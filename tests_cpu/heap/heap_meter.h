// Measures what the process asks of malloc and its relatives, and refuses some of it.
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

/// Blocks and mappings that it has taken, less those that it has freed.
int64_t blocks_held_by_this_thread();

/// This thread's next `spared` allocations and mappings succeed. The one after them fails, and if the
/// shortage `lasts`, all later ones.
void start_shortage(int64_t spared, bool lasts);

/// Whether anything was refused.
bool end_shortage();

/// How often libtadpole.so has taken the lock of a function's static variable.
int64_t statics_locked_by_library();

}  // namespace heap
