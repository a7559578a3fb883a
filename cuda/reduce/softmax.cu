// softmax and log_softmax. One sweep measures a row and another writes it, in one launch if it is one piece.
#include <cmath>
#include <functional>
#include <limits>

#include "cuda/helpers.h"
#include "cuda/reduce/row_pieces.cuh"

namespace tadpole::cuda {
namespace {

/// The sum of exp(x) is total * exp(peak). A peak is never -inf, so that -inf less the peak is not NaN.
template <typename Real>
struct Mass {
  Real peak;
  Real total;
};

template <typename Real>
struct SoftmaxOfPieces {
  static constexpr int kThreads = LaneGroups::kThreads;
  static constexpr int kMinBlocks = 4;
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  __device__ void operator()() const {
    pieces.for_each([&](const LanePiece& piece) {
      const bool is_measured = out.exist() && peaks != nullptr;
      const Mass<Real> mass = is_measured ? Mass<Real>{peaks[piece.row], totals[piece.row]} : measure(piece);
      if (out.exist()) {
        write(piece, mass);
      } else if (piece.leads) {
        peaks[piece.number] = mass.peak;
        totals[piece.number] = mass.total;
      }
    });
  }

  /// A NaN is never the peak, but it spoils the total.
  __device__ __forceinline__ Mass<Real> measure(const LanePiece& piece) const {
    const auto higher = [](Real a, Real b) { return std::fmax(a, b); };
    Mass<Real> mass{std::numeric_limits<Real>::lowest(), 0};
    pieces.for_each_run(piece, [&](int64_t position, int count) {
      if (count == 0) return;
      Run<Real> run = x.read(position, count, -kInfinity);
      const Real peak = higher(mass.peak, fold_pairwise(run, higher));
      run = packet_of<Real, kRunLength>([&](int n) { return std::exp(run[n] - peak); });
      if (weights.data() != nullptr) {
        const auto factors = weights.read<Real, kRunLength>(position, count);
        run = packet_of<Real, kRunLength>([&](int n) { return run[n] * factors[n]; });
      }
      mass = {peak, mass.total * std::exp(mass.peak - peak) + fold_pairwise(run, std::plus())};
    });
    const Real peak = pieces.groups().fold(mass.peak, higher);
    return {peak, pieces.groups().fold(mass.total * std::exp(mass.peak - peak), std::plus())};
  }

  __device__ __forceinline__ void write(const LanePiece& piece, const Mass<Real>& mass) const {
    const Real scale = logarithm ? std::log(mass.total) : 1 / mass.total;
    pieces.for_each_run(piece, [&](int64_t position, int count) {
      if (count == 0) return;
      const Run<Real> run = x.read(position, count, mass.peak);
      out.write(position, count, packet_of<Real, kRunLength>([&](int n) {
                  const Real below_peak = run[n] - mass.peak;
                  return logarithm ? below_peak - scale : std::exp(below_peak) * scale;
                }));
    });
  }

  RowPieces pieces;
  Terms<Real> x;
  Operand weights = {};  ///< If x holds the peaks of a level below, their totals.

  /// Without `out`, these get the mass of each piece. With it they hold that of each row, or are null.
  Real* peaks = nullptr;
  Real* totals = nullptr;

  Terms<Real> out = {};
  bool logarithm = false;
};

/// The peak and the total of each row. `weights` is null, or has the shape of x.
template <typename Real>
Mass<NDArray> measure_rows(const NDArray& x, const NDArray* weights) {
  const RowPieces pieces(x, x.rank() - 1);
  Mass<NDArray> mass{pieces.new_partials(dtype_of<Real>(), x.device()),
                     pieces.new_partials(dtype_of<Real>(), x.device())};
  pieces.run(SoftmaxOfPieces<Real>{.pieces = pieces,
                                   .x = Terms<Real>(x),
                                   .weights = weights != nullptr ? Operand(*weights) : Operand(),
                                   .peaks = mass.peak.data<Real>(),
                                   .totals = mass.total.data<Real>()});
  return pieces.are_whole_rows() ? mass : measure_rows<Real>(mass.peak, &mass.total);
}

template <typename Real>
void softmax_of_rows(const NDArray& x, bool logarithm, const NDArray& out) {
  const RowPieces pieces(x, x.rank() - 1);
  SoftmaxOfPieces<Real> kernel{
      .pieces = pieces, .x = Terms<Real>(x), .out = Terms<Real>(out), .logarithm = logarithm};
  if (pieces.are_whole_rows()) return pieces.run(kernel);
  const Mass<NDArray> mass = measure_rows<Real>(x, nullptr);
  kernel.peaks = mass.peak.data<Real>();
  kernel.totals = mass.total.data<Real>();
  pieces.run(kernel);
}

}  // namespace

void softmax(const NDArray& x, int axis, bool logarithm, const NDArray& out) {
  const Shape axes = row_order(x, axis);
  const auto run = x.dtype() == DataType::kFloat64 ? softmax_of_rows<double> : softmax_of_rows<float>;
  run(x.permute(axes), logarithm, out.permute(axes));
}

}  // namespace tadpole::cuda
