#pragma once

#include <array>

#include "helpers/cpu/sort/sort_keys.h"
#include "helpers/cpu/sort/team.h"

namespace tadpole::cpu {

/// Sorts contiguous rows of one type and length, stably. It allocates nothing.
class RowSorter {
 public:
  RowSorter(DataType type, bool descending, int64_t length, Team team);

  /// `keys` is scratch for a key of each element. It is not needed if the elements are as wide.
  void sort(const std::byte* row, std::byte* values, std::byte* keys) const;

  /// It leaves each element's key in `keys`, and `tickets` is scratch of 4 bytes an element. The row is read
  /// first and only once, so it may lie in `tickets`, or in `keys` if it is as wide.
  void argsort(const std::byte* row, int64_t* positions, std::byte* keys, std::byte* tickets) const;

  int64_t key_width() const { return kernels::sort_key_width(rule_); }

 private:
  kernels::KeySummary encode(const std::byte* row, std::byte* keys) const;

  /// Returns false if 32-bit tickets leave so many keys out of order that wide ones would be faster.
  template <typename Key, typename Ticket>
  bool sort_tickets(const Key* keys, Ticket* tickets, const kernels::TicketLayout& layout,
                    int64_t* positions) const;

  /// Gives the values with this key the bits that they have in the row, in the row's order.
  template <typename Bits>
  void restore_ties(const Bits* row, Bits* values, int64_t key) const;

  KeyRule rule_;
  int64_t length_;
  Team team_;
  kernels::KeyCodec codec_;
  // For 4 bytes, and for 8.
  std::array<kernels::Quicksort, 2> quicksorts_;
  std::array<kernels::TicketKernels, 2> tickets_;
};

}  // namespace tadpole::cpu
