#include "helpers/cpu/order/winners.h"

#include <cstdlib>

#include "helpers/cpu/simd/dispatch.h"

namespace tadpole::cpu {

namespace {

/// Whether this is top_k as it is mostly called, along contiguous rows.
bool has_plain_rows(const TopKPass& pass, const RowBatch& batch, int64_t width) {
  return pass.k > 1 && pass.labels == nullptr && batch.planes[kX].col_step == width &&
         batch.planes[kValues].col_step == width && batch.planes[kIndices].col_step == sizeof(int64_t);
}

/// Takes `Step` places at a time, so k must be as many. The last step may overlap the one before.
template <int64_t Step, typename T, typename Position>
[[gnu::noinline]] void write_plain_rows(const RowBatch& batch, int64_t k, const Position* positions,
                                        int64_t row_pitch, int64_t place_pitch) {
  const Plane x = batch.planes[kX];
  const Plane values = batch.planes[kValues];
  const Plane indices = batch.planes[kIndices];
  const int64_t rows = batch.rows;
  const int64_t begin = batch.begin;
  const auto write_step = [=](int64_t row, int64_t next) {
    const int64_t first = std::min(next, k - Step);
    const T* from = kernels::as<T>(x.at(row, 0));
    const Position* found = positions + row * row_pitch + first * place_pitch;
#pragma GCC unroll 8
    for (int64_t place = 0; place < Step; ++place, found += place_pitch) {
      const int64_t position = *found;
      kernels::as<T>(values.at(row, 0))[first + place] = from[position];
      kernels::as<int64_t>(indices.at(row, 0))[first + place] = begin + position;
      asm("" : "+r"(found));  // Otherwise GCC keeps a pointer for each place, and spills them.
    }
  };
  // Rows of a cache line at most are still written in order if the longer loop is the inner one.
  if (k <= 8) {
    for (int64_t next = 0; next < k; next += Step) {
      for (int64_t row = 0; row < rows; ++row) write_step(row, next);
    }
  } else {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t next = 0; next < k; next += Step) write_step(row, next);
    }
  }
}

template <typename T, typename Position>
void write_winners(const TopKPass& pass, const RowBatch& batch, const Position* positions, int64_t row_pitch,
                   int64_t place_pitch) {
  const auto for_each_winner = [&](const Plane& out, auto write) {
    const auto visit = [=](int64_t row, int64_t place) {
      write(out.at(row, place), row, positions[row * row_pitch + place * place_pitch]);
    };
    const int64_t k = pass.k;
    const int64_t rows = batch.rows;
    if (rows > 1 && (k < 4 || std::abs(out.row_step) < std::abs(out.col_step))) {
      for (int64_t place = 0; place < k; ++place) {
        for (int64_t row = 0; row < rows; ++row) visit(row, place);
      }
    } else {
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t place = 0; place < k; ++place) visit(row, place);
      }
    }
  };
  const auto copy_from = [&]<typename Element>(Element, Plane from) {
    return [from](std::byte* to, int64_t row, int64_t position) {
      *kernels::as<Element>(to) = *kernels::as<Element>(from.at(row, position));
    };
  };
  const int64_t direction = pass.counts_from_end ? -1 : 1;
  const int64_t origin = pass.counts_from_end ? pass.x.shape()[pass.axis] - 1 - batch.begin : batch.begin;
  if (has_plain_rows(pass, batch, sizeof(T))) {
    const auto write = pass.k >= 8 ? write_plain_rows<8, T, Position> : write_plain_rows<2, T, Position>;
    return write(batch, pass.k, positions, row_pitch, place_pitch);
  }
  if (pass.values != nullptr) for_each_winner(batch.planes[kValues], copy_from(T(), batch.planes[kX]));
  if (pass.indices == nullptr) return;
  if (pass.labels != nullptr) {
    return for_each_winner(batch.planes[kIndices], copy_from(int64_t(), batch.planes[kLabels]));
  }
  if (pass.k == 1 && row_pitch == 1 && direction == 1 && batch.planes[kIndices].row_step == sizeof(int64_t)) {
    // This loop becomes vectors, which matters for argmax of short rows.
    std::transform(positions, positions + batch.rows, kernels::as<int64_t>(batch.planes[kIndices].data),
                   [origin](int64_t position) { return origin + position; });
    return;
  }
  for_each_winner(batch.planes[kIndices], [=](std::byte* to, int64_t /*row*/, int64_t position) {
    *kernels::as<int64_t>(to) = origin + direction * position;
  });
}

}  // namespace

template <typename Position>
WinnerWriter<Position> winner_writer(int64_t width) {
  return kernels::pick_by_width(width, []<typename T>(T) { return &write_winners<T, Position>; });
}

template WinnerWriter<int32_t> winner_writer(int64_t width);
template WinnerWriter<int64_t> winner_writer(int64_t width);

}  // namespace tadpole::cpu
