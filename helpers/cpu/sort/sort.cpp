#include "helpers/cpu/helpers.h"
#include "helpers/cpu/order/lane_top_k.h"
#include "helpers/cpu/order/top_k_rows.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"
#include "helpers/cpu/sort/row_sorter.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {
namespace {

/// Up to here, rows are sorted faster with a vector lane each.
constexpr int64_t kMaxLaneRow = 56;

constexpr int64_t kMaxPrefetchedRow = 256;

/// Sorts a batch of rows one by one. Those that are not contiguous pass through scratch.
class BatchSorter {
 public:
  BatchSorter(const TopKPass& pass, int64_t rows, Team team)
      : length_(pass.k),
        team_(team),
        sorter_(pass.x.dtype(), pass.order == SortOrder::kLargest, length_, team) {
    // Far more than can be allocated, and little enough that no size below overflows.
    if (saturating_product(rows, length_) > INT64_MAX >> 12)
      fail(ErrorCode::kOutOfMemory, "out of memory: cannot sort ", length_, " elements of a row");
    if (pass.indices != nullptr || sorter_.key_width() != pass.x.item_size())
      take(length_ * sorter_.key_width());
    tickets_at_ = take(pass.indices != nullptr ? length_ * 4 : 0);
    for (const size_t n : {kX, kValues, kIndices}) {
      const NDArray* array = pass.operands()[n];
      if (array == nullptr || array->strides()[pass.axis] == 1) continue;
      // An odd number of cache lines keeps the rows in different cache sets.
      const int64_t pitch = (ceil_div(length_ * array->item_size(), kCacheLineBytes) | 1) * kCacheLineBytes;
      packings_[n] = {kernels::copy_rectangle_kernel(array->item_size()), take(rows * pitch), pitch,
                      array->item_size()};
    }
  }

  int64_t scratch_bytes() const { return scratch_bytes_; }

  void run(const RowBatch& batch, std::byte* scratch) const {
    std::array<Plane, kMaxLoopOperands> packed = batch.planes;
    for (const size_t n : {kX, kValues, kIndices}) {
      const Packing& packing = packings_[n];
      if (packing.copy != nullptr) packed[n] = {scratch + packing.at, packing.pitch, packing.width};
    }
    copy_rows(kX, packed[kX], batch.planes[kX], batch.rows);
    for (int64_t row = 0; row < batch.rows; ++row) {
      // Sorting a short row leaves memory idle, so the next one is fetched meanwhile.
      for (const size_t n : {kX, kValues, kIndices}) {
        if (length_ <= kMaxPrefetchedRow && batch.planes[n].data != nullptr && packings_[n].copy == nullptr)
          kernels::prefetch_bytes(
              reinterpret_cast<uintptr_t>(packed[n].at(row, 0)) + static_cast<uintptr_t>(packed[n].row_step),
              length_ * packed[n].col_step);
      }
      if (packed[kIndices].data != nullptr) {
        sorter_.argsort(packed[kX].at(row, 0), kernels::as<int64_t>(packed[kIndices].at(row, 0)), scratch,
                        scratch + tickets_at_);
      }
      if (packed[kValues].data != nullptr)
        sorter_.sort(packed[kX].at(row, 0), packed[kValues].at(row, 0), scratch);
    }
    for (const size_t n : {kValues, kIndices}) copy_rows(n, batch.planes[n], packed[n], batch.rows);
  }

 private:
  struct Packing {
    kernels::CopyRectangle copy;  ///< Null if the operand's rows are contiguous.
    int64_t at;
    int64_t pitch;
    int64_t width;
  };

  int64_t take(int64_t bytes) {
    return std::exchange(scratch_bytes_, scratch_bytes_ + round_up(bytes, kCacheLineBytes));
  }

  void copy_rows(size_t operand, Plane to, Plane from, int64_t rows) const {
    if (packings_[operand].copy == nullptr) return;
    team_.for_each_share(length_, [&](int64_t begin, int64_t end, int64_t /*member*/) {
      packings_[operand].copy(to.from(0, begin), from.from(0, begin), rows, end - begin, false);
    });
  }

  int64_t length_;
  Team team_;
  RowSorter sorter_;
  std::array<Packing, kMaxLoopOperands> packings_{};
  int64_t tickets_at_ = 0;
  int64_t scratch_bytes_ = 0;
};

/// Where memory runs across the rows, a batch has enough of them to use whole cache lines, unless that would
/// leave threads idle.
int64_t rows_per_sorted_batch(const RowGrid& grid, int64_t all_rows, int64_t length, int64_t traffic) {
  const int64_t wanted = std::max<int64_t>(4096 / length, grid.is_across() ? 16 : 1);
  const int64_t share = ceil_div(all_rows, split_work(all_rows, traffic).workers);
  return std::min({wanted, share, grid.batched_axis().length});
}

}  // namespace

void sort(const NDArray& x, int axis, bool descending, const NDArray* values, const NDArray* positions) {
  const int64_t length = x.shape()[axis];
  const SortOrder order = descending ? SortOrder::kLargest : SortOrder::kSmallest;
  const TopKPass pass{.x = x,
                      .values = values,
                      .indices = positions,
                      .axis = axis,
                      .order = order,
                      .sorted = true,
                      .k = length};
  const RowGrid grid(pass);
  if (length <= kMaxLaneRow && LaneTopK::suits(pass, grid, length))
    return top_k_rows(x, {axis, order}, values, positions);

  // Threads take different batches if that keeps them all busy, and otherwise share each row.
  const int64_t traffic = saturating_product(x.size(), 64);
  const int64_t rows = rows_per_sorted_batch(grid, x.size() / length, length, traffic);
  const int64_t batches = grid.batch_count(rows);
  WorkSplit split = split_work(batches, traffic);
  Team team = Team::for_sorting(length);
  const int64_t turns = ceil_div(batches, split.workers);
  if (4 * batches >= 3 * turns * team.size()) {
    team = Team();
  } else {
    split = {batches, batches, 1};
  }
  const BatchSorter sorter(pass, rows, team);
  WorkerScratch scratch(split.workers, sorter.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    grid.for_each_batch(rows, begin, end,
                        [&](const RowBatch& batch) { sorter.run(batch, scratch.block(worker)); });
  });
}

}  // namespace tadpole::cpu
