// top_k by groups of 1 to 32 lanes of a warp, which need neither shared memory nor barriers.
#include <bit>

#include "cuda/loop/block_scan.cuh"
#include "cuda/order/top_k_step.cuh"

namespace tadpole::cuda {
namespace {

constexpr int kBlockThreads = 128;

template <typename Key>
struct Contender {
  Key key;
  int position;
};

class LaneGroups {
 public:
  explicit LaneGroups(int lanes) : lanes_(lanes), shift_(std::countr_zero(static_cast<unsigned>(lanes))) {}

  constexpr int lanes() const { return lanes_; }
  constexpr int per_block() const { return kBlockThreads >> shift_; }
  __device__ __forceinline__ int lane() const { return static_cast<int>(threadIdx.x) & (lanes_ - 1); }

  /// Calls visit(piece) for this group's tasks. Whole warps must shuffle, so a spare group gets an empty
  /// piece.
  template <typename Bits, typename Visit>
  __device__ __forceinline__ void for_each_piece(const TopKTasks& tasks, const Visit& visit) const {
    const int64_t groups = int64_t{gridDim.x} * per_block();
    for (int64_t first = int64_t{blockIdx.x} * per_block(); first < tasks.count(); first += groups) {
      const int64_t task = first + (threadIdx.x >> shift_);
      Piece<Bits> piece = tasks.piece<Bits>(task < tasks.count() ? task : first);
      if (task >= tasks.count()) piece.length = 0;
      visit(piece);
    }
  }

  /// Every lane gets the position of the group's best.
  template <typename Key>
  __device__ __forceinline__ int winner(Contender<Key> best, bool last_tie) const {
#pragma unroll 1
    for (int distance = lanes_ / 2; distance > 0; distance /= 2) {
      const Contender<Key> other{__shfl_xor_sync(kAllLanes, best.key, distance),
                                 __shfl_xor_sync(kAllLanes, best.position, distance)};
      if (other.key > best.key || (other.key == best.key && (other.position < best.position) != last_tie)) {
        best = other;
      }
    }
    return best.position;
  }

  /// The sum of `value` over the group's earlier lanes.
  __device__ __forceinline__ int sum_before(int value) const {
    const int in_warp = warp_inclusive_sum(value) - value;
    return in_warp - __shfl_sync(kAllLanes, in_warp, static_cast<int>(threadIdx.x % kWarpLanes) - lane());
  }

 private:
  int lanes_;
  int shift_;
};

template <typename Bits>
struct FindBest {
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kRun = std::max(kLaneRun, kPacketLength<Bits>);

  __device__ void operator()() const {
    groups.for_each_piece<Bits>(tasks, [&](const Piece<Bits>& piece) {
      // If nothing replaces this, all keys are 0 and the first does win.
      Contender<UnsignedKey<Bits>> best{0, 0};
      const auto length = static_cast<int>(piece.length);
      for (int first = groups.lane() * kRun - piece.x.skew(); first < length;
           first += groups.lanes() * kRun) {
        const auto run = piece.template read<kRun>(tasks.rule(), first);
        const uint32_t wins_ties = last_tie ? run.present : 0;
#pragma unroll
        for (int n = 0; n < kRun; ++n) {
          if (run.keys[n] > best.key || (run.keys[n] == best.key && (wins_ties >> n & 1) != 0)) {
            best = {run.keys[n], first + n};
          }
        }
      }
      const int winner = groups.winner(best, last_tie);
      if (groups.lane() == 0 && length > 0) tasks.writer(piece).put(0, winner);
    });
  }

  LaneGroups groups;
  bool last_tie;
  TopKTasks tasks;
};

/// Its cost does not depend on the values.
template <typename Bits>
struct DrawInRounds {
  static constexpr int kThreads = kBlockThreads;

  __device__ void operator()() const {
    groups.for_each_piece<Bits>(tasks, [&](const Piece<Bits>& piece) {
      const int first = groups.lane() * kLaneRun;
      const auto run = piece.template read<kLaneRun>(tasks.rule(), first);
      const WinnerWriter<Bits> writer = tasks.writer(piece);
      const auto k = static_cast<int>(tasks.k());
      uint32_t left = run.present;
      // Each lane keeps one round's winner, so that the group writes together.
      for (int done = 0; done < k; done += groups.lanes()) {
        int kept = -1;
        for (int round = done; round < k && round < done + groups.lanes(); ++round) {
          const int winner = groups.winner(best_of(run, left, first), false);
          if (winner / kLaneRun == groups.lane()) left &= ~(1U << (winner - first));
          if (round - done == groups.lane()) kept = winner;
        }
        if (sorted && kept >= 0 && piece.length > 0) writer.put(done + groups.lane(), kept);
      }
      if (sorted) return;
      uint32_t drawn = run.present & ~left;
      for (int place = groups.sum_before(__popc(drawn)); drawn != 0; drawn &= drawn - 1) {
        writer.put(place++, first + __ffs(static_cast<int>(drawn)) - 1);
      }
    });
  }

  static __device__ __forceinline__ Contender<UnsignedKey<Bits>> best_of(const KeyRun<Bits, kLaneRun>& run,
                                                                         uint32_t left, int first) {
    constexpr int kPastAnyRow = kWarpLanes * kLaneRun;
    Contender<UnsignedKey<Bits>> best{0, kPastAnyRow};
#pragma unroll
    for (int n = kLaneRun - 1; n >= 0; --n) {
      if ((left >> n & 1) != 0 && run.keys[n] >= best.key) best = {run.keys[n], n};
    }
    return {best.key, first + best.position};
  }

  LaneGroups groups;
  bool sorted;
  TopKTasks tasks;
};

}  // namespace

void find_best(const TopKStep& step, const TopKPlan& plan) {
  const LaneGroups groups(plan.lanes);
  const TopKTasks tasks(step, plan.pieces);
  with_width(step.x.item_size(), [&]<typename Bits>(Bits) {
    launch(FindBest<Bits>{groups, step.last_tie, tasks}, tasks.count(), groups.per_block());
  });
}

void top_k_in_rounds(const TopKStep& step, const TopKPlan& plan) {
  const LaneGroups groups(plan.lanes);
  const TopKTasks tasks(step, 1);
  with_width(step.x.item_size(), [&]<typename Bits>(Bits) {
    launch(DrawInRounds<Bits>{groups, step.sorted, tasks}, tasks.count(), groups.per_block());
  });
}

}  // namespace tadpole::cuda
