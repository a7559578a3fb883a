#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// For each byte, the positions of its set bits, and then those of its clear bits.
inline constexpr auto kPartitionTable = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    size_t listed = 0;
    for (uint8_t bit = 0; bit < 16; ++bit) {
      if (((byte >> bit % 8) & 1) != bit / 8U) table[byte][listed++] = bit % 8;
    }
  }
  return table;
}();

}  // namespace tadpole::kernels
