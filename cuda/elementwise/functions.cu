// The functions of helpers/common/elementwise_math.h. The function and the type are run-time values: all
// threads branch alike, and one kernel serves each width.

#include "cuda/elementwise/functions.h"

#include "array/overlap.h"
#include "cuda/helpers.h"
#include "cuda/loop/convert.cuh"
#include "cuda/loop/element_map.cuh"
#include "cuda/runtime/faults.cuh"
#include "helpers/common/elementwise_math.h"

namespace tadpole::cuda {
namespace {

/// Each operand has the bits of a `type`. Integers compute in 64 bits, whose low ones are the wrapped result.
template <typename T, typename Function, typename... Bits>
__device__ __forceinline__ T evaluate_bits(Function function, DataType type, Bits... bits) {
  if constexpr (sizeof(T) == 8) {
    if (type == DataType::kFloat64)
      return std::bit_cast<T>(math::evaluate(function, std::bit_cast<double>(bits)...));
    if (type == DataType::kUInt64) return math::evaluate(function, bits...);
  } else if constexpr (sizeof(T) > 1) {
    if (is_float(type))
      return static_cast<T>(bits_of(math::evaluate(function, float_of(bits, type)...), type));
  }
  return static_cast<T>(math::evaluate(function, static_cast<int64_t>(extended(bits, type))...));
}

/// Each element of a packet has its own copy of every function, so packets are short.
template <typename T>
inline constexpr int kFunctionPacket = std::min(kPacketLength<T>, 4);

template <typename T>
struct UnaryFunction {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kFunctionPacket<T>;

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const auto a = x.read<T, kLength>(at, count);
      out.write(at, count,
                packet_of<T, kLength>([&](int n) { return evaluate_bits<T>(function, type, a[n]); }));
    });
  }

  PacketGrid grid;
  Operand out;
  Operand x;
  Unary function;
  DataType type;
};

template <typename T>
struct BinaryFunction {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kFunctionPacket<T>;

  __device__ void operator()() const {
    if (seen_bad != nullptr && *seen_bad != 0) return;
    grid.for_each<kLength>([&](int64_t at, int count) {
      const auto a = x.read<T, kLength>(at, count);
      const auto b = y.read<T, kLength>(at, count);
      out.write(at, count,
                packet_of<T, kLength>([&](int n) { return evaluate_bits<T>(operation, type, a[n], b[n]); }));
    });
  }

  PacketGrid grid;
  Operand out;
  Operand x;
  Operand y;
  Arithmetic operation;
  DataType type;
  const int32_t* seen_bad;
};

/// Integers, of which none may be 0.
struct Divisors {
  __device__ __forceinline__ bool is_bad(int64_t position) const {
    bool is_zero = false;
    on_width(width, [&]<typename T>(T) { is_zero = values.at<T>(position) == 0; });
    return is_zero;
  }

  __device__ __forceinline__ void describe(int64_t position, IndexFault& fault) const {
    fault.kind = IndexFault::Kind::kDivisor;
    fault.position = position;
  }

  Operand values;
  int64_t width;
  int64_t size;
};

}  // namespace

void unary(Unary function, const NDArray& x, const NDArray& out) {
  if (out.size() == 0) return;
  const NDArray input = converted(x, out.dtype());
  const ElementMap map({&out, &input});
  with_width(out.item_size(), [&]<typename T>(T) {
    map.run<UnaryFunction<T>>(map.operand(0), map.operand(1), function, out.dtype());
  });
}

void binary_function(Arithmetic operation, const NDArray& x, const NDArray& y, const NDArray& out) {
  const DataType type = out.dtype();
  const NDArray left = converted(x, type);
  const NDArray right = converted(y, type);
  const ElementMap map({&out, &left, &right});
  const auto work = [&](const int32_t* seen_bad) {
    with_width(out.item_size(), [&]<typename T>(T) {
      map.run<BinaryFunction<T>>(map.operand(0), map.operand(1), map.operand(2), operation, type, seen_bad);
    });
  };
  if (is_float(type) || !divides(operation)) return work(nullptr);
  const NDArray divisors = distinct_elements(y);
  with_checked(Divisors{Operand(divisors), divisors.item_size(), divisors.size()}, divisors.shape(), false,
               OnFailure::kKeepOutput, work);
}

}  // namespace tadpole::cuda
