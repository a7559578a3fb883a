#pragma once

namespace tadpole::kernels {

/// Whether memory is quicker when a loop works on several stretches of it in turn. Intel's prefetcher runs
/// only so far ahead within each page.
extern const bool kInterleavingPays;

}  // namespace tadpole::kernels
