// The scores are sorted, a block marks the ranks that it keeps of each batch and class, and the marks are
// compacted.
#include "cuda/helpers.h"
#include "cuda/loop/convert.cuh"
#include "cuda/loop/element_map.cuh"
#include "helpers/common/suppression.h"

namespace tadpole::cuda {
namespace {

/// Contiguous [b, c, n], best first, but with NaN before all.
struct Ranking {
  __device__ __forceinline__ double score(int64_t at) const {
    if (type == DataType::kFloat64) return reinterpret_cast<const double*>(scores)[at];
    if (type == DataType::kFloat32) return reinterpret_cast<const float*>(scores)[at];
    return float_of(reinterpret_cast<const uint16_t*>(scores)[at], type);
  }

  DataType type;
  const std::byte* scores;
  const int64_t* boxes;
};

/// Goes down a row in tiles of one candidate for each thread, until it has enough or the scores are too low.
template <typename Real>
struct MarkKept {
  using Box = BoxBounds<Real>;

  static constexpr int kThreads = 256;
  static constexpr int kMinBlocks = 2;

  struct Shared {
    Box boxes[kThreads];
    int best_left[kThreads];  ///< One for each round, so that a round needs one barrier.
  };

  __device__ void operator()() const {
    for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
      int64_t count = 0;
      for (int64_t first = 0; first < length && count < max_kept; first += kThreads) {
        if (ranking.score(row * length + first) <= score_threshold) break;
        count = keep_from_tile(row, first, count);
      }
    }
  }

  /// Gives the new count of the row's kept boxes, and ends in a barrier.
  __device__ __forceinline__ int64_t keep_from_tile(int64_t row, int64_t first, int64_t count) const {
    Shared& shared = shared_memory<Shared>();
    const auto thread = static_cast<int>(threadIdx.x);
    const int64_t place = row * length + first + thread;
    Box* const kept = kept_boxes + row * max_kept;

    bool is_left = first + thread < length && ranking.score(place) > score_threshold;
    const Box box = is_left ? box_at(by_classes(row).quotient * length + ranking.boxes[place]) : Box{};
    for (int64_t n = 0; n < count && is_left; ++n) is_left = !overlaps(kept[n], box, iou_threshold);
    shared.boxes[thread] = box;
    shared.best_left[thread] = kThreads;
    __syncthreads();

    for (int round = 0; round < kThreads && count < max_kept; ++round, ++count) {
      if (is_left) atomicMin(&shared.best_left[round], thread);
      __syncthreads();
      const int best = shared.best_left[round];
      if (best == kThreads) break;
      if (thread == best) {
        kept[count] = box;
        marks[place] = 1;
      }
      is_left = is_left && thread != best && !overlaps(shared.boxes[best], box, iou_threshold);
    }
    __syncthreads();
    return count;
  }

  __device__ __forceinline__ Box box_at(int64_t number) const {
    const auto numbers = boxes.read<Real, 4>(4 * number, 4);
    return box_bounds(numbers[0], numbers[1], numbers[2], numbers[3], center_boxes);
  }

  int64_t rows;
  int64_t length;
  Divider by_classes;
  int64_t max_kept;
  Real iou_threshold;
  double score_threshold;
  bool center_boxes;
  Ranking ranking;
  Box* kept_boxes;  ///< max_kept for each row.
  uint8_t* marks;
  Operand boxes;
};

/// Gives a mask of the ranks that are kept.
template <typename Real>
NDArray mark_kept(const NDArray& boxes, const NDArray& scores, const NDArray& order,
                  const Suppression& settings) {
  const int64_t length = scores.shape()[2];
  const int64_t rows = scores.size() / length;
  const int64_t max_kept = std::min(settings.max_output, length);
  const NDArray wide_boxes = converted(boxes, dtype_of<Real>());
  const NDArray kept =
      NDArray::empty(DataType::kUInt8, {rows, max_kept, sizeof(BoxBounds<Real>)}, scores.device());
  NDArray marks = NDArray::empty(DataType::kUInt8, scores.shape(), scores.device());
  cuda::fill(0, marks);
  launch(MarkKept<Real>{.rows = rows,
                        .length = length,
                        .by_classes = Divider(scores.shape()[1]),
                        .max_kept = max_kept,
                        .iou_threshold = static_cast<Real>(settings.iou_threshold),
                        .score_threshold = settings.score_threshold,
                        .center_boxes = settings.center_boxes,
                        .ranking = {scores.dtype(), scores.bytes(), order.data<int64_t>()},
                        .kept_boxes = reinterpret_cast<BoxBounds<Real>*>(kept.bytes()),
                        .marks = marks.data<uint8_t>(),
                        .boxes = Operand(wide_boxes)},
         rows, 1);
  return marks;
}

}  // namespace

NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores, const Suppression& settings) {
  const Device device = scores.device();
  if (scores.size() == 0 || settings.max_output == 0) return NDArray::empty(DataType::kInt64, {0, 3}, device);
  const NDArray sorted = NDArray::empty(scores.dtype(), scores.shape(), device);
  const NDArray order = NDArray::empty(DataType::kInt64, scores.shape(), device);
  cuda::sort(scores, 2, true, &sorted, &order);

  const auto mark =
      suppression_type(boxes.dtype()) == DataType::kFloat64 ? mark_kept<double> : mark_kept<float>;
  const PackedMask kept = cuda::pack_mask(mark(boxes, sorted, order, settings));
  const int64_t count = cuda::count_hits(kept);
  NDArray selected = NDArray::empty(DataType::kInt64, {count, 3}, device);
  if (count == 0) return selected;
  // The coordinates are batch, class and rank, and the box then takes the place of its rank.
  cuda::nonzero(kept, scores.shape(), 0, selected);
  cuda::boolean_mask(order, kept, 0, 3, selected.view({count}, {3}, 2));
  return selected;
}

}  // namespace tadpole::cuda
