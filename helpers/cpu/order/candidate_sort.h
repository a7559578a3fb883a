#pragma once

#include "helpers/cpu/order/key_search.h"

namespace tadpole::cpu {

/// Sorts the list, best key first, keeping the order of equal keys. `spare` has room for as many.
///
/// Highway's vqsort, on keys packed with their positions, wins near a million keys. On 100 to 100,000 it is
/// about level with AVX-512, and mostly slower with AVX2. It would also add a library of 1.6 MB to every
/// package.
void sort_candidates(const kernels::Candidates& list, const kernels::Candidates& spare);

}  // namespace tadpole::cpu
