// unique: a stable sort, and a scan of the places where the sorted values change.
#include "cuda/helpers.h"
#include "cuda/loop/packet.cuh"
#include "cuda/runtime/launch.cuh"
#include "cuda/runtime/primitives.h"
#include "helpers/common/arithmetic.h"
#include "helpers/common/distinct_values.h"
#include "helpers/common/sort_key.h"

namespace tadpole::cuda {
namespace {

constexpr int kDistinctThreads = 256;

/// Writes 1 for the last of each run of equal values, and 0 for the rest and for one place past the end.
struct MarkLastOfRuns {
  static constexpr int kThreads = kDistinctThreads;

  __device__ void operator()() const {
    for_each_item(size + 1, [&](int64_t place) {
      bool is_last = place == size - 1;
      if (place < size - 1) {
        on_width(rule.width, [&]<typename Bits>(Bits) {
          const auto* bits = reinterpret_cast<const Bits*>(sorted);
          is_last = rule.key_of(bits[place]) != rule.key_of(bits[place + 1]);
        });
      }
      marks[place] = is_last ? 1 : 0;
    });
  }

  int64_t size;
  KeyRule rule;
  const std::byte* sorted;
  int64_t* marks;
};

struct WriteRuns {
  static constexpr int kThreads = kDistinctThreads;

  __device__ void operator()() const {
    for_each_item(size, [&](int64_t place) {
      const int64_t run = runs[place];
      inverse.at<int64_t>(positions[place]) = run;
      if (place == size - 1) starts[run + 1] = size;
      if (place > 0 && runs[place - 1] == run) return;
      starts[run] = place;
      first.at<int64_t>(run) = positions[place];
      std::byte* const value = values.data() + values.walk().offset(run);
      on_width(width, [&]<typename Bits>(Bits) {
        *reinterpret_cast<Bits*>(value) = reinterpret_cast<const Bits*>(sorted)[place];
      });
    });
  }

  int64_t size;
  int64_t width;
  const std::byte* sorted;
  const int64_t* positions;
  const int64_t* runs;
  int64_t* starts;
  Operand values;
  Operand first;
  Operand inverse;
};

class SortedRuns final : public DistinctValues {
 public:
  explicit SortedRuns(const NDArray& x)
      : sorted_(NDArray::empty(x.dtype(), {x.size()}, x.device())),
        positions_(NDArray::empty(DataType::kInt64, {x.size()}, x.device())),
        runs_(NDArray::empty(DataType::kInt64, {x.size() + 1}, x.device())) {
    cuda::sort(x.reshape({-1}), 0, false, &sorted_, &positions_);
    launch(MarkLastOfRuns{x.size(), {x.dtype(), SortOrder::kLargest}, sorted_.bytes(), runs_.data<int64_t>()},
           runs_.size());
    exclusive_sum(runs_);
    read_back(&count_, runs_.data<int64_t>() + x.size(), sizeof(count_), "the number of distinct values");
  }

  int64_t count() const override { return count_; }

  void write(const NDArray& values, const NDArray& first, const NDArray& inverse,
             const NDArray& counts) const override {
    const NDArray starts = NDArray::empty(DataType::kInt64, {count_ + 1}, sorted_.device());
    launch(WriteRuns{sorted_.size(), sorted_.item_size(), sorted_.bytes(), positions_.data<int64_t>(),
                     runs_.data<int64_t>(), starts.data<int64_t>(), Operand(values), Operand(first),
                     Operand(inverse)},
           sorted_.size());
    cuda::arithmetic(Arithmetic::kSubtract, starts.narrow(0, 1, count_), starts.narrow(0, 0, count_), counts);
  }

 private:
  NDArray sorted_;
  NDArray positions_;
  NDArray runs_;  ///< For each sorted place, and then for the end, how many runs end before it.
  int64_t count_ = 0;
};

}  // namespace

std::shared_ptr<const DistinctValues> find_distinct(const NDArray& x) {
  return std::make_shared<SortedRuns>(x);
}

}  // namespace tadpole::cuda
