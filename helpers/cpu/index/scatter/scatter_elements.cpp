// Plain loads and stores, built once: a vector would have to search itself for duplicates.
#include "helpers/cpu/index/scatter/scatter_elements.h"

#include <cstring>

#include "helpers/cpu/index/scatter/scatter_combiners.h"
#include "helpers/cpu/simd/prefetch.h"

namespace tadpole::kernels {
namespace {

/// Combines Count updates, or none if an index is bad. Without Wraps, a negative index counts as bad.
template <typename Combiner, int Count, bool Wraps, typename T>
[[gnu::always_inline]] inline bool combine_group(T* to, const int64_t* indices, const T* updates,
                                                 const IndexRule& rule) {
  uint64_t positions[Count];
  for (int n = 0; n < Count; ++n) {
    const int64_t index = read_once(indices + n);
    positions[n] = Wraps ? rule.position(index) : static_cast<uint64_t>(index);
    if (positions[n] >= rule.bound) [[unlikely]]
      return false;
  }
  for (int n = 0; n < Count; ++n) to[positions[n]] = Combiner::combine(to[positions[n]], updates[n]);
  return true;
}

constexpr int64_t kBurst = RowPrefetcher::kBurst;

/// Calls aside(col) before each burst of a row, and returns the number of updates combined. It is not
/// inlined, so that it has all the registers.
template <typename Combiner, typename T, typename Aside>
[[gnu::noinline]] int64_t combine_bursts(T* to, const int64_t* indices, const T* updates, int64_t cols,
                                         const IndexRule rule, Aside& shared_aside) {
  Aside aside = shared_aside;
  int64_t col = 0;
  for (const int64_t end = cols / kBurst * kBurst; col < end; col += kLoadsAhead) {
    aside(col);
    if (!combine_group<Combiner, kLoadsAhead, false>(to, indices + col, updates + col, rule)) break;
    col += kLoadsAhead;
    if (!combine_group<Combiner, kLoadsAhead, false>(to, indices + col, updates + col, rule)) break;
  }
  shared_aside = aside;
  return col;
}

/// Combines the rest of a row, up to a bad index, and returns where it stopped.
template <typename Combiner, bool Wraps, typename T>
[[gnu::always_inline]] inline int64_t combine_rest(T* to, const int64_t* indices, const T* updates,
                                                   int64_t col, int64_t cols, const IndexRule& rule) {
  while (col + 4 <= cols && combine_group<Combiner, 4, Wraps>(to, indices + col, updates + col, rule))
    col += 4;
  while (col < cols && combine_group<Combiner, 1, Wraps>(to, indices + col, updates + col, rule)) ++col;
  return col;
}

/// Combines the rest of a row. An update whose index is outside it goes to an element that nobody reads.
template <typename Combiner, typename T>
[[gnu::noinline]] void combine_inside(T* to, const int64_t* indices, const T* updates, int64_t col,
                                      int64_t cols, uint64_t bound) {
  // There are several, so that skipped updates need not wait for each other.
  T discarded[kLoadsAhead] = {};
  const auto target_of = [&](int64_t at, int n) {
    return element_or(to, static_cast<uint64_t>(read_once(indices + at)), bound, discarded + n);
  };
  for (; col + kLoadsAhead <= cols; col += kLoadsAhead) {
    T* targets[kLoadsAhead];
    for (int n = 0; n < kLoadsAhead; ++n) targets[n] = target_of(col + n, n);
    for (int n = 0; n < kLoadsAhead; ++n) *targets[n] = Combiner::combine(*targets[n], updates[col + n]);
  }
  for (; col < cols; ++col) {
    T* target = target_of(col, 0);
    *target = Combiner::combine(*target, updates[col]);
  }
}

struct CopyAside {
  static constexpr uintptr_t kBytesAhead = 2048;

  [[gnu::always_inline]] void operator()(int64_t /*col*/) {
    const std::byte* end = copy.from + copy.burst_bytes;
    do {
      prefetch(reinterpret_cast<uintptr_t>(copy.from) + kBytesAhead);
      prefetch(reinterpret_cast<uintptr_t>(copy.to) + kBytesAhead);
      std::memcpy(copy.to, copy.from, 64);
      copy.to += 64;
      copy.from += 64;
    } while (copy.from != end);
  }

  SideCopy copy;
};

struct FetchAside {
  [[gnu::always_inline]] void operator()(int64_t col) const { prefetcher.fetch(row, col); }

  RowPrefetcher prefetcher;
  uintptr_t row = 0;
};

template <typename Combiner>
bool scatter_elements(const ElementScatter& shared_job, SideCopy& copy) {
  using T = typename Combiner::Target;
  const ElementScatter job = shared_job;  // the stores cannot change a copy
  CopyAside copier{copy};
  FetchAside fetcher{{static_cast<int64_t>(job.rule.bound * sizeof(T)), job.cols, job.to.row_step}};
  bool wraps = false;
  for (int64_t row = 0; row < job.rows; ++row) {
    T* to = as<T>(job.to.at(row, 0));
    const int64_t* indices = as<int64_t>(job.indices.at(row, 0));
    const T* updates = as<T>(job.updates.at(row, 0));
    int64_t col = 0;
    if (!wraps) [[likely]] {
      if (job.cols >= 2 * kBurst) {
        fetcher.row = reinterpret_cast<uintptr_t>(to);
        col = copy.burst_bytes != 0
                  ? combine_bursts<Combiner>(to, indices, updates, job.cols, job.rule, copier)
                  : combine_bursts<Combiner>(to, indices, updates, job.cols, job.rule, fetcher);
      }
      col = combine_rest<Combiner, false>(to, indices, updates, col, job.cols, job.rule);
      if (col == job.cols) continue;
      if (job.skip_outside) {
        combine_inside<Combiner>(to, indices, updates, col, job.cols, job.rule.bound);
        continue;
      }
      wraps = true;
    }
    if (combine_rest<Combiner, true>(to, indices, updates, col, job.cols, job.rule) < job.cols) return false;
  }
  copy = copier.copy;
  return true;
}

}  // namespace

ScatterElements scatter_elements_kernel(DataType type, Reduction reduction) {
  return pick_combiner<ScatterElements>(type, reduction, []<typename Combiner>(Combiner) -> ScatterElements {
    if constexpr (std::is_same_v<typename Combiner::Target, typename Combiner::Update>) {
      return scatter_elements<Combiner>;
    } else {
      return nullptr;
    }
  });
}

}  // namespace tadpole::kernels
