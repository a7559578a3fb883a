#pragma once

#include "helpers/cpu/sort/quicksort.h"
#include "helpers/cpu/sort/team.h"

namespace tadpole::cpu {

/// Sorts keys in place, on all of the team's threads. It allocates nothing.
void sort_integers(const kernels::Quicksort& quicksort, std::byte* keys, int64_t count,
                   kernels::KeyBounds bounds, Team team);

}  // namespace tadpole::cpu
