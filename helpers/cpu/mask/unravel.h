#pragma once

#include <cstdint>
#include <span>

namespace tadpole::kernels {

/// Distances must be below this, for the quotients to be exact in float arithmetic.
inline constexpr int64_t kUnravelWindow = int64_t{1} << 20;

/// Turns flat positions `base + distances[n]` of a C-order shape into coordinates, with no integer division
/// for each. Coordinate `axis` of position n goes to columns[axis * pitch + n]. Overwrites `distances`.
void unravel(int64_t* columns, int64_t pitch, std::span<int32_t> distances, int64_t base,
             std::span<const int64_t> shape);

/// The same for a shape of rank 1 or 2, straight into packed rows of coordinates. Returns false, having done
/// nothing, for a shape that it does not take. With `stream`, whole cache lines may bypass the cache.
bool unravel_to_rows(int64_t* rows, std::span<const int32_t> distances, int64_t base,
                     std::span<const int64_t> shape, bool stream);

}  // namespace tadpole::kernels
