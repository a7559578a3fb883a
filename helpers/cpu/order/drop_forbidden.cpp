#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "helpers/common/last_place.h"
#include "helpers/common/mask_operand.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/mask/packed_rows.h"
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

/// A line along the packed axis of a mask.
struct BitRow {
  const RowLayout& layout;
  const std::byte* words;
  int64_t bit_offset;
};

int64_t next_allowed(BitRow mask, int64_t position, int64_t length) {
  for (; position < length; position += 64) {
    uint64_t word = 0;
    mask.layout.read_bits(&word, mask.words, mask.bit_offset + position,
                          std::min<int64_t>(64, length - position));
    if (word != 0) return position + std::countr_zero(word);
  }
  return length;
}

/// A line along any other axis, which has the same bit of one byte after another.
struct BitColumn {
  Line<const uint8_t> bytes;
  int64_t bit;
};

int64_t next_allowed(BitColumn mask, int64_t position, int64_t length) {
  while (position < length && (mask.bytes[position] >> mask.bit & 1) == 0) ++position;
  return position;
}

struct RowRepair {
  template <typename T, typename Mask>
  void operator()(Line<T> x, Mask mask, Line<T> values, Line<int64_t> indices) const {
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

/// It visits the lines in C order, because a line's number tells its place on the packed axis.
template <typename T>
void repair_rows_by_bits(const RowRepair& repair, const std::array<const NDArray*, 4>& arrays, int axis,
                         int64_t bit_offset) {
  const NDArray& words = *arrays[3];
  const int last = words.rank() - 1;
  const AxisSet others = ~axis_range(axis, axis + 1);
  const std::array grids{OffsetGrid(*arrays[0], others), OffsetGrid(*arrays[1], others),
                         OffsetGrid(*arrays[2], others), OffsetGrid(words, others & axis_range(0, last))};
  const RowLayout layout(words);
  const int64_t columns = axis == last ? 1 : arrays[2]->shape().back();
  const int64_t traffic = std::max(arrays[2]->size(), saturating_product(arrays[0]->size(), 16));
  parallel_for(split_work(grids[0].count(), traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    OffsetGrid::Cursor cursors[] = {
        {grids[0], begin}, {grids[1], begin}, {grids[2], begin}, {grids[3], begin / columns}};
    const auto line = [&]<typename Element>(Element, size_t n) {
      return Line<Element>{kernels::as<Element>(arrays[n]->bytes() + cursors[n].offset()),
                           arrays[n]->strides()[axis]};
    };
    for (int64_t index = begin, column = begin % columns; index < end; ++index) {
      const auto repair_by = [&](auto mask) { repair(line(T(), 2), mask, line(T(), 0), line(int64_t(), 1)); };
      const std::byte* row = words.bytes() + cursors[3].offset();
      const int64_t bit = bit_offset + column;
      if (axis == last) {
        repair_by(BitRow{layout, row, bit});
      } else {
        const std::byte* first = row + layout.offset_of_byte(bit / 8);
        repair_by(BitColumn{{kernels::as<uint8_t>(first), words.strides()[axis] * layout.width}, bit % 8});
      }
      for (size_t n = 0; n < 3; ++n) cursors[n].advance();
      if (++column < columns) continue;
      column = 0;
      cursors[3].advance();
    }
  });
}

}  // namespace

void drop_forbidden(const NDArray& x, const MaskOperand& mask, int axis, bool sorted, bool largest,
                    const NDArray& values, const NDArray& indices) {
  const RowRepair repair{
      .last = {x.dtype(), largest}, .length = x.shape()[axis], .k = values.shape()[axis], .sorted = sorted};
  const std::array arrays{&values, &indices, &x, &mask.array};
  kernels::pick_by_width(x.item_size(), [&]<typename T>(T) {
    mask.packed ? repair_rows_by_bits<T>(repair, arrays, axis, mask.bit_offset)
                : repair_rows<T>(repair, arrays, axis);
  });
}

}  // namespace tadpole::cpu
