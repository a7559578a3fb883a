// top_k by groups of 1 to 32 lanes of a warp, which need neither shared memory nor barriers.
#include "cuda/loop/lane_groups.cuh"
#include "cuda/order/top_k_step.cuh"

namespace tadpole::cuda {
namespace {

template <typename Key>
struct Contender {
  Key key;
  int position;
};

/// Calls visit(piece) for this group's tasks. A spare group gets an empty piece.
template <typename Bits, typename Visit>
__device__ __forceinline__ void for_each_piece(const LaneGroups& groups, const TopKTasks& tasks,
                                               const Visit& visit) {
  groups.for_each_task(tasks.count(), [&](int64_t task, bool is_spare) {
    Piece<Bits> piece = tasks.piece<Bits>(task);
    if (is_spare) piece.length = 0;
    visit(piece);
  });
}

/// Every lane gets the position of the group's best.
template <typename Key>
__device__ __forceinline__ int winner_of(const LaneGroups& groups, Contender<Key> best, bool last_tie) {
#pragma unroll 1
  for (int distance = groups.lanes() / 2; distance > 0; distance /= 2) {
    const Contender<Key> other{__shfl_xor_sync(kAllLanes, best.key, distance),
                               __shfl_xor_sync(kAllLanes, best.position, distance)};
    if (other.key > best.key || (other.key == best.key && (other.position < best.position) != last_tie)) {
      best = other;
    }
  }
  return best.position;
}

template <typename Bits>
struct FindBest {
  static constexpr int kThreads = LaneGroups::kThreads;
  static constexpr int kRun = std::max(kLaneRun, kPacketLength<Bits>);

  __device__ void operator()() const {
    for_each_piece<Bits>(groups, tasks, [&](const Piece<Bits>& piece) {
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
      const int winner = winner_of(groups, best, last_tie);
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
  static constexpr int kThreads = LaneGroups::kThreads;

  __device__ void operator()() const {
    for_each_piece<Bits>(groups, tasks, [&](const Piece<Bits>& piece) {
      const int first = groups.lane() * kLaneRun;
      const auto run = piece.template read<kLaneRun>(tasks.rule(), first);
      const WinnerWriter<Bits> writer = tasks.writer(piece);
      const auto k = static_cast<int>(tasks.k());
      uint32_t left = run.present;
      // Each lane keeps one round's winner, so that the group writes together.
      for (int done = 0; done < k; done += groups.lanes()) {
        int kept = -1;
        for (int round = done; round < k && round < done + groups.lanes(); ++round) {
          const int winner = winner_of(groups, best_of(run, left, first), false);
          if (winner / kLaneRun == groups.lane()) left &= ~(1U << (winner - first));
          if (round - done == groups.lane()) kept = winner;
        }
        if (sorted && kept >= 0 && piece.length > 0) writer.put(done + groups.lane(), kept);
      }
      if (sorted) return;
      uint32_t drawn = run.present & ~left;
      for (int place = groups.sum(__popc(drawn), 0).before; drawn != 0; drawn &= drawn - 1) {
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
