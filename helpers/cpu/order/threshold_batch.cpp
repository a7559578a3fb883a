#include "helpers/cpu/order/threshold_batch.h"

#include "runtime/allocation.h"

namespace tadpole::cpu {

namespace {

constexpr int64_t kThresholdChunkBytes = 256 << 10;
constexpr int64_t kMaxThresholdRows = 16;
constexpr int64_t kMaxRows = 128;

}  // namespace

ThresholdBatch::ThresholdBatch(const TopKPass& pass, const RowGrid& grid, int64_t length)
    : pass_(pass),
      width_(pass.x.item_size()),
      packs_(grid.axis_step() != width_ && length > 1),
      together_(packs_ && grid.is_across() ? std::min(grid.batched_axis().length, kMaxThresholdRows) : 1),
      rows_(packs_ ? together_
                   : std::clamp<int64_t>(16384 / length, 1, std::min(grid.batched_axis().length, kMaxRows))),
      chunk_(packs_ ? std::min(length, kThresholdChunkBytes / width_ / together_) : length),
      pack_pitch_(packs_ ? (ceil_div(chunk_ * width_, kCacheLineBytes) | 1) * kCacheLineBytes : 0),
      plan_(pass.x.dtype(), pass.order, pass.k, length, chunk_),
      state_bytes_(plan_.state_bytes()),
      copy_(kernels::copy_rectangle_kernel(width_)),
      write_(winner_writer<int64_t>(width_)) {}

void ThresholdBatch::run(const RowBatch& batch, std::byte* scratch) const {
  std::byte* work = scratch + together_ * (state_bytes_ + pack_pitch_);
  if (packs_) return run_packed(batch, scratch, work);
  if (pass_.k == 1) return run_single_best(batch);
  ThresholdTopK top_k(plan_, scratch, work);
  RowBatch one = batch;
  one.rows = 1;
  for (int64_t row = 0; row < batch.rows; ++row) {
    for (size_t n = 0; n < kMaxLoopOperands; ++n) one.planes[n].data = batch.planes[n].at(row, 0);
    top_k.add(one.planes[kX].data, batch.length, 0);
    write_(pass_, one, top_k.finish(pass_.sorted).indices, 0, 1);
  }
}

void ThresholdBatch::run_single_best(const RowBatch& batch) const {
  kernels::Best bests[kMaxRows];
  plan_.maker.first_bests(bests, batch.planes[kX], batch.rows, batch.length, plan_.rule);
  int64_t positions[kMaxRows];
  for (int64_t row = 0; row < batch.rows; ++row) positions[row] = bests[row].position;
  write_(pass_, batch, positions, 1, 0);
}

void ThresholdBatch::run_packed(const RowBatch& batch, std::byte* states, std::byte* work) const {
  const Plane packed{states + together_ * state_bytes_, pack_pitch_, width_};
  detail::InlineVector<ThresholdTopK, kMaxThresholdRows> rows;
  for (int64_t row = 0; row < batch.rows; ++row) rows.push_back({plan_, states + row * state_bytes_, work});
  for (int64_t first = 0; first < batch.length; first += chunk_) {
    const int64_t count = std::min(chunk_, batch.length - first);
    copy_(packed, batch.planes[kX].from(0, first), batch.rows, count, false);
    for (int64_t row = 0; row < batch.rows; ++row) rows[row].add(packed.at(row, 0), count, first);
  }
  const int64_t* positions = rows[0].finish(pass_.sorted).indices;
  for (int64_t row = 1; row < batch.rows; ++row) rows[row].finish(pass_.sorted);
  write_(pass_, batch, positions, state_bytes_ / 8, 1);
}

}  // namespace tadpole::cpu
