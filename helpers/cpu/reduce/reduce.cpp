#include <bit>

#include "array/element_cast.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/reduce/line_plan.h"
#include "helpers/cpu/reduce/transposed_sum.h"
#include "runtime/allocation.h"
#include "runtime/scratch_array.h"

namespace tadpole::cpu {
namespace {

/// When threads share a tile, each gets about this many spans of its pieces.
constexpr int64_t kSpansPerWorker = 16;

/// Folds each piece of a tile, and then the pieces' results as a tree.
class Reducer {
 public:
  Reducer(const LinePlan& plan, Reduction reduction, DataType block_type, DataType type)
      : plan_(plan),
        fold_block_(reduction, block_type),
        fold_(reduction, type),
        span_(plan.shares_pieces() ? static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(
                                         ceil_div(plan.pieces(), kSpansPerWorker * plan.workers()))))
                                   : plan.pieces()),
        spans_(ceil_div(plan.pieces(), span_)),
        pitch_(round_up(plan.max_lines() * size_of(type), kCacheLineBytes)),
        stack_bytes_(span_ == 1
                         ? 0
                         : pitch_ * (static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(span_))) + 1)),
        fold_bytes_(
            std::max(kernels::Folder::scratch_bytes(plan.max_lines(), plan.piece_length(), plan.is_across(),
                                                    size_of(is_float(type) ? type : block_type)),
                     kernels::Folder::scratch_bytes(plan.max_lines(), spans_, true, size_of(type)))),
        results_(plan.tile_workers(), spans_ * pitch_),
        scratch_(plan.workers(), fold_bytes_ + stack_bytes_ + plan.buffer_bytes()) {}

  /// Returns one element for each line.
  std::byte* operator()(const Tile& tile, int worker) {
    std::byte* results = results_.block(worker);
    plan_.for_each_part(spans_, worker, [&](int64_t span, int helper) {
      fold_span(tile, span * span_, results + span * pitch_, scratch_.block(helper));
    });
    if (spans_ > 1)
      fold_({results, tile.rows * tile.cols, spans_, pitch_, true}, results, scratch_.block(worker));
    return results;
  }

 private:
  /// A stack holds the results of whole subtrees, one for each set bit of the count of pieces so far.
  void fold_span(const Tile& tile, int64_t first, std::byte* results, std::byte* scratch) const {
    const int64_t count = std::min(span_, plan_.pieces() - first);
    std::byte* const stack = count == 1 ? results : scratch + fold_bytes_;
    std::byte* const buffer = scratch + fold_bytes_ + stack_bytes_;
    int64_t depth = 0;
    for (int64_t done = 1; done <= count; ++done) {
      fold_block_(plan_.read(tile, first + done - 1, buffer), stack + depth++ * pitch_, scratch);
      for (int64_t merges = done == count ? depth - 1 : std::countr_zero(static_cast<uint64_t>(done));
           merges > 0; --merges) {
        std::byte* const pair = stack + (--depth - 1) * pitch_;
        fold_({pair, tile.rows * tile.cols, 2, pitch_, true}, done == count && merges == 1 ? results : pair,
              scratch);
      }
    }
  }

  const LinePlan& plan_;
  kernels::Folder fold_block_;
  kernels::Folder fold_;
  int64_t span_;
  int64_t spans_;
  int64_t pitch_;
  int64_t stack_bytes_;
  int64_t fold_bytes_;
  WorkerScratch results_;
  WorkerScratch scratch_;
};

AxisSet reduced_axes(const NDArray& out) {
  AxisSet axes = 0;
  for (int axis = 0; axis < out.rank(); ++axis) axes |= AxisSet{out.shape()[axis] == 1 ? 1U : 0U} << axis;
  return axes;
}

/// The results are of `type` until they are written. Sums of floats are divided by `divisor`.
void fold_lines(Reduction reduction, const NDArray& x, DataType type, int64_t divisor, const NDArray& out) {
  const bool rounds = is_float(type) && is_arithmetic(reduction);
  const DataType block_type = rounds && !is_float(x.dtype()) ? type : x.dtype();
  const LinePlan plan(
      x, reduced_axes(out), out,
      {.type = block_type,
       .min_piece = 8,
       .max_piece = 1 << 20,
       .takes_packed_lines = rounds || size_of(block_type) >= (is_arithmetic(reduction) ? 8 : 4),
       .order = rounds ? LoopOrder::kLogical : LoopOrder::kFastest,
       .result_type = type});
  const kernels::DivideSums divide = rounds ? kernels::divide_sums_kernel(type) : nullptr;
  Reducer reducer(plan, reduction, block_type, type);
  plan.for_each_tile([&](const Tile& tile, int worker) {
    std::byte* const results = reducer(tile, worker);
    const int64_t lines = tile.rows * tile.cols;
    if (rounds) divide(results, lines, divisor);
    if (type == DataType::kBool) {
      for (int64_t i = 0; i < lines; ++i)
        results[i] = results[i] == std::byte{0} ? std::byte{0} : std::byte{1};
    }
    plan.write_results(tile, results);
  });
}

}  // namespace

void reduce(Reduction reduction, const NDArray& x, const NDArray& out) {
  const DataType type = accumulates_in_float32(out.dtype(), reduction) ? DataType::kFloat32 : out.dtype();
  if (x.size() == 0) {
    if (reduction != Reduction::kMean) return fill(0, out);
    // Every bit but the sign makes a NaN in any float type.
    return fill(magnitude_bits(out.dtype()), out);
  }
  const int64_t divisor = reduction == Reduction::kMean ? x.size() / out.size() : 1;
  const bool rounds = is_float(type) && is_arithmetic(reduction);
  const int64_t groups = rounds && x.rank() < kMaxRank ? count_transposed_groups(x, reduced_axes(out)) : 0;
  if (groups == 0) return fold_lines(reduction, x, type, divisor, out);

  Shape shape = out.shape();
  shape.push_back(groups);
  const ScratchArray sums(type, shape, x.device());
  sum_transposed_groups(x, reduced_axes(out), sums.array());
  shape.back() = 1;
  Shape strides = out.strides();
  strides.push_back(1);
  fold_lines(reduction, sums.array(), type, divisor, out.view(shape, strides));
}

}  // namespace tadpole::cpu
