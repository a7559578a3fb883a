// Which tokens of a row survive sampling's stages. Those are a prefix of the ranking, so only its end is
// sought, by radix selection, and nothing is sorted or stored.
#pragma once

#include "cuda/loop/block_scan.cuh"
#include "cuda/mask/mask_rows.cuh"
#include "cuda/sampling/operands.cuh"
#include "helpers/common/sampling_math.h"
#include "helpers/common/sort_key.h"

namespace tadpole::cuda {

struct Draw {
  int token;
  float logprob;
};

/// One row, in the hands of a block. All of its threads make the same calls, and get the same answers.
template <typename Real, int Threads>
class KeptTokens {
 public:
  /// `temperature` is above 0.
  __device__ __forceinline__ KeptTokens(const Rows::Row& logits, DataType type, const MaskRow& mask,
                                        int length, double temperature)
      : shared_(shared_memory<Shared>()),
        logits_(logits),
        type_(type),
        mask_(mask),
        length_(length),
        scale_(best_logit(), temperature) {}

  /// Otherwise the row has no token, or a NaN or +inf, and allows neither apply nor draw.
  __device__ __forceinline__ bool is_usable() const {
    return scale_.best > -kInfinity && scale_.best < kInfinity;
  }

  __device__ __forceinline__ void apply(int64_t top_k, double top_p, double min_p) {
#pragma unroll 1
    for (int stage = 0; stage < 2; ++stage) {
      const bool by_weight = stage == 1;
      if (by_weight ? top_p >= 1 || top_k == 1 : top_k <= 0 || top_k >= length_) continue;
      const auto target_of = [&](uint64_t total) {
        return by_weight ? top_p_target(top_p, total) : std::min(static_cast<uint64_t>(top_k), total);
      };
      const Cut cut = top_k == 1 ? Cut{scale_.best, 1} : find_cut(by_weight, target_of);
      last_position_ = first_exceeding([&](Real logit) { return logit == cut.logit ? 1U : 0U; },
                                       [&](uint64_t /*total*/) { return cut.ties - 1; });
      last_logit_ = cut.logit;
    }
    has_floor_ = min_p > 0;
    if (has_floor_) floor_ = portable_log(min_p);
  }

  /// The logit of an allowed token, and -inf for any other.
  __device__ __forceinline__ Real logit_at(int position) const {
    if (!mask_[position]) return -kInfinity;
    if constexpr (std::is_same_v<Real, float>) {
      if (type_ != DataType::kFloat32) return float_of(logits_.at<uint16_t>(position), type_);
    }
    return logits_.at<Real>(position);
  }

  __device__ __forceinline__ bool keeps(int position, Real logit) const {
    if (logit < last_logit_ || (logit == last_logit_ && position > last_position_)) return false;
    return !has_floor_ || scale_.log_ratio(logit) >= floor_;
  }

  __device__ __forceinline__ Draw draw(double uniform) const {
    uint64_t total = 0;
    const int token = first_exceeding([&](Real logit) { return scale_.weight(logit); },
                                      [&](uint64_t sum) { return uniform_target(uniform, total = sum); });
    return {token, scale_.logprob(logit_at(token), total)};
  }

 private:
  using Key = std::conditional_t<sizeof(Real) == 8, uint64_t, uint32_t>;
  using Sum = unsigned long long;  // NOLINT(google-runtime-int): the type of atomicAdd

  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  static constexpr int kKeyBits = 8 * sizeof(Key);
  static constexpr Key kSign = Key{1} << (kKeyBits - 1);
  static constexpr int kBinsPerThread = 4;
  static constexpr int kDigitBits = std::countr_zero(unsigned{Threads * kBinsPerThread});

  /// A prefix of the ranking: the tokens above a logit, and the first few of those equal to it.
  struct Cut {
    Real logit;
    uint64_t ties;
  };

  /// Where a running sum passes its target.
  struct Crossing {
    int part;
    Sum before;
  };

  struct Shared {
    Sum bins[Threads * kBinsPerThread];
    BlockScan<Sum, Threads> scan;
    Crossing crossing;
    Key warp_best[Threads / kWarpLanes];
  };

  static __device__ __forceinline__ int thread() {
    return static_cast<int>(threadIdx.x);
  }

  /// Keys rise with the logits, up to NaN.
  static __device__ __forceinline__ Key key_of(Real logit) {
    constexpr KeyRule kRule(sizeof(Real) == 8 ? DataType::kFloat64 : DataType::kFloat32, SortOrder::kLargest);
    return static_cast<Key>(kRule.key_of(std::bit_cast<Key>(logit))) ^ kSign;
  }

  static __device__ __forceinline__ Real logit_of(Key key) {
    return key >= kSign ? std::bit_cast<Real>(key - kSign) : -std::bit_cast<Real>(kSign - key);
  }

  __device__ __forceinline__ Real best_logit() const {
    Key best = key_of(-kInfinity);
#pragma unroll 1
    for (int position = thread(); position < length_; position += Threads)
      best = std::max(best, key_of(logit_at(position)));
    for (int distance = 1; distance < kWarpLanes; distance *= 2)
      best = std::max(best, __shfl_xor_sync(kAllLanes, best, distance));
    if (thread() % kWarpLanes == 0) shared_.warp_best[thread() / kWarpLanes] = best;
    __syncthreads();
    for (const Key other : shared_.warp_best) best = std::max(best, other);
    __syncthreads();
    return logit_of(best);
  }

  /// The end of the shortest prefix whose count, or weight, reaches target_of(that of all the kept tokens).
  template <typename TargetOf>
  __device__ __forceinline__ Cut find_cut(bool by_weight, const TargetOf& target_of) const {
    // The highest digit has the lowest bin, so that sums run best first.
    Sum* const own_bins = shared_.bins + thread() * kBinsPerThread;
    Key highest = ~Key{0};
    Sum target = 0;
#pragma unroll 1
    for (int open_bits = kKeyBits; open_bits > 0;) {
      const int shift = open_bits > kDigitBits ? open_bits - kDigitBits : 0;
      for (int n = 0; n < kBinsPerThread; ++n) own_bins[n] = 0;
      __syncthreads();
#pragma unroll 1
      for (int position = thread(); position < length_; position += Threads) {
        const Real logit = logit_at(position);
        const Key bin = (highest - key_of(logit)) >> shift;  // a higher key wraps around
        if (bin >> (open_bits - shift) == 0 && keeps(position, logit))
          atomicAdd(shared_.bins + bin, by_weight ? scale_.weight(logit) : 1);
      }
      __syncthreads();
      Sum own = 0;
      for (int n = 0; n < kBinsPerThread; ++n) own += own_bins[n];
      PrefixSum<Sum> sums = shared_.scan.sum(own);
      if (open_bits == kKeyBits) target = target_of(sums.total);
      for (int n = 0; n < kBinsPerThread; sums.before += own_bins[n++]) {
        if (sums.before < target && target - sums.before <= own_bins[n])
          shared_.crossing = {thread() * kBinsPerThread + n, sums.before};
      }
      __syncthreads();
      highest -= static_cast<Key>(shared_.crossing.part) << shift;
      target -= shared_.crossing.before;
      open_bits = shift;
    }
    const Real logit = logit_of(highest);
    return {logit, by_weight ? (target - 1) / scale_.weight(logit) + 1 : target};
  }

  /// The first kept token at which the running sum of measure(logit) exceeds target_of(the whole sum). Each
  /// thread sums a stretch of positions, and the stretch where that happens is shared out again.
  template <typename Measure, typename TargetOf>
  __device__ __forceinline__ int first_exceeding(const Measure& measure, const TargetOf& target_of) const {
    int begin = 0;
    int length = length_;
    Sum target = 0;
#pragma unroll 1
    do {
      const int stretch = (length + Threads - 1) / Threads;
      const int end = begin + std::min(length, (thread() + 1) * stretch);
      Sum own = 0;
#pragma unroll 1
      for (int position = begin + thread() * stretch; position < end; ++position) {
        const Real logit = logit_at(position);
        if (keeps(position, logit)) own += measure(logit);
      }
      const PrefixSum<Sum> sums = shared_.scan.sum(own);
      if (length == length_) target = target_of(sums.total);
      if (sums.before <= target && target - sums.before < own) shared_.crossing = {thread(), sums.before};
      __syncthreads();
      begin += shared_.crossing.part * stretch;
      length = std::min(stretch, length - shared_.crossing.part * stretch);
      target -= shared_.crossing.before;
    } while (length > 1);
    return begin;
  }

  Shared& shared_;
  Rows::Row logits_;
  DataType type_;
  MaskRow mask_;
  int length_;
  RowScale<Real> scale_;

  // The last token of the ranking that top_k and top_p keep.
  Real last_logit_ = -kInfinity;
  int last_position_ = -1;

  bool has_floor_ = false;
  double floor_ = 0;  ///< The lowest log_ratio that min_p keeps.
};

}  // namespace tadpole::cuda
