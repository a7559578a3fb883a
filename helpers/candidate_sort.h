#pragma once

#include "helpers/kernels/key_search.h"

namespace tadpole::helpers {

/// Sorts the list, best key first, keeping the order of equal keys. `spare` has room for as many.
void sort_candidates(const kernels::Candidates& list, const kernels::Candidates& spare);

}  // namespace tadpole::helpers
