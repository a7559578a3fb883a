#include "graph/plan/name_table.h"

#include <bit>
#include <random>

#include "runtime/lazy.h"

namespace tadpole::graph {
namespace {

/// Evaluates the name as a polynomial at a random point modulo a prime. With a fixed hash, a file could be
/// written so that all its names collide.
uint32_t hash_of(std::string_view name) {
  constexpr uint64_t kPrime = (uint64_t{1} << 61) - 1;
  static std::atomic<uint64_t> drawn;
  const uint64_t point = lazily(drawn, [] {
    std::random_device source;
    return std::uniform_int_distribution<uint64_t>(256, kPrime - 1)(source);
  });
  uint64_t hash = 1;
  for (const char letter : name) {
    const __uint128_t next = __uint128_t{hash + static_cast<unsigned char>(letter)} * point;
    hash = static_cast<uint64_t>(next & kPrime) + static_cast<uint64_t>(next >> 61);
    hash = (hash & kPrime) + (hash >> 61);
  }
  // Names that count upwards give evenly spaced values, which could crowd into neighbouring slots.
  return static_cast<uint32_t>((hash ^ hash >> 31) * 0x9E37'79B9'7F4A'7C15 >> 32);
}

}  // namespace

NameTable::NameTable(size_t capacity) : slots_(std::bit_ceil(capacity + capacity / 2 + 1)) {
  names_.reserve(capacity);
}

size_t NameTable::slot_of(std::string_view name, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t place = hash & mask;; place = (place + 1) & mask) {
    const Slot& slot = slots_[place];
    if (slot.number == kEmpty || (slot.hash == hash && names_[slot.number] == name)) return place;
  }
}

std::pair<size_t, bool> NameTable::add(std::string_view name) {
  const uint32_t hash = hash_of(name);
  Slot& slot = slots_[slot_of(name, hash)];
  if (slot.number != kEmpty) return {slot.number, false};
  slot = {hash, static_cast<uint32_t>(names_.size())};
  names_.push_back(name);
  return {slot.number, true};
}

std::optional<size_t> NameTable::find(std::string_view name) const {
  const Slot& slot = slots_[slot_of(name, hash_of(name))];
  if (slot.number == kEmpty) return std::nullopt;
  return slot.number;
}

}  // namespace tadpole::graph
