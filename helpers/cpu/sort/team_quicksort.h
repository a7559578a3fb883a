#pragma once

#include "helpers/cpu/sort/quicksort.h"
#include "helpers/cpu/sort/team.h"

namespace tadpole::cpu {

using RangeFinisher = FunctionRef<void(int64_t begin, int64_t end)>;

/// Sorts keys in place, on all of the team's threads. It allocates nothing. `finish` gets ranges that cover
/// the keys once, each when the sort is done with it, and so while it is in the cache.
void sort_integers(
    const kernels::Quicksort& quicksort, std::byte* keys, int64_t count, kernels::KeyBounds bounds, Team team,
    RangeFinisher finish = [](int64_t, int64_t) {});

}  // namespace tadpole::cpu
