#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <unordered_map>

#include "array/lazy.h"

namespace tadpole::graph {

/// A name as a polynomial, taken at a random point modulo a prime. With a fixed hash, a file could be written
/// so that all its names collide.
struct NameHash {
  size_t operator()(std::string_view name) const {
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
    return hash;
  }
};

using NameTable = std::unordered_map<std::string_view, size_t, NameHash>;

}  // namespace tadpole::graph
