// Plain loads and stores, built once: a vector would have to search itself for duplicates.
#include "helpers/kernels/scatter_elements.h"

#include <cstring>

#include "helpers/kernels/prefetch.h"
#include "helpers/kernels/scatter_joins.h"

namespace tadpole::kernels {
namespace {

/// Joins Count updates, or none if an index is bad. Without Wraps, a negative index counts as bad.
template <typename Join, int Count, bool Wraps, typename T>
[[gnu::always_inline]] inline bool join_group(T* to, const int64_t* indices, const T* updates,
                                              const IndexRule& rule) {
  uint64_t positions[Count];
  for (int n = 0; n < Count; ++n) {
    const int64_t index = read_once(indices + n);
    positions[n] = Wraps ? rule.position(index) : static_cast<uint64_t>(index);
    if (positions[n] >= rule.bound) [[unlikely]]
      return false;
  }
  for (int n = 0; n < Count; ++n) to[positions[n]] = Join::join(to[positions[n]], updates[n]);
  return true;
}

[[gnu::always_inline]] inline void copy_some(SideCopy& copy) {
  for (int64_t line = 0; line < copy.lines_per_group && copy.bytes >= 64; ++line) {
    std::memcpy(copy.to, copy.from, 64);
    copy.to += 64;
    copy.from += 64;
    copy.bytes -= 64;
  }
}

template <typename Join>
bool scatter_elements(const ElementScatter& shared_job, SideCopy& shared_copy) {
  using T = typename Join::Target;
  const ElementScatter job = shared_job;  // the stores cannot change a copy
  SideCopy copy = shared_copy;
  // A target that is being copied is in the cache already.
  const RowPrefetcher prefetcher(copy.to == nullptr ? static_cast<int64_t>(job.rule.bound * sizeof(T)) : 0,
                                 job.cols, job.to.row_step);
  bool wraps = false;
  for (int64_t row = 0; row < job.rows; ++row) {
    T* to = as<T>(job.to.at(row, 0));
    const int64_t* indices = as<int64_t>(job.indices.at(row, 0));
    const T* updates = as<T>(job.updates.at(row, 0));
    int64_t col = 0;
    if (!wraps) {
      for (; col + kLoadsAhead <= job.cols; col += kLoadsAhead) {
        if (col % RowPrefetcher::kBurst == 0) prefetcher.fetch(reinterpret_cast<uintptr_t>(to), col);
        copy_some(copy);
        if (!join_group<Join, kLoadsAhead, false>(to, indices + col, updates + col, job.rule)) break;
      }
      wraps = col + kLoadsAhead <= job.cols;
    }
    while (col + 4 <= job.cols && join_group<Join, 4, true>(to, indices + col, updates + col, job.rule))
      col += 4;
    for (; col < job.cols; ++col) {
      if (!join_group<Join, 1, true>(to, indices + col, updates + col, job.rule)) return false;
    }
  }
  shared_copy = copy;
  return true;
}

}  // namespace

ScatterElements scatter_elements_kernel(DataType type, Reduction reduction) {
  return pick_join<ScatterElements>(type, reduction, []<typename Join>(Join) -> ScatterElements {
    if constexpr (std::is_same_v<typename Join::Target, typename Join::Update>) {
      return scatter_elements<Join>;
    } else {
      return nullptr;
    }
  });
}

}  // namespace tadpole::kernels
