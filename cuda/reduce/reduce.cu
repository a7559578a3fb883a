// reduce and cumsum. A scan of long rows first sums their pieces, and scans those sums.
#include <limits>

#include "cuda/helpers.h"
#include "cuda/loop/element_map.cuh"
#include "cuda/reduce/row_pieces.cuh"

namespace tadpole::cuda {
namespace {

/// Adds, or chooses the lesser or the greater. The order of the two does not matter.
template <typename Running>
class Reducer {
 public:
  Reducer(Reduction reduction, DataType type)
      : adds_(is_arithmetic(reduction)),
        is_min_(reduction == Reduction::kMin),
        neutral_(adds_ ? Running{0} : worst(type)) {}

  constexpr Running neutral() const { return neutral_; }

  __device__ __forceinline__ Running operator()(Running a, Running b) const {
    if (adds_) return a + b;
    if constexpr (std::is_integral_v<Running>) {
      return (a ^ neutral_) > (b ^ neutral_) ? a : b;
    } else {
      const bool a_is_less = a < b || (a == b && std::signbit(a));
      return std::isnan(a) || (!std::isnan(b) && a_is_less == is_min_) ? a : b;
    }
  }

 private:
  Running worst(DataType type) const {
    if constexpr (std::is_integral_v<Running>) {
      const uint64_t lowest = is_signed_integer(type) ? uint64_t{1} << 63 : 0;
      return is_min_ ? ~lowest : lowest;
    } else {
      return std::numeric_limits<Running>::infinity() * (is_min_ ? 1 : -1);
    }
  }

  bool adds_;
  bool is_min_;
  Running neutral_;
};

template <typename Running>
struct FoldPieces {
  static constexpr int kThreads = LaneGroups::kThreads;
  static constexpr int kMinBlocks = 4;

  __device__ void operator()() const {
    pieces.for_each([&](const LanePiece& piece) {
      Running result = combine.neutral();
      pieces.for_each_run(piece, [&](int64_t position, int count) {
        result = combine(result, fold_pairwise(x.read(position, count, combine.neutral()), combine));
      });
      result = pieces.groups().fold(result, combine);
      if constexpr (!std::is_integral_v<Running>) result /= divisor;
      if (piece.leads) out.set(piece.number, result);
    });
  }

  RowPieces pieces;
  Reducer<Running> combine;
  Running divisor;
  Terms<Running> x;
  Terms<Running> out;
};

template <typename Running>
struct ScanPieces {
  static constexpr int kThreads = LaneGroups::kThreads;
  static constexpr int kMinBlocks = 4;

  __device__ void operator()() const {
    pieces.for_each([&](const LanePiece& piece) {
      Running carry = piece.number >= pieces.rows() ? piece_sums[piece.number - pieces.rows()] : 0;
      pieces.for_each_run(piece, [&](int64_t position, int count) {
        Run<Running> sums = x.read(position, count, 0);
#pragma unroll
        for (int n = 1; n < kRunLength; ++n) sums[n] += sums[n - 1];
        const auto [before, total] = pieces.groups().sum(sums[kRunLength - 1], Running{0});
        const Running start = carry + before;
        out.write(position, count, packet_of<Running, kRunLength>([&](int n) {
                    return !exclusive ? start + sums[n] : n > 0 ? start + sums[n - 1] : start;
                  }));
        carry += total;
      });
    });
  }

  RowPieces pieces;
  bool exclusive;
  const Running* piece_sums;  ///< For each piece, the sum of its row up to its end.
  Terms<Running> x;
  Terms<Running> out;
};

/// What each piece comes to, as new_partials() holds it.
template <typename Running>
NDArray fold_pieces(const RowPieces& pieces, const Reducer<Running>& combine, const NDArray& x) {
  NDArray partials = pieces.new_partials(dtype_of<Running>(), x.device());
  pieces.run(
      FoldPieces<Running>{pieces, combine, 1, Terms<Running>(x), Terms<Running>(partials.permute({1, 0}))});
  return partials;
}

template <typename Running>
void fold_rows(Reduction reduction, NDArray x, int row_axis, const NDArray& out) {
  const Reducer<Running> combine(reduction, x.dtype());
  RowPieces pieces(x, row_axis);
  const auto divisor = static_cast<Running>(reduction == Reduction::kMean ? pieces.length() : 1);
  while (!pieces.are_whole_rows()) {
    x = fold_pieces(pieces, combine, x);
    pieces = RowPieces(x, 1);
  }
  pieces.run(FoldPieces<Running>{pieces, combine, divisor, Terms<Running>(x), Terms<Running>(out)});
}

template <typename Running>
void scan_rows(const NDArray& x, bool exclusive, const NDArray& out) {
  const RowPieces pieces(x, x.rank() - 1);
  ScanPieces<Running> scan{pieces, exclusive, nullptr, Terms<Running>(x), Terms<Running>(out)};
  if (pieces.are_whole_rows()) return pieces.run(scan);
  const NDArray sums = fold_pieces(pieces, Reducer<Running>(Reduction::kAdd, x.dtype()), x);
  scan_rows<Running>(sums, false, sums);
  scan.piece_sums = sums.data<Running>();
  pieces.run(scan);
}

/// x, converted if it is not combined in the same type as `out`.
NDArray terms_for(const NDArray& x, const NDArray& out) {
  const DataType running = running_type(out.dtype());
  return running_type(x.dtype()) == running ? x : converted(x, running);
}

}  // namespace

void reduce(Reduction reduction, const NDArray& x, const NDArray& out) {
  const NDArray terms = terms_for(x, out);
  AxisSet reduced = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (out.shape()[axis] == 1) reduced |= AxisSet{1} << axis;
  }
  const Shape axes = row_order(terms, reduced);
  with_running_type(out.dtype(), [&]<typename Running>(Running) {
    fold_rows<Running>(reduction, terms.permute(axes), x.rank() - std::popcount(reduced), out.permute(axes));
  });
}

void cumsum(const NDArray& x, int axis, bool exclusive, bool reverse, const NDArray& out) {
  const NDArray terms = terms_for(x, out);
  const Shape axes = row_order(terms, axis);
  const int64_t length = x.shape()[axis];
  const auto rows_of = [&](const NDArray& array) {
    return (reverse ? array.slice(axis, length - 1, length, -1) : array).permute(axes);
  };
  with_running_type(out.dtype(), [&]<typename Running>(Running) {
    scan_rows<Running>(rows_of(terms), exclusive, rows_of(out));
  });
}

}  // namespace tadpole::cuda
