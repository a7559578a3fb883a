#include "helpers/cpu/mask/bits.h"

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/mask/bits.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/mask/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
int64_t pack_bits(uint64_t* words, const std::byte* from, int64_t count, uint64_t magnitude) {
  const auto pack_word = [=](const T* in, int64_t length) HWY_ATTR {
    uint64_t zeros = 0;
    for_each_vector<T>(length, [&](auto d, int64_t i) HWY_ATTR {
      auto values = hn::LoadU(d, in + i);
      if constexpr (sizeof(T) > 1) values = hn::And(values, hn::Set(d, static_cast<T>(magnitude)));
      zeros |= bits_of(d, hn::Eq(values, hn::Zero(d))) << i;
    });
    return ~zeros & (~uint64_t{0} >> (64 - length));
  };
  int64_t set = 0;
  int64_t i = 0;
  for (; i + 64 <= count; i += 64) set += count_ones(*words++ = pack_word(as<T>(from) + i, 64));
  if (i < count) set += count_ones(*words = pack_word(as<T>(from) + i, count - i));
  return set;
}

int64_t count_set_bits_here(const uint64_t* words, int64_t word_count) {
  const hn::ScalableTag<uint64_t> d;
  auto sums = hn::Zero(d);
  int64_t index = 0;
  for (; index + kLanes<uint64_t> <= word_count; index += kLanes<uint64_t>)
    sums = hn::Add(sums, hn::PopulationCount(hn::LoadU(d, words + index)));
  auto set = static_cast<int64_t>(hn::GetLane(hn::SumOfLanes(d, sums)));
  for (; index < word_count; ++index) set += count_ones(words[index]);
  return set;
}

int64_t find_set_bit_here(const uint64_t* words, int64_t skipped) {
  int64_t index = 0;
  for (; count_ones(words[index]) <= skipped; ++index) skipped -= count_ones(words[index]);
  uint64_t word = words[index];
  for (; skipped > 0; --skipped) word &= word - 1;
  return 64 * index + lowest_one(word);
}

/// The `Lanes` bits of a word from bit `first`.
template <int64_t Lanes>
HWY_INLINE uint64_t bit_field(uint64_t word, int64_t first) {
  return (word >> first) & ((uint64_t{1} << Lanes) - 1);
}

HWY_INLINE void list_dense_word(uint32_t* out, uint64_t word, uint32_t base) {
  const CompressTag<uint32_t> d;
  constexpr int64_t kStep = kLanesOf<decltype(d)>;
  auto start = hn::Set(d, base);
#pragma GCC unroll 8
  for (int64_t first = 0; first < 64; first += kStep) {
    const uint64_t bits = bit_field<kStep>(word, first);
#if TADPOLE_HAS_AVX512
    const auto lanes = compress_lanes(d, hn::Iota(d, 0), bits);
#else
    const auto lanes = load_widened(d, kPartitionTable[bits].data());
#endif
    hn::StoreU(hn::Add(lanes, start), d, out);
    start = hn::Add(start, hn::Set(d, kStep));
    out += count_ones(bits);
  }
}

/// The position of the lowest set bit, or any number if the word is 0.
HWY_INLINE uint32_t lowest_one_if_any(uint64_t word) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_BMI2_FMA)
  return static_cast<uint32_t>(_tzcnt_u64(word));
#else
  return static_cast<uint32_t>(lowest_one(word | uint64_t{1} << 63));
#endif
}

/// Writes `Slots` positions whatever the word holds: a loop that stopped at the last bit would be
/// mispredicted.
template <int Slots>
HWY_INLINE void list_sparse_word(uint32_t* out, uint64_t word, uint32_t base) {
#pragma GCC unroll 8
  for (int slot = 0; slot < Slots; ++slot) {
    out[slot] = base + lowest_one_if_any(word);
    word &= word - 1;
  }
}

/// Lists the words of a group that `occupied` marks, until `out` reaches `enough`. Returns those left.
template <int Slots>
HWY_NOINLINE uint64_t list_group(uint32_t*& next, const uint32_t* enough, const uint64_t* words,
                                 uint32_t base, uint64_t occupied) {
  uint32_t* out = next;
  for (; occupied != 0 && out < enough; occupied &= occupied - 1) {
    const int64_t index = lowest_one(occupied);
    const uint64_t word = words[index];
    const uint32_t first = base + 64 * static_cast<uint32_t>(index);
    if (Slots > 0 && count_ones(word) <= Slots) {
      list_sparse_word<Slots>(out, word, first);
    } else {
      list_dense_word(out, word, first);
    }
    out += count_ones(word);
  }
  next = out;
  return occupied;
}

#if TADPOLE_HAS_AVX512
/// The same for a group of 64 words. It first collects the quarters of words that have any bit, each with its
/// position in the upper half of a lane, so that one instruction lists each.
HWY_NOINLINE uint64_t list_by_quarters(uint32_t*& next, const uint32_t* enough, const uint64_t* words,
                                       uint32_t base, uint64_t occupied) {
  const CompressTag<uint32_t> d;
  HWY_ALIGN uint32_t quarters[256];
  int64_t count = 0;
  auto places = hn::ShiftLeft<20>(hn::Iota(d, 0));
  for (int64_t first = 0; first < 256; first += 16) {
    const auto bits = load_widened(d, reinterpret_cast<const uint16_t*>(words) + first);
    const uint64_t kept = bits_of(d, hn::Ne(bits, hn::Zero(d)));
    hn::StoreU(compress_lanes(d, hn::Or(bits, places), kept), d, quarters + count);
    count += count_ones(kept);
    places = hn::Add(places, hn::Set(d, 16 << 20));
  }

  const auto lanes = hn::Iota(d, base);
  uint32_t* out = next;
  const auto list = [&](uint32_t quarter) HWY_ATTR {
    const auto positions = hn::Add(lanes, hn::ShiftRight<16>(hn::Set(d, quarter)));
    hn::StoreU(compress_lanes(d, positions, quarter & 0xFFFF), d, out);
    out += count_ones(quarter & 0xFFFF);
  };
  const auto word_of = [&](int64_t n) { return quarters[n] >> 22; };
  int64_t done = 0;
  while (done < count && out < enough) list(quarters[done++]);
  while (done < count && word_of(done) == word_of(done - 1)) list(quarters[done++]);
  next = out;
  return done == count ? 0 : occupied & ~uint64_t{0} << word_of(done);
}
#endif

ListedBits list_set_bits_here(int32_t* positions, int64_t wanted, const uint64_t* words, int64_t word_count) {
  auto* const start = reinterpret_cast<uint32_t*>(positions);
  uint32_t* out = start;
  int64_t index = 0;
  while (index < word_count && out - start < wanted) {
    // Which words of a group are worth a visit is itself a mask, so empty ones cost no branch.
    const int64_t group = std::min<int64_t>(64, word_count - index);
    uint64_t occupied = 0;
    const int64_t visits = pack_bits<uint64_t>(&occupied, reinterpret_cast<const std::byte*>(words + index),
                                               group, ~uint64_t{0});
    // The share of empty words tells how many bits the others are likely to have.
    auto list = visits <= 40                          ? list_group<3>
                : visits <= 60 && !TADPOLE_HAS_AVX512 ? list_group<6>
                                                      : list_group<0>;
#if TADPOLE_HAS_AVX512
    if (group == 64 && visits > 12 && visits <= 56) list = list_by_quarters;
#endif
    occupied = list(out, start + wanted, words + index, static_cast<uint32_t>(64 * index), occupied);
    index += occupied != 0 ? lowest_one(occupied) : group;
  }
  return {out - start, index};
}

template <typename T>
int64_t compress(std::byte* to, int64_t room, const std::byte* from, const uint64_t* words, int64_t begin,
                 int64_t end) {
  const CompressTag<T> d;
  constexpr int64_t kStep = kLanesOf<decltype(d)>;
  constexpr uintptr_t kBytesAhead = 4096;
  T* out = as<T>(to);
  const T* const out_end = out + room;
  for (int64_t position = begin; position < end;) {
    const T* in = as<T>(from) + (position - begin);
    const int64_t length = std::min(64 - position % 64, end - position);
    uint64_t word = words[position / 64];
    // A vector store runs past its valid lanes, so near the end of the room another thread's elements are at
    // risk.
    if (length == 64 && out_end - out >= 64) {
      for (uintptr_t line = 0; line < 64 * sizeof(T); line += 64) {
        prefetch(reinterpret_cast<uintptr_t>(in) + kBytesAhead + line);
        prefetch(reinterpret_cast<uintptr_t>(out) + kBytesAhead / 4 + line);
      }
#pragma GCC unroll 8
      for (int64_t first = 0; first < 64; first += kStep) {
        const uint64_t bits = bit_field<kStep>(word, first);
        hn::StoreU(compress_lanes(d, hn::LoadU(d, in + first), bits), d, out);
        out += count_ones(bits);
      }
    } else {
      word = (word >> position % 64) & (~uint64_t{0} >> (64 - length));
      for (; word != 0; word &= word - 1) *out++ = in[lowest_one(word)];
    }
    position += length;
  }
  return out - as<T>(to);
}

PackBits pick_pack_bits(int64_t width) {
  return pick_by_width(width, []<typename T>(T) -> PackBits { return pack_bits<T>; });
}

Compress pick_compress(int64_t width) {
  return pick_by_width(width, []<typename T>(T) -> Compress { return compress<T>; });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_pack_bits);
HWY_EXPORT(count_set_bits_here);
HWY_EXPORT(find_set_bit_here);
HWY_EXPORT(list_set_bits_here);
HWY_EXPORT(pick_compress);

PackBits pack_bits_kernel(int64_t width) {
  return TADPOLE_DISPATCH(pick_pack_bits)(width);
}

int64_t count_set_bits(const uint64_t* words, int64_t word_count) {
  return TADPOLE_DISPATCH(count_set_bits_here)(words, word_count);
}

int64_t find_set_bit(const uint64_t* words, int64_t skipped) {
  return TADPOLE_DISPATCH(find_set_bit_here)(words, skipped);
}

ListedBits list_set_bits(int32_t* positions, int64_t wanted, const uint64_t* words, int64_t word_count) {
  return TADPOLE_DISPATCH(list_set_bits_here)(positions, wanted, words, word_count);
}

Compress compress_kernel(int64_t width) {
  return TADPOLE_DISPATCH(pick_compress)(width);
}

}  // namespace tadpole::kernels
#endif
