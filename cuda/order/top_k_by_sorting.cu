// top_k for a large k: all elements are sorted by key, and then, keeping that order, by row.
#include <bit>

#include "cuda/loop/words.cuh"
#include "cuda/order/top_k_step.cuh"
#include "cuda/runtime/primitives.h"

namespace tadpole::cuda {
namespace {

constexpr int kSortingThreads = 256;

/// The best element gets the lowest key. An element's number is its position in C order.
template <typename Bits>
struct KeyByValue {
  static constexpr int kThreads = kSortingThreads;

  __device__ void operator()() const {
    for_each_item(count, [&](int64_t number) {
      keys.set(number, static_cast<Bits>(~unsigned_key(rule, x.at<Bits>(number))));
      numbers.set(number, number);
    });
  }

  int64_t count;
  Words keys;
  Words numbers;
  KeyRule rule;
  Operand x;
};

/// Lists the first `kept` numbers of each row, with their quotients as keys. Keeping all, it can work in
/// place.
struct KeyByQuotient {
  static constexpr int kThreads = kSortingThreads;

  __device__ void operator()() const {
    for_each_item(count, [&](int64_t item) {
      const auto [row, place] = by_kept(item);
      const int64_t number = in_order[row * length + place];
      keys.set(item, by_divisor(number).quotient);
      numbers.set(item, number);
    });
  }

  int64_t count;
  int64_t length;
  Divider by_kept;
  Divider by_divisor;
  Words in_order;
  Words keys;
  Words numbers;
};

template <typename Bits>
struct PutWinners {
  static constexpr int kThreads = kSortingThreads;

  __device__ void operator()() const {
    for_each_item(tasks.count() * tasks.k(), [&](int64_t item) {
      const auto [row, place] = by_k(item);
      const Piece<Bits> piece = tasks.piece<Bits>(row);
      tasks.writer(piece).put(place, numbers[row * listed + place] - row * piece.length);
    });
  }

  Divider by_k;
  int64_t listed;  ///< Numbers for each row.
  Words numbers;
  TopKTasks tasks;
};

KeyedValues sort_by_quotient(const TopKStep& step, const NDArray& in_order, int64_t divisor,
                             const KeyedValues& to) {
  const int64_t count = to.keys.size();
  launch(KeyByQuotient{.count = count,
                       .length = step.length(),
                       .by_kept = Divider(count / step.rows()),
                       .by_divisor = Divider(divisor),
                       .in_order = Words(in_order),
                       .keys = Words(to.keys),
                       .numbers = Words(to.values)},
         count);
  return sort_by_key(to,
                     static_cast<int>(std::bit_width(static_cast<uint64_t>((step.x.size() - 1) / divisor))));
}

}  // namespace

void top_k_by_sorting(const TopKStep& step) {
  const NDArray& x = step.x;
  const DataType word = x.item_size() <= 4 && x.size() <= INT32_MAX ? DataType::kUInt32 : DataType::kUInt64;
  const int64_t winners = step.rows() * step.k;
  with_width(x.item_size(), [&]<typename Bits>(Bits) {
    KeyedValues pairs = new_pairs(word, x.size(), x.device());
    launch(
        KeyByValue<Bits>{
            x.size(), Words(pairs.keys), Words(pairs.values), {x.dtype(), step.order}, Operand(x)},
        x.size());
    pairs = sort_by_key(pairs, 8 * sizeof(Bits));
    if (step.rows() > 1) pairs = sort_by_quotient(step, pairs.values, step.length(), pairs);
    if (!step.sorted) pairs = sort_by_quotient(step, pairs.values, 1, new_pairs(word, winners, x.device()));
    launch(PutWinners<Bits>{Divider(step.k), pairs.values.size() / step.rows(), Words(pairs.values),
                            TopKTasks(step, 1)},
           winners);
  });
}

}  // namespace tadpole::cuda
