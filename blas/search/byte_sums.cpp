#include "blas/search/byte_sums.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "array/shape_math.h"
#include "tadpole/runtime.h"

// Highway has VNNI only in a further target, for which every kernel of the library would be built again.
#define TADPOLE_VNNI gnu::target("avx512f,avx512bw,avx512vnni")

namespace tadpole::blas {
namespace {

constexpr int64_t kQuadBytes = 4;
constexpr int64_t kQuadLanes = 16;
constexpr int64_t kQuadVectorBytes = kQuadBytes * kQuadLanes;
constexpr int64_t kPanelHalves = kItemsPerBytePanel / kQuadLanes;
constexpr int64_t kBytePanelDepth = 512;
constexpr int64_t kByteQueries = 8;

/// Some depth of some items, turned so that each lane holds four bytes of one item.
struct BytePanel {
  __m512i quads[kBytePanelDepth / kQuadBytes][kPanelHalves];
  __m512i excess[kPanelHalves];  ///< What flipping adds to any query's sums.
  int64_t item;
  int64_t first;
  int64_t depth;
};

/// Rows to ask memory for, a line at a time.
struct ComingRows {
  const std::byte* const* rows;
  int64_t count;
};

/// GCC copies the sums in every step if this is written as an intrinsic.
template <typename Item>
[[TADPOLE_VNNI, gnu::always_inline]] inline __m512i add_products(__m512i sums, __m512i flipped,
                                                                 __m512i items) {
  constexpr bool kIsSigned = std::is_signed_v<Item>;
  asm("vpdpbusd %2, %1, %0"
      : "+v"(sums)
      : "v"(kIsSigned ? flipped : items), "v"(kIsSigned ? items : flipped));
  return sums;
}

/// Each perfect shuffle rotates the bits of a quad's index by one, so four of them swap row and column.
[[TADPOLE_VNNI, gnu::always_inline]] inline void transpose_quads(__m512i (&lines)[kQuadLanes]) {
  const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(kQuadLanes / 2));
#pragma GCC unroll 4
  for (int64_t round = 1; round < kQuadLanes; round *= 2) {
    __m512i next[kQuadLanes];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kQuadLanes / 2; ++i) {
      next[2 * i] = _mm512_permutex2var_epi32(lines[i], low, lines[i + kQuadLanes / 2]);
      next[2 * i + 1] = _mm512_permutex2var_epi32(lines[i], high, lines[i + kQuadLanes / 2]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kQuadLanes; ++i) lines[i] = next[i];
  }
}

/// Stores one half's sums, or adds them to those of the panels before.
[[TADPOLE_VNNI, gnu::always_inline]] inline void store_sums(const BytePanel& panel, int64_t half,
                                                            __m512i sums, std::byte* row) {
  std::byte* to = row + panel.item * kQuadBytes + half * kQuadVectorBytes;
  sums = _mm512_sub_epi32(sums, panel.excess[half]);
  _mm512_storeu_si512(to, panel.first == 0 ? sums : _mm512_add_epi32(sums, _mm512_loadu_si512(to)));
}

/// Zeros follow the end of a row, so whatever follows a query counts for nothing.
template <typename Item>
[[TADPOLE_VNNI]] void fill_half(BytePanel& panel, int64_t half, const std::byte* const* rows,
                                std::byte* squares) {
  const __m512i flip = _mm512_set1_epi8(static_cast<char>(kFlippedBit));
  const int64_t depth = panel.depth;
  // Several sums hide the instruction's latency.
  __m512i parts[4] = {};
  for (int64_t i = 0; i < depth; i += kQuadVectorBytes) {
    const __mmask64 within = ~uint64_t{0} >> std::max<int64_t>(i + kQuadVectorBytes - depth, 0);
    __m512i lines[kQuadLanes];
#pragma GCC unroll 16
    for (int64_t n = 0; n < kQuadLanes; ++n) lines[n] = _mm512_maskz_loadu_epi8(within, rows[n] + i);
    transpose_quads(lines);
#pragma GCC unroll 16
    for (int64_t n = 0; n < kQuadLanes; ++n) {
      panel.quads[i / kQuadBytes + n][half] = lines[n];
      parts[n % 4] = add_products<Item>(parts[n % 4], flip, lines[n]);
    }
  }
  panel.excess[half] =
      _mm512_add_epi32(_mm512_add_epi32(parts[0], parts[1]), _mm512_add_epi32(parts[2], parts[3]));
  if (squares == nullptr) return;
  __m512i sums = _mm512_setzero_si512();
  for (int64_t quad = 0; quad * kQuadBytes < depth; ++quad) {
    const __m512i items = panel.quads[quad][half];
    sums = add_products<Item>(sums, _mm512_xor_si512(items, flip), items);
  }
  store_sums(panel, half, sums, squares);
}

/// Multiplies up to Queries queries, from `first` on and before `end`.
template <typename Item, int64_t Queries>
[[TADPOLE_VNNI, gnu::noinline]] void multiply_bytes(const RowSums& task, const BytePanel& panel,
                                                    int64_t first, int64_t end, ComingRows coming) {
  const std::byte* queries[Queries];
  __m512i sums[Queries][kPanelHalves];
#pragma GCC unroll 8
  for (int64_t row = 0; row < Queries; ++row) {
    queries[row] = task.queries + std::min(first + row, end - 1) * task.depth + panel.first;
    sums[row][0] = sums[row][1] = _mm512_setzero_si512();
  }
  for (int64_t i = 0; i < panel.depth;) {
    for (int64_t n = 0; n < coming.count; ++n) __builtin_prefetch(coming.rows[n] + i, 0, 2);
    const __m512i* items = panel.quads[i / kQuadBytes];
    for (const int64_t stop = std::min(i + kQuadVectorBytes, panel.depth); i < stop; i += kQuadBytes) {
      const __m512i low = *items++;
      const __m512i high = *items++;
#pragma GCC unroll 8
      for (int64_t row = 0; row < Queries; ++row) {
        int32_t quad = 0;
        std::memcpy(&quad, queries[row] + i, sizeof(quad));
        const __m512i query = _mm512_set1_epi32(quad);
        sums[row][0] = add_products<Item>(sums[row][0], query, low);
        sums[row][1] = add_products<Item>(sums[row][1], query, high);
      }
    }
  }
  // A row that does not start on a cache line ends in one more.
  for (int64_t n = 0; n < coming.count; ++n) __builtin_prefetch(coming.rows[n] + panel.depth - 1, 0, 2);
#pragma GCC unroll 8
  for (int64_t row = 0; row < Queries; ++row) {
    if (first + row >= end) continue;
    std::byte* to = task.sums + (first + row) * task.sums_pitch * kQuadBytes;
    store_sums(panel, 0, sums[row][0], to);
    store_sums(panel, 1, sums[row][1], to);
  }
}

template <typename Item>
[[TADPOLE_VNNI]] void sum_bytes(const RowSums& task, int64_t queries) {
  const int64_t share = ceil_div(kItemsPerBytePanel, ceil_div(queries, kByteQueries));
  const std::byte* rows[kItemsPerBytePanel];
  const auto find_rows = [&](int64_t item, int64_t first) {
    for (int64_t n = 0; n < kItemsPerBytePanel; ++n)
      rows[n] = task.table + task.items[item + n] * task.row_step + first;
  };
  find_rows(0, 0);
  BytePanel panel;
  for (panel.item = 0; panel.item < task.count; panel.item += kItemsPerBytePanel) {
    for (panel.first = 0; panel.first < task.depth; panel.first += kBytePanelDepth) {
      panel.depth = std::min(kBytePanelDepth, task.depth - panel.first);
      for (int64_t half = 0; half < kPanelHalves; ++half)
        fill_half<Item>(panel, half, rows + half * kQuadLanes, task.squares);
      const int64_t next = panel.first + panel.depth;
      next < task.depth ? find_rows(panel.item, next) : find_rows(panel.item + kItemsPerBytePanel, 0);
      // The groups of queries share the fetching of the next panel, which spreads it over this one's time.
      for (int64_t row = 0, fetched = 0; row < queries; row += kByteQueries) {
        const ComingRows coming{rows + fetched, std::min(share, kItemsPerBytePanel - fetched)};
        fetched += coming.count;
        if (queries - row > kByteQueries / 2) {
          multiply_bytes<Item, kByteQueries>(task, panel, row, queries, coming);
        } else {
          multiply_bytes<Item, kByteQueries / 2>(task, panel, row, queries, coming);
        }
      }
    }
  }
}

}  // namespace

ByteSumKernel byte_sum_kernel(DataType items) {
  if (std::string_view(simd_target()) != "avx512" || !__builtin_cpu_supports("avx512vnni")) return nullptr;
  return items == DataType::kInt8 ? sum_bytes<int8_t> : sum_bytes<uint8_t>;
}

}  // namespace tadpole::blas
#else
tadpole::blas::ByteSumKernel tadpole::blas::byte_sum_kernel(DataType /*items*/) {
  return nullptr;
}
#endif
