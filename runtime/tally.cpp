#include "runtime/tally.h"

#include <array>
#include <atomic>

namespace tadpole {
namespace {

std::atomic<size_t>& total_of(Tallied kind) {
  static std::array<std::atomic<size_t>, static_cast<size_t>(Tallied::kMappings) + 1> totals{};
  return totals[static_cast<size_t>(kind)];
}

}  // namespace

size_t tallied(Tallied kind) noexcept {
  return total_of(kind).load(std::memory_order_relaxed);
}

Tally::~Tally() {
  total_of(kind_).fetch_sub(amount_, std::memory_order_relaxed);
}

void Tally::add(size_t amount) noexcept {
  amount_ += amount;
  total_of(kind_).fetch_add(amount, std::memory_order_relaxed);
}

}  // namespace tadpole
