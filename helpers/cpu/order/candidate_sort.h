#pragma once

#include "helpers/cpu/order/key_search.h"

namespace tadpole::cpu {

/// Sorts the list, best key first, keeping the order of equal keys. `spare` has room for as many.
void sort_candidates(const kernels::Candidates& list, const kernels::Candidates& spare);

}  // namespace tadpole::cpu
