#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// For each byte, the positions of its set bits, then zeros.
inline constexpr auto kSetBitTable = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    size_t listed = 0;
    for (uint8_t bit = 0; bit < 8; ++bit) {
      if (((byte >> bit) & 1) != 0) table[byte][listed++] = bit;
    }
  }
  return table;
}();

}  // namespace tadpole::kernels
