// Kernels over masks packed one bit an element: bit n of word w is element 64 * w + n.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// Sets a bit for each of `count` elements that has any of the `magnitude` bits. Returns how many it set.
using PackBits = int64_t (*)(uint64_t* words, const std::byte* from, int64_t count, uint64_t magnitude);

PackBits pack_bits_kernel(int64_t width);

int64_t count_set_bits(const uint64_t* words, int64_t word_count);

/// The position of the set bit that has `skipped` set bits before it. It must exist.
int64_t find_set_bit(const uint64_t* words, int64_t skipped);

/// How many more positions than `wanted` list_set_bits may write.
inline constexpr int64_t kListSlack = 80;

struct ListedBits {
  int64_t positions;
  int64_t words;
};

/// Lists the set bits of whole words until it has `wanted` or more, or `word_count` words are read.
ListedBits list_set_bits(int32_t* positions, int64_t wanted, const uint64_t* words, int64_t word_count);

/// Packs the elements of [begin, end) whose bit is set, and returns their number. `from` is element `begin`.
/// It may write up to `room` elements, which must be no fewer than it packs.
using Compress = int64_t (*)(std::byte* to, int64_t room, const std::byte* from, const uint64_t* words,
                             int64_t begin, int64_t end);

Compress compress_kernel(int64_t width);

}  // namespace tadpole::kernels
