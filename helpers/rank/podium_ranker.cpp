#include "helpers/rank/podium_ranker.h"

#include "helpers/kernels/dispatch.h"
#include "helpers/rank/winners.h"

namespace tadpole::helpers::rank {

namespace {

using kernels::Podium;

constexpr int64_t kMostPlaces = 64;
constexpr int64_t kPodiumChunkBytes = 16 << 10;

}  // namespace

bool PodiumRanker::suits(const Pass& pass, const RowGrid& grid, int64_t length) {
  if (pass.k > kMostPlaces || length > INT32_MAX) return false;
  const int64_t lanes = kernels::podium_kernels(pass.x.item_size()).lanes;
  const int64_t lanes_used = std::min(grid.batched_axis().length, lanes);
  if (grid.is_across() && lanes_used == lanes && pass.k <= 3 * lanes) return true;
  // Where the two cost the same, as measured: a selector's cost is mostly fixed for each row.
  const int64_t fixed_cost = pass.k == 1 ? 24 : 250 + 8 * pass.k;
  return length * (Podium::places_for(pass.k) + 3) <= fixed_cost * lanes_used;
}

PodiumRanker::PodiumRanker(const Pass& pass, const RowGrid& grid, int64_t length)
    : pass_(pass),
      rule_(pass.x.dtype(), pass.ranking),
      maker_(kernels::key_maker(rule_)),
      kernels_(kernels::podium_kernels(rule_.width)),
      copy_(kernels::copy_rectangle_kernel(rule_.width)),
      places_(Podium::places_for(pass.k)) {
  const int64_t entry_width = Podium::entry_width(rule_.width);
  const int64_t by_chunk =
      kPodiumChunkBytes / rule_.width / (grid.is_across() ? std::min<int64_t>(length, 16) : length);
  const int64_t by_podium = 2 * kPodiumChunkBytes / (2 * places_ * entry_width);
  const int64_t most =
      std::max<int64_t>(std::min(by_chunk, by_podium) / Podium::kPitchMultiple, 1) * Podium::kPitchMultiple;
  rows_ = std::min(most, grid.batched_axis().length);
  // An odd number of cache lines keeps the places of a row in different cache sets.
  pitch_ = (ceil_div(rows_, Podium::kPitchMultiple) | 1) * Podium::kPitchMultiple;
  chunk_ = std::min(length, kPodiumChunkBytes / rule_.width / rows_);
  table_bytes_ = places_ * pitch_ * entry_width;
}

void PodiumRanker::rank(const Batch& batch, std::byte* scratch) const {
  const Podium podium{scratch, scratch + table_bytes_, places_, pitch_, batch.rows};
  std::byte* keys = scratch + 2 * table_bytes_;

  kernels_.clear(podium);
  for (int64_t first = 0; first < batch.length; first += chunk_) {
    const int64_t count = std::min(chunk_, batch.length - first);
    make_keys(keys, batch.planes[kX].from(0, first), batch.rows, count);
    kernels_.offer(podium, keys, first, count);
  }
  kernels_.finish(podium, pass_.k, pass_.sorted);
  if (rule_.width == 8) {
    winner_writer<int64_t>(8)(pass_, batch, kernels::as<int64_t>(podium.positions), 1, pitch_);
  } else {
    winner_writer<int32_t>(rule_.width)(pass_, batch, kernels::as<int32_t>(podium.positions), 1, pitch_);
  }
}

void PodiumRanker::make_keys(std::byte* keys, Plane x, int64_t rows, int64_t count) const {
  const int64_t line = rows * rule_.width;
  if (x.row_step == rule_.width && x.col_step == line) {
    maker_.make(keys, x.data, count * rows, rule_, kernels::kPrefetchBytes);
  } else if (x.row_step == rule_.width && line >= 256) {
    const int64_t ahead = ceil_div(2 * kernels::kPrefetchBytes, line) * x.col_step;
    for (int64_t n = 0; n < count; ++n) maker_.make(keys + n * line, x.at(0, n), rows, rule_, ahead);
  } else {
    copy_(packed_plane(keys, rows, rule_.width), {x.data, x.col_step, x.row_step}, count, rows, false);
    maker_.make(keys, keys, count * rows, rule_, 0);
  }
  std::fill_n(keys + count * line, kernels::kKeyPaddingBytes, std::byte{0});
}

}  // namespace tadpole::helpers::rank
