// Stores that bypass the cache. They save reading the output's old contents, but only pay when the result
// would not have stayed in the cache anyway.
#pragma once

#include <cstdint>

namespace tadpole::cpu {

/// `traffic` counts the bytes read and written by the whole call.
bool should_stream(int64_t traffic);

/// Makes this thread's streamed stores visible to others. Call it at the end of each range of a parallel_for.
void finish_streaming(bool streamed);

}  // namespace tadpole::cpu
