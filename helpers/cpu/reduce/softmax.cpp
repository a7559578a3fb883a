#include <algorithm>

#include "helpers/common/arithmetic.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/reduce/line_plan.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kSoftmaxPiece = 2048;
constexpr int64_t kCachedTileBytes = 256 << 10;

/// A block shares the first-level cache with its results, and with the next of both.
constexpr int64_t kSoftmaxBlockBytes = 8 << 10;

/// A sum whose logarithm is below this is so near 1 that it has lost the digits of its small terms.
constexpr double kSmallLogarithm = 0x1p-7;

/// log(1 + x) for x up to 0.01, as 2 atanh(z). Unlike std::log1p, it has the same bits on every system.
double log_of_one_plus(double x) {
  const double z = x / (2 + x);
  return 2 * z * (1 + z * z * (1.0 / 3 + z * z * (1.0 / 5 + z * z / 7)));
}

/// Each piece is exponentiated against its own peak while it is in the cache. A second pass scales it by its
/// share of the line, so threads can divide a line.
class Softmax {
 public:
  Softmax(const LinePlan& plan, DataType type, bool logarithm)
      : plan_(plan),
        kernels_(kernels::softmax_kernels(type)),
        find_peaks_(kernels::Folder::for_peaks(type)),
        find_sums_(Reduction::kAdd, type),
        logarithm_(logarithm),
        width_(size_of(type)),
        pieces_(plan.pieces()),
        buffer_bytes_(plan.buffer_bytes()),
        fold_bytes_(std::max(
            {kernels::Folder::scratch_bytes(plan.max_lines(), plan.piece_length(), plan.is_across(), width_),
             kernels::Folder::scratch_bytes(plan.max_lines(), pieces_, true, width_),
             kernels::Folder::scratch_bytes(1, pieces_, false, width_)})),
        table_bytes_(round_up((pieces_ + 1) * plan.max_lines() * width_, kCacheLineBytes)),
        keeps_pieces_(!logarithm && pieces_ > 1 && !plan.writes_in_place()),
        tables_(
            plan.tile_workers(),
            (logarithm ? 3 : 2) * table_bytes_ +
                (keeps_pieces_ ? std::min(saturating_product(pieces_, buffer_bytes_), INT64_MAX / 2) : 0)),
        scratch_(plan.workers(), fold_bytes_ + (logarithm ? 2 : 1) * buffer_bytes_) {}

  void operator()(const Tile& tile, int worker) {
    // Each table has a row for each piece, and then one for the whole lines.
    const int64_t lines = tile.rows * tile.cols;
    const int64_t pitch = lines * width_;
    std::byte* const peaks = tables_.block(worker);
    std::byte* const sums = peaks + table_bytes_;
    const auto buffer_of = [&](int helper) { return scratch_.block(helper) + fold_bytes_; };
    const auto exponentials = [&](int64_t piece, int helper) {
      if (logarithm_) return plan_.buffered(tile, piece, buffer_of(helper) + buffer_bytes_);
      return plan_.target(tile, piece,
                          keeps_pieces_ ? sums + table_bytes_ + piece * buffer_bytes_ : buffer_of(helper));
    };

    // Only the pass of exponentials is long enough to hide the misses of the output.
    const bool fetches_output = plan_.length() <= kCachedTileBytes / pitch;
    plan_.for_each_part(pieces_, worker, [&](int64_t piece, int helper) {
      const LineBlock from = plan_.read(tile, piece, buffer_of(helper));
      const LineBlock to = exponentials(piece, helper);
      find_peaks_(from, peaks + piece * pitch, scratch_.block(helper));
      kernels_.exponentiate(from, to, peaks + piece * pitch, plan_.upcoming(tile, piece, fetches_output));
      find_sums_(to, sums + piece * pitch, scratch_.block(helper));
    });

    const int64_t whole = pieces_ == 1 ? 0 : pieces_ * pitch;
    if (pieces_ > 1) combine_pieces(peaks, sums, lines, scratch_.block(worker));
    (logarithm_ ? kernels_.take_logarithms : kernels_.invert)(sums + whole, lines);
    if (pieces_ > 1 && !logarithm_) kernels_.scale(table_of(peaks, lines), sums + whole);
    if (logarithm_ && width_ == sizeof(float)) refine_logarithms<float>(tile, worker, whole);
    if (logarithm_ && width_ == sizeof(double)) refine_logarithms<double>(tile, worker, whole);

    plan_.for_each_part(pieces_, worker, [&](int64_t part, int helper) {
      // The last pieces are the likeliest to be in the cache, and a thread keeps those that it had.
      const int64_t piece = plan_.shares_pieces() ? part : pieces_ - 1 - part;
      std::byte* const buffer = buffer_of(helper);
      const LineBlock to = logarithm_ ? plan_.target(tile, piece, buffer) : exponentials(piece, helper);
      if (logarithm_) {
        const LineBlock from =
            pieces_ == 1 ? plan_.source(tile, piece, buffer) : plan_.read(tile, piece, buffer);
        kernels_.subtract(from, to, peaks + whole, sums + whole);
      } else {
        kernels_.scale(to, pieces_ == 1 ? sums : peaks + piece * pitch);
      }
      plan_.write(tile, piece, to);
    });
  }

 private:
  LineBlock table_of(std::byte* table, int64_t lines) const {
    return {table, lines, pieces_, lines * width_, lines > 1};
  }

  /// Fills the tables' last rows, and leaves in place of each piece's peak its weight, exp(peak - line's
  /// peak).
  void combine_pieces(std::byte* peaks, std::byte* sums, int64_t lines, std::byte* scratch) const {
    const int64_t whole = pieces_ * lines * width_;
    const LineBlock weights = table_of(peaks, lines);
    const kernels::Upcoming::Rows nearby{reinterpret_cast<uintptr_t>(sums), weights.step};
    find_peaks_(weights, peaks + whole, scratch);
    kernels_.exponentiate(weights, weights, peaks + whole, {nearby, nearby});
    kernels_.scale({sums, pieces_ * lines, 1, 0, true}, peaks);
    find_sums_(table_of(sums, lines), sums + whole, scratch);
  }

  /// Where the peak has nearly all the probability, sums the other terms again without it, in a third table.
  template <typename Real>
  void refine_logarithms(const Tile& tile, int worker, int64_t whole) {
    const int64_t lines = tile.rows * tile.cols;
    std::byte* const peaks = tables_.block(worker) + whole;
    std::byte* const rests = tables_.block(worker) + 2 * table_bytes_;
    auto* const logarithms = reinterpret_cast<Real*>(peaks + table_bytes_);
    const auto is_small = [](Real logarithm) { return logarithm < kSmallLogarithm; };
    if (std::none_of(logarithms, logarithms + lines, is_small)) return;

    plan_.for_each_part(pieces_, worker, [&](int64_t piece, int helper) {
      std::byte* const buffer = scratch_.block(helper) + fold_bytes_;
      const LineBlock terms = plan_.buffered(tile, piece, buffer + buffer_bytes_);
      // The terms of a lone piece are still in the buffer.
      if (pieces_ > 1)
        kernels_.exponentiate(plan_.read(tile, piece, buffer), terms, peaks, plan_.upcoming(tile, piece));
      for (int64_t row = 0; row < terms.rows(); ++row) {
        Real* const first = terms.row<Real>(row);
        std::transform(first, first + terms.cols(), first, [](Real term) { return term == 1 ? 0 : term; });
      }
      find_sums_(terms, rests + piece * lines * width_, scratch_.block(helper));
    });
    if (pieces_ > 1) find_sums_(table_of(rests, lines), rests + whole, scratch_.block(worker));
    for (int64_t line = 0; line < lines; ++line) {
      if (is_small(logarithms[line]))
        logarithms[line] = static_cast<Real>(log_of_one_plus(reinterpret_cast<Real*>(rests + whole)[line]));
    }
  }

  const LinePlan& plan_;
  kernels::SoftmaxKernels kernels_;
  kernels::Folder find_peaks_;
  kernels::Folder find_sums_;
  bool logarithm_;
  int64_t width_;
  int64_t pieces_;
  int64_t buffer_bytes_;
  int64_t fold_bytes_;
  int64_t table_bytes_;
  bool keeps_pieces_;  ///< The output cannot hold the exponentials between the passes.
  WorkerScratch tables_;
  WorkerScratch scratch_;
};

}  // namespace

void softmax(const NDArray& x, int axis, bool logarithm, const NDArray& out) {
  // A lone logit has all the probability, unless it is not finite.
  if (logarithm && x.shape()[axis] == 1) return arithmetic(Arithmetic::kSubtract, x, x, out);
  const DataType type = x.dtype() == DataType::kFloat64 ? x.dtype() : DataType::kFloat32;
  const LinePlan plan(x, axis_range(axis, axis + 1), out,
                      {.type = type,
                       .min_piece = kSoftmaxPiece,
                       .max_piece = kSoftmaxPiece,
                       .grain = kSoftmaxPiece,
                       .block_bytes = kSoftmaxBlockBytes});
  Softmax normalise(plan, type, logarithm);
  plan.for_each_tile([&](const Tile& tile, int worker) { normalise(tile, worker); });
}

}  // namespace tadpole::cpu
