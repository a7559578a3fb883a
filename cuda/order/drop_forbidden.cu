// A team takes each row: a block for a long one, and a single thread for a short one.
#include <algorithm>

#include "cuda/helpers.h"
#include "cuda/loop/block_scan.cuh"
#include "cuda/loop/packet.cuh"
#include "cuda/mask/mask_rows.cuh"
#include "helpers/common/last_place.h"

namespace tadpole::cuda {
namespace {

constexpr int kBlockThreads = 256;
constexpr int64_t kLongestShortRow = 128;

/// How many positions a thread takes in each turn, at one bit of a word each.
constexpr int kSpan = 32;

/// The rows of an array along one axis.
struct AxisLines {
  AxisLines(const NDArray& array, int axis) : heads(array.slice(axis, 0, 1)), stride(array.strides()[axis]) {}

  Operand heads;
  int64_t stride;
};

template <typename T, int Team>
struct DropForbidden {
  static constexpr int kThreads = kBlockThreads;

  /// Over the team, for which it is also a barrier.
  __device__ __forceinline__ static PrefixSum<int64_t> sum(int64_t value) {
    if constexpr (Team == 1) {
      return {0, value};
    } else {
      const PrefixSum<int64_t> result = shared_memory<BlockScan<int64_t, Team>>().sum(value);
      __syncthreads();
      return result;
    }
  }

  __device__ __forceinline__ void repair(int64_t row, int member) const {
    const T* elements = &x.heads.at<T>(row);
    const MaskRow allowed = mask[row];
    T* best = &values.heads.at<T>(row);
    int64_t* positions = &indices.heads.at<int64_t>(row);
    const int64_t ranked = k < length ? k : length;
    int64_t ties = 0;
    for (int64_t place = member; place < ranked; place += Team)
      ties += last.is_worst(best[place * values.stride]) ? 1 : 0;
    ties = sum(ties).total;

    // Sorted ties stand at the end. In index order they stand anywhere, so the whole row is written again.
    int64_t written = sorted || ties == 0 ? ranked - ties : 0;
    for (int64_t turn = 0; turn < length && written < ranked; turn += int64_t{Team} * kSpan) {
      const int64_t first = turn + int64_t{member} * kSpan;
      uint32_t hits = 0;
#pragma unroll 4
      for (int n = 0; n < kSpan; ++n) {
        if (first + n < length && allowed[first + n]) hits |= 1U << n;
      }
      uint32_t tied = 0;
      for (uint32_t left = hits; left != 0; left &= left - 1) {
        const int n = __ffs(static_cast<int>(left)) - 1;
        if (last.is_worst(elements[(first + n) * x.stride])) tied |= 1U << n;
      }
      if (sorted) hits = tied;

      // One sum counts both: ties in its low half, and better elements in its high half.
      const PrefixSum<int64_t> counts = sum(int64_t{__popc(hits & ~tied)} << 32 | __popc(tied));
      const auto ties_in = [&](int64_t both) {
        return (both & UINT32_MAX) < ties ? both & UINT32_MAX : ties;
      };
      int64_t ties_left = ties - ties_in(counts.before);
      int64_t place = written + (counts.before >> 32) + ties_in(counts.before);
      for (; hits != 0 && place < ranked; hits &= hits - 1) {
        const int n = __ffs(static_cast<int>(hits)) - 1;
        if ((tied >> n & 1) != 0 && ties_left-- <= 0) continue;
        best[place * values.stride] = elements[(first + n) * x.stride];
        positions[place++ * indices.stride] = first + n;
      }
      written += (counts.total >> 32) + ties_in(counts.total);
      ties -= ties_in(counts.total);
    }
    for (int64_t place = written + member; place < k; place += Team) {
      best[place * values.stride] = static_cast<T>(last.filler);
      positions[place * indices.stride] = -1;
    }
  }

  __device__ void operator()() const {
    if constexpr (Team == 1) {
      for_each_item(rows, [&](int64_t row) { repair(row, 0); });
    } else {
      for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) repair(row, static_cast<int>(threadIdx.x));
    }
  }

  AxisLines x;
  MaskRows mask;
  AxisLines values;
  AxisLines indices;
  LastPlace last;
  int64_t rows;
  int64_t length;
  int64_t k;
  bool sorted;
};

}  // namespace

void drop_forbidden(const NDArray& x, const MaskOperand& mask, int axis, bool sorted, bool largest,
                    const NDArray& values, const NDArray& indices) {
  const int64_t length = x.shape()[axis];
  const int64_t rows = x.size() / length;
  const int64_t k = values.shape()[axis];
  const auto run = [&]<typename T, int Team>(T, std::integral_constant<int, Team>) {
    launch(DropForbidden<T, Team>{{x, axis},
                                  {&mask, x.shape(), axis},
                                  {values, axis},
                                  {indices, axis},
                                  {x.dtype(), largest},
                                  rows,
                                  length,
                                  k,
                                  sorted},
           rows, kBlockThreads / Team);
  };
  with_width(x.item_size(), [&](auto bits) {
    if (std::max(length, k) <= kLongestShortRow) return run(bits, std::integral_constant<int, 1>());
    run(bits, std::integral_constant<int, kBlockThreads>());
  });
}

}  // namespace tadpole::cuda
