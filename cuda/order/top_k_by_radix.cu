// Radix selection, a block to a piece. Histograms of one digit after another close in on the k-th key; then
// one scan lists the winners in index order, which settles ties. A piece of one tile is read once, into
// registers.
#include <limits>

#include "cuda/loop/block_scan.cuh"
#include "cuda/order/top_k_step.cuh"

namespace tadpole::cuda {
namespace {

template <typename Bits, int Threads>
class PieceTopK {
 public:
  using Key = UnsignedKey<Bits>;

  static constexpr int kTile = Threads * kRadixRun;
  static constexpr int kBinsPerThread = 4;
  static constexpr int kBins = Threads * kBinsPerThread;
  static constexpr int kDigitBits = std::countr_zero(unsigned{kBins});
  static constexpr int kMaxListed = Threads * kSortedPerThread;

  using Bins = Packet<uint32_t, kBinsPerThread>;

  struct Shared {
    Bins bins[Threads];
    BlockScan<uint32_t, Threads> scan;
    uint32_t digit;
    uint32_t above_digit;
    uint32_t at_digit;
    Key keys[kMaxListed];
    int positions[kMaxListed];
  };

  __device__ __forceinline__ PieceTopK(const TopKTasks& tasks, int64_t task)
      : tasks_(tasks),
        shared_(shared_memory<Shared>()),
        piece_(tasks.piece<Bits>(task)),
        k_(static_cast<int>(tasks.k())),
        begin_(-piece_.x.skew()),
        end_(static_cast<int>(piece_.length)),
        run_(read(begin_)) {}

  __device__ __forceinline__ void select(bool sorted) {
    const Cut cut = find_cut();
    if (k_ > kMaxListed) {
      const WinnerWriter<Bits> writer = tasks_.writer(piece_);
      return for_each_winner(cut, [&](int place, int position) { writer.put(place, position); });
    }
    for_each_winner(cut, [&](int place, int position) { shared_.positions[place] = position; });
    if (sorted) sort_winners();
    if (thread() >= k_) return;
    const WinnerWriter<Bits> writer = tasks_.writer(piece_);
#pragma unroll 1
    for (int place = thread(); place < k_; place += Threads) writer.put(place, shared_.positions[place]);
  }

 private:
  /// Every key above `high` wins, and the first `wanted` from `low` to `high`.
  struct Cut {
    Key low;
    Key high;
    uint32_t wanted;
  };

  static __device__ __forceinline__ int thread() {
    return static_cast<int>(threadIdx.x);
  }

  __device__ __forceinline__ KeyRun<Bits, kRadixRun> read(int tile) const {
    return piece_.template read<kRadixRun>(tasks_.rule(), tile + thread() * kRadixRun);
  }

  /// Calls visit(tile) with run_ holding this thread's part of it. run_ holds the first tile between sweeps.
  template <typename Visit>
  __device__ __forceinline__ void sweep(bool is_last, const Visit& visit) {
#pragma unroll 1
    for (int tile = begin_; tile < end_; tile += kTile) {
      visit(tile);
      const int next = tile + kTile < end_ ? tile + kTile : begin_;
      if (next != begin_ || (next != tile && !is_last)) run_ = read(next);
    }
  }

  /// Absent elements count as keys of 0, which can only put off the early exit.
  __device__ __forceinline__ Cut find_cut() {
    shared_.bins[thread()] = {};
    __syncthreads();
    Cut cut{0, std::numeric_limits<Bits>::max(), static_cast<uint32_t>(k_)};
    auto within = static_cast<uint32_t>(end_);
#pragma unroll 1
    for (int open_bits = 8 * sizeof(Bits); open_bits > 0 && within != cut.wanted;) {
      const int shift = open_bits > kDigitBits ? open_bits - kDigitBits : 0;
      count_digits(cut.low, shift, Key{1} << (open_bits - shift));
      choose_digit(cut.wanted);
      cut.low += Key{shared_.digit} << shift;
      cut.high = cut.low + ((Key{1} << shift) - 1);
      cut.wanted -= shared_.above_digit;
      within = shared_.at_digit;
      open_bits = shift;
    }
    return cut;
  }

  __device__ __forceinline__ void count_digits(Key low, int shift, Key digits) {
    auto* const counts = reinterpret_cast<uint32_t*>(shared_.bins);
    sweep(false, [&](int /*tile*/) {
      if (run_.present == 0) return;
#pragma unroll
      for (int n = 0; n < kRadixRun; ++n) {
        const Key digit = (run_.keys[n] - low) >> shift;  // a lower key wraps around
        if (digit < digits) atomicAdd(counts + digit, 1U);
      }
    });
    __syncthreads();
  }

  /// Finds the bin of the `wanted`-th highest key, and empties all bins.
  __device__ __forceinline__ void choose_digit(uint32_t wanted) {
    const int group = Threads - 1 - thread();
    const Bins counts = shared_.bins[group];
    shared_.bins[group] = {};
    uint32_t above = shared_.scan.sum(counts[0] + counts[1] + counts[2] + counts[3]).before;
#pragma unroll
    for (int n = kBinsPerThread - 1; n >= 0; --n) {
      if (above < wanted && wanted <= above + counts[n]) {
        shared_.digit = static_cast<uint32_t>(group * kBinsPerThread + n);
        shared_.above_digit = above;
        shared_.at_digit = counts[n];
      }
      above += counts[n];
    }
    __syncthreads();
  }

  /// Calls visit(place, position) for this thread's winners, and ends in a barrier.
  template <typename Visit>
  __device__ __forceinline__ void for_each_winner(const Cut& cut, const Visit& visit) {
    static_assert(kTile < 1 << 16, "two counts share a word");
    uint32_t earlier_above = 0;
    uint32_t earlier_tied = 0;
    sweep(true, [&](int tile) {
      uint32_t above = 0;
      uint32_t tied = 0;
#pragma unroll
      for (int n = 0; n < kRadixRun; ++n) {
        if (run_.keys[n] > cut.high) above |= 1U << n;
        if (run_.keys[n] >= cut.low) tied |= 1U << n;
      }
      tied &= run_.present & ~above;
      const auto [before, total] =
          shared_.scan.sum(static_cast<uint32_t>(__popc(above) | __popc(tied) << 16));
      uint32_t tied_before = earlier_tied + (before >> 16);
      uint32_t place =
          earlier_above + (before & 0xFFFF) + (tied_before < cut.wanted ? tied_before : cut.wanted);
      for (uint32_t left = above | (tied_before < cut.wanted ? tied : 0); left != 0; left &= left - 1) {
        const int n = __ffs(static_cast<int>(left)) - 1;
        if ((above >> n & 1) != 0 || tied_before++ < cut.wanted) {
          visit(static_cast<int>(place++), tile + thread() * kRadixRun + n);
        }
      }
      earlier_above += total & 0xFFFF;
      earlier_tied += total >> 16;
      __syncthreads();
    });
  }

  /// A bitonic network, filled up to a power of two with entries that lose to all.
  __device__ __forceinline__ void sort_winners() {
    const int size = 1 << (32 - __clz(k_ - 1));
#pragma unroll 1
    for (int place = thread(); place < size; place += Threads) {
      shared_.keys[place] = place < k_ ? unsigned_key(tasks_.rule(), piece_.x[shared_.positions[place]]) : 0;
      if (place >= k_) shared_.positions[place] = INT32_MAX;
    }
    __syncthreads();
    for (int merged = 2; merged <= size; merged *= 2) {
      for (int distance = merged / 2; distance > 0; distance /= 2) {
#pragma unroll 1
        for (int pair = thread(); pair < size / 2; pair += Threads) {
          const int low = 2 * pair - (pair & (distance - 1));
          order_pair(low, low + distance, (low & merged) == 0);
        }
        // At distances up to its width, a warp keeps to entries of its own.
        if (distance > kWarpLanes || (distance == 1 && merged > kWarpLanes)) {
          __syncthreads();
        } else {
          __syncwarp();
        }
      }
    }
  }

  __device__ __forceinline__ void order_pair(int low, int high, bool best_first) {
    const Key keys[] = {shared_.keys[low], shared_.keys[high]};
    const int positions[] = {shared_.positions[low], shared_.positions[high]};
    if ((keys[0] > keys[1] || (keys[0] == keys[1] && positions[0] < positions[1])) == best_first) return;
    shared_.keys[low] = keys[1];
    shared_.keys[high] = keys[0];
    shared_.positions[low] = positions[1];
    shared_.positions[high] = positions[0];
  }

  const TopKTasks& tasks_;
  Shared& shared_;
  Piece<Bits> piece_;
  int k_;
  int begin_;
  int end_;
  KeyRun<Bits, kRadixRun> run_;
};

template <typename Bits, int Threads>
struct SelectByRadix {
  static constexpr int kThreads = Threads;

  __device__ void operator()() const {
    for (int64_t task = blockIdx.x; task < tasks.count(); task += gridDim.x) {
      PieceTopK<Bits, Threads>(tasks, task).select(sorted);
    }
  }

  bool sorted;
  TopKTasks tasks;
};

}  // namespace

void top_k_by_radix(const TopKStep& step, const TopKPlan& plan) {
  const TopKTasks tasks(step, plan.pieces);
  with_width(step.x.item_size(), [&]<typename Bits>(Bits) {
    if (plan.method == TopKMethod::kNarrowRadix) {
      launch(SelectByRadix<Bits, kNarrowRadixThreads>{step.sorted, tasks}, tasks.count(), 1);
    } else {
      launch(SelectByRadix<Bits, kWideRadixThreads>{step.sorted, tasks}, tasks.count(), 1);
    }
  });
}

}  // namespace tadpole::cuda
