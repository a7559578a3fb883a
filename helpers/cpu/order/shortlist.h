#pragma once

#include <cstdint>

#include "helpers/cpu/order/keys.h"
#include "helpers/cpu/order/sorting_network.h"

namespace tadpole::kernels {

/// The k best keys of one row, best first, by insertion. It settles what the vector kernels leave in doubt.
class Shortlist {
 public:
  explicit Shortlist(int64_t k) : k_(k) {}  // NOLINT(cppcoreguidelines-pro-type-member-init)

  const Best& operator[](int64_t place) const { return entries_[place]; }

  bool admits(Best entry) const { return count_ < k_ || beats(entry, entries_[k_ - 1]); }

  void offer(Best entry) {
    if (!admits(entry)) return;
    count_ += count_ < k_ ? 1 : 0;
    int64_t place = count_ - 1;
    for (; place > 0 && beats(entry, entries_[place - 1]); --place) entries_[place] = entries_[place - 1];
    entries_[place] = entry;
  }

  void clear() { count_ = 0; }

 private:
  static bool beats(Best a, Best b) { return a.key > b.key || (a.key == b.key && a.position < b.position); }

  Best entries_[kMaxPlaces];
  int64_t k_;
  int64_t count_ = 0;
};

}  // namespace tadpole::kernels
