#include "array/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "array/shape_math.h"

namespace tadpole {
namespace {

constexpr int64_t kSearchSteps = int64_t{1} << 20;

/// step * n for any n in [0, max_count].
struct Term {
  int64_t step;
  int64_t max_count;
};

using Terms = detail::InlineVector<Term, 2 * kMaxRank + 1>;

void sort_by_falling_step(Terms& terms) {
  for (Term* next = terms.begin(); next != terms.end(); ++next) {
    for (Term* term = next; term != terms.begin() && term[-1].step < term->step; --term) {
      std::swap(term[-1], *term);
    }
  }
}

/// Searches for one value of each term such that they add up to a target.
class SumSearch {
 public:
  explicit SumSearch(Terms terms) {
    sort_by_falling_step(terms);
    for (const Term& term : terms) {
      if (term.step == 0 || term.max_count == 0) continue;
      if (!terms_.empty() && terms_.back().step == term.step) {
        terms_.back().max_count += term.max_count;
      } else {
        terms_.push_back(term);
      }
    }
    reach_[terms_.size()] = divisor_[terms_.size()] = 0;
    for (size_t i = terms_.size(); i-- > 0;) {
      reach_[i] = reach_[i + 1] + terms_[i].step * terms_[i].max_count;
      divisor_[i] = std::gcd(divisor_[i + 1], terms_[i].step);
    }
  }

  Overlap reaches(int64_t target, size_t first = 0) {
    if (target < 0 || target > reach_[first]) return Overlap::kNo;
    if (target == 0) return Overlap::kYes;
    if (target % divisor_[first] != 0) return Overlap::kNo;
    const Term& term = terms_[first];
    const int64_t fewest = ceil_div(std::max<int64_t>(target - reach_[first + 1], 0), term.step);
    for (int64_t n = std::min(term.max_count, target / term.step); n >= fewest; --n) {
      if (--steps_left_ < 0) return Overlap::kUnknown;
      const Overlap found = reaches(target - n * term.step, first + 1);
      if (found != Overlap::kNo) return found;
    }
    return Overlap::kNo;
  }

 private:
  Terms terms_;
  int64_t reach_[2 * kMaxRank + 2];    // the most that terms i and later can add
  int64_t divisor_[2 * kMaxRank + 2];  // what divides all that they can add
  int64_t steps_left_ = kSearchSteps;
};

void add_axes(Terms& terms, const NDArray& array) {
  for (int axis = 0; axis < array.rank(); ++axis) {
    const int64_t length = array.shape()[axis];
    if (length > 1) terms.push_back({std::abs(array.strides()[axis]) * array.item_size(), length - 1});
  }
}

/// The addresses of the lowest and the highest byte.
struct Extent {
  explicit Extent(const NDArray& array) : low(reinterpret_cast<uintptr_t>(array.bytes())), high(low) {
    if (array.is_contiguous()) {
      high += static_cast<uintptr_t>(array.size() * array.item_size() - 1);
      return;
    }
    for (int axis = 0; axis < array.rank(); ++axis) {
      const int64_t reach = array.strides()[axis] * (array.shape()[axis] - 1) * array.item_size();
      (reach < 0 ? low : high) += static_cast<uintptr_t>(reach);
    }
    high += static_cast<uintptr_t>(array.item_size() - 1);
  }

  uintptr_t low;
  uintptr_t high;
};

/// They meet if steps up from a's lowest byte and steps down from b's highest byte cover the distance.
[[gnu::noinline]] Overlap search_overlap(const NDArray& a, const NDArray& b, int64_t distance) {
  Terms terms;
  add_axes(terms, a);
  add_axes(terms, b);
  terms.push_back({1, a.item_size() + b.item_size() - 2});
  return SumSearch(terms).reaches(distance);
}

}  // namespace

Overlap overlap(const NDArray& a, const NDArray& b) {
  if (a.size() == 0 || b.size() == 0) return Overlap::kNo;
  const Extent of_a(a);
  const Extent of_b(b);
  if (of_a.high < of_b.low || of_b.high < of_a.low) return Overlap::kNo;

  return search_overlap(a, b, static_cast<int64_t>(of_b.high - of_a.low));
}

Overlap self_overlap(const NDArray& array) {
  if (array.is_contiguous()) return Overlap::kNo;
  Terms axes;
  add_axes(axes, array);
  sort_by_falling_step(axes);
  if (axes.back().step == 0) return Overlap::kYes;

  // Two positions meet if one or more steps along some axis are undone by steps, either way, along finer
  // axes.
  Terms finer;
  int64_t finer_reach = 0;
  for (; !axes.empty(); axes.pop_back()) {
    const Term axis = axes.back();
    if (axis.step <= finer_reach) {
      Terms terms = finer;
      terms.push_back({axis.step, axis.max_count - 1});
      const Overlap found = SumSearch(terms).reaches(finer_reach - axis.step);
      if (found != Overlap::kNo) return found;
    }
    finer.push_back({axis.step, 2 * axis.max_count});
    finer_reach += axis.step * axis.max_count;
  }
  return Overlap::kNo;
}

bool same_elements(const NDArray& a, const NDArray& b) {
  if (a.bytes() != b.bytes() || a.item_size() != b.item_size() || a.shape() != b.shape()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape()[axis] > 1 && a.strides()[axis] != b.strides()[axis]) return false;
  }
  return true;
}

NDArray distinct_elements(const NDArray& array) {
  Shape shape = array.shape();
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.strides()[axis] == 0) shape[axis] = std::min<int64_t>(shape[axis], 1);
  }
  return array.view(shape, array.strides());
}

}  // namespace tadpole
