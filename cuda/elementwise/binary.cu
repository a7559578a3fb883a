// Element-wise ops of two operands.

#include <optional>

#include "cuda/elementwise/functions.h"
#include "cuda/helpers.h"
#include "cuda/loop/combiners.cuh"
#include "cuda/loop/element_map.cuh"
#include "helpers/common/arithmetic.h"
#include "helpers/common/mixed_signs.h"
#include "helpers/common/scalar_bits.h"

namespace tadpole::cuda {
namespace {

template <typename T, typename Function>
struct Binary {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<T>;

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const auto a = x.read<T, kLength>(at, count);
      const auto b = y.read<T, kLength>(at, count);
      using Result = decltype(function(a[0], b[0]));
      out.write(at, count, packet_of<Result, kLength>([&](int n) { return function(a[n], b[n]); }));
    });
  }

  PacketGrid grid;
  Operand out;
  Operand x;
  Operand y;
  Function function;
};

template <typename T, typename Function>
void apply(const Function& function, const NDArray& x, const NDArray& y, const NDArray& out) {
  const ElementMap map({&out, &x, &y});
  map.run<Binary<T, Function>>(map.operand(0), map.operand(1), map.operand(2), function);
}

/// The result for each way in which two elements can stand.
struct Compare {
  template <typename T>
  __device__ __forceinline__ uint8_t operator()(T a, T b) const {
    if (sizeof(T) > 1 && (rule.is_nan(a) || rule.is_nan(b))) return if_unordered;
    const auto left = rule.key_of(a);
    const auto right = rule.key_of(b);
    return left < right ? if_less : left == right ? if_equal : if_greater;
  }

  KeyRule rule;
  bool if_less = false;
  bool if_equal = false;
  bool if_greater = false;
  bool if_unordered = false;
};

/// `a` has the bits of an int64, and `b` is a uint64.
struct CompareMixedSigns {
  __device__ __forceinline__ uint8_t operator()(uint64_t a, uint64_t b) const {
    return static_cast<int64_t>(a) < 0 ? uint8_t{as_unsigned.if_less} : as_unsigned(a, b);
  }

  Compare as_unsigned;
};

template <typename Combiner>
struct Combine {
  using T = typename Combiner::Stored;

  __device__ __forceinline__ T operator()(T a, T b) const {
    return combiner.finish(combiner(combiner.start(a), combiner.term(b)));
  }

  Combiner combiner;
};

template <typename T>
struct MarkTie {
  __device__ __forceinline__ T operator()(T a, T b) const {
    return rule.key_of(a) == rule.key_of(b) ? mark : T{0};
  }

  KeyRule rule;
  T mark;
};

struct IsZero {
  __device__ __forceinline__ uint8_t operator()(uint8_t a, uint8_t /*b*/) const { return a == 0 ? 1 : 0; }
};

Compare function_for(Comparison comparison, DataType type) {
  const KeyRule rule(type, SortOrder::kLargest);
  switch (comparison) {
    case Comparison::kGreater:
      return {.rule = rule, .if_greater = true};
    case Comparison::kGreaterEqual:
      return {.rule = rule, .if_equal = true, .if_greater = true};
    case Comparison::kLess:
      return {.rule = rule, .if_less = true};
    case Comparison::kLessEqual:
      return {.rule = rule, .if_less = true, .if_equal = true};
    case Comparison::kEqual:
      return {.rule = rule, .if_equal = true};
    case Comparison::kNotEqual:
      return {.rule = rule, .if_less = true, .if_greater = true, .if_unordered = true};
  }
  __builtin_unreachable();
}

/// What a scatter also does is left to its combiners.
std::optional<Reduction> reduction_for(Arithmetic operation) {
  switch (operation) {
    case Arithmetic::kAdd:
      return Reduction::kAdd;
    case Arithmetic::kSubtract:
      return Reduction::kSub;
    case Arithmetic::kMultiply:
      return Reduction::kMul;
    case Arithmetic::kMinimum:
      return Reduction::kMin;
    case Arithmetic::kMaximum:
      return Reduction::kMax;
    default:
      return std::nullopt;
  }
}

}  // namespace

void compare(Comparison comparison, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (out.size() == 0) return;
  if (lack_common_type(x.dtype(), y.dtype())) {
    if (x.dtype() == DataType::kUInt64) return cuda::compare(mirrored(comparison), y, x, out);
    return apply<uint64_t>(CompareMixedSigns{function_for(comparison, DataType::kUInt64)},
                           converted(x, DataType::kInt64), y, out);
  }
  const DataType type = promote_types(x.dtype(), y.dtype());
  with_width(size_of(type), [&]<typename T>(T) {
    apply<T>(function_for(comparison, type), converted(x, type), converted(y, type), out);
  });
}

void arithmetic(Arithmetic operation, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (out.size() == 0) return;
  const std::optional<Reduction> reduction = reduction_for(operation);
  if (!reduction) return binary_function(operation, x, y, out);
  const DataType type = out.dtype();
  const auto input = [type](const NDArray& array) {
    return type == DataType::kBool ? as_mask(array) : converted(array, type);
  };
  with_combiner(type, *reduction, [&]<typename Combiner>(const Combiner& combiner) {
    apply<typename Combiner::Stored>(Combine<Combiner>{combiner}, input(x), input(y), out);
  });
}

void boolean_not(const NDArray& x, const NDArray& out) {
  if (out.size() == 0) return;
  const NDArray mask = as_mask(x);
  apply<uint8_t>(IsZero(), mask, mask, out);
}

void mark_ties(const NDArray& x, const NDArray& y, const NDArray& mark, const NDArray& out) {
  with_width(x.item_size(), [&]<typename T>(T) {
    apply<T>(MarkTie<T>{{x.dtype(), SortOrder::kLargest}, static_cast<T>(scalar_bits(mark))}, x, y, out);
  });
}

}  // namespace tadpole::cuda
