#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "helpers/common/last_place.h"
#include "helpers/common/mask_operand.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/simd/dispatch.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kTileElements = 1 << 16;

template <typename T>
struct Line {
  T& operator[](int64_t position) const { return first[position * stride]; }

  T* first;
  int64_t stride;
};

/// The first allowed position from `position` on, or `length`.
int64_t next_allowed(Line<uint8_t> mask, int64_t position, int64_t length) {
  if (mask.stride == 1) {
    const auto word_at = [&](int64_t at) {
      uint64_t word = 0;
      std::memcpy(&word, &mask[at], sizeof(word));
      return word;
    };
    const auto is_empty = [&](int64_t at) {
      return (word_at(at) | word_at(at + 8) | word_at(at + 16) | word_at(at + 24)) == 0;
    };
    while (length - position >= 32 && is_empty(position)) position += 32;
    for (; length - position >= 8; position += 8) {
      if (const uint64_t word = word_at(position); word != 0) return position + std::countr_zero(word) / 8;
    }
  }
  while (position < length && mask[position] == 0) ++position;
  return position;
}

struct RowRepair {
  template <typename T>
  void operator()(Line<T> x, Line<uint8_t> mask, Line<T> values, Line<int64_t> indices) const {
    const int64_t ranked = std::min(k, length);
    int64_t ties = 0;
    for (int64_t place = ranked; place-- > 0;) {
      const bool is_tie = last.is_worst(values[place]);
      if (sorted && !is_tie) break;
      ties += is_tie ? 1 : 0;
    }
    // Sorted ties stand at the end. In index order they stand anywhere, so the whole row is written again.
    int64_t place = sorted || ties == 0 ? ranked - ties : 0;
    for (int64_t position = 0; place < ranked; ++position) {
      position = next_allowed(mask, position, length);
      if (position == length) break;
      if (last.is_worst(x[position]) ? ties-- <= 0 : sorted) continue;
      values[place] = x[position];
      indices[place++] = position;
    }
    for (; place < k; ++place) {
      values[place] = static_cast<T>(last.filler);
      indices[place] = -1;
    }
  }

  LastPlace last;
  int64_t length;
  int64_t k;
  bool sorted;
};

template <typename T>
void repair_rows(const RowRepair& repair, const std::array<const NDArray*, 4>& arrays, int axis) {
  const auto heads = [&](size_t n) { return arrays[n]->slice(axis, 0, 1); };
  const std::array views{heads(0), heads(1), heads(2), heads(3)};
  const LoopPlan plan({views.data(), &views[1], &views[2], &views[3]}, LoopOrder::kFastest);
  const TileShape shape =
      plan.tile_shape(std::max<int64_t>(kTileElements / std::max(repair.length, repair.k), 1));
  const int64_t traffic = std::max(arrays[2]->size(), saturating_product(arrays[0]->size(), 16));
  parallel_for(split_work(plan.tile_count(shape), traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    plan.for_each_tile(shape, begin, end, [&](const Tile& tile) {
      const auto lines = [&]<typename Element>(Element, size_t n) {
        return [plane = plane_of(plan, tile, n, arrays[n]->bytes()), stride = arrays[n]->strides()[axis]](
                   int64_t row, int64_t col) {
          return Line<Element>{kernels::as<Element>(plane.at(row, col)), stride};
        };
      };
      const auto values = lines(T(), 0);
      const auto indices = lines(int64_t(), 1);
      const auto x = lines(T(), 2);
      const auto mask = lines(uint8_t(), 3);
      const RowRepair own = repair;  // the stores cannot change a copy
      for (int64_t row = 0; row < tile.rows; ++row) {
        for (int64_t col = 0; col < tile.cols; ++col)
          own(x(row, col), mask(row, col), values(row, col), indices(row, col));
      }
    });
  });
}

}  // namespace

void drop_forbidden(const NDArray& x, const MaskOperand& allowed, int axis, bool sorted, bool largest,
                    const NDArray& values, const NDArray& indices) {
  const NDArray& mask = allowed.array;
  const RowRepair repair{
      .last = {x.dtype(), largest}, .length = x.shape()[axis], .k = values.shape()[axis], .sorted = sorted};
  const auto run = kernels::pick_by_width(x.item_size(), []<typename T>(T) { return &repair_rows<T>; });
  run(repair, {&values, &indices, &x, &mask}, axis);
}

}  // namespace tadpole::cpu
