// Every function, struct and enum that tadpole/ops.h had in release 0.1.0. No line here may change.
#include <gtest/gtest.h>

#include <tuple>

#include "tadpole/ops.h"

namespace tadpole::released {
namespace {

using Array = const NDArray&;

/// Whether a call compiles with the first `Count` of the types, and with each longer run of them.
template <typename Result, size_t Count, typename Call, typename... Types>
constexpr bool takes_from() {
  if constexpr (Count > sizeof...(Types)) {
    return true;
  } else {
    return []<size_t... N>(std::index_sequence<N...>) {
      return std::is_invocable_r_v<Result, Call, std::tuple_element_t<N, std::tuple<Types...>>...>;
    }
    (std::make_index_sequence<Count>()) && takes_from<Result, Count + 1, Call, Types...>();
  }
}

// The function has exactly these parameters, and all but the first `required` may be left out.
#define PIN(Result, name, required, ...)                                                                  \
  static_assert(sizeof(static_cast<Result (*)(__VA_ARGS__)>(name)) != 0 &&                                \
                takes_from<Result, required, decltype([](auto&&... values) -> decltype(name(values...)) { \
                             return name(values...);                                                      \
                           }),                                                                            \
                           __VA_ARGS__>())

PIN(NDArray, where, 3, Array, Array, Array);
PIN(NDArray, select, 3, Array, Array, Array, int);
PIN(NDArray, nonzero, 1, Array, int64_t, int64_t);
PIN(NDArray, Where, 1, Array);
PIN(NDArray, Where, 3, Array, Array, Array);
PIN(NDArray, boolean_mask, 2, Array, Array, int);
PIN(NDArray, gather, 2, Array, Array, int);
PIN(NDArray, gather_elements, 2, Array, Array, int);
PIN(NDArray, gather_nd, 2, Array, Array, int);
PIN(NDArray, scatter_upd, 3, Array, Array, Array, int);
PIN(NDArray, scatter_add, 3, Array, Array, Array, int);
PIN(NDArray, scatter_sub, 3, Array, Array, Array, int);
PIN(NDArray, scatter_mul, 3, Array, Array, Array, int);
PIN(NDArray, scatter_min, 3, Array, Array, Array, int);
PIN(NDArray, scatter_max, 3, Array, Array, Array, int);
PIN(NDArray, scatter_elements, 3, Array, Array, Array, int, ScatterReduction);
PIN(NDArray, scatter_nd_update, 3, Array, Array, Array, ScatterReduction);
PIN(NDArray, scatter_nd_add, 3, Array, Array, Array);
PIN(NDArray, slice, 3, Array, const Shape&, const Shape&);
PIN(NDArray, strided_slice, 4, Array, const Shape&, const Shape&, const Shape&, const SliceMasks&);
PIN(NDArray, pad, 2, Array, const Paddings&, PadMode);
PIN(NDArray, pad, 3, Array, const Paddings&, double);
PIN(NDArray, pad, 3, Array, const Paddings&, Array);
PIN(TopK, top_k, 2, Array, int64_t, const TopKOptions&);
PIN(NDArray, argmax, 1, Array, const ArgOptions&);
PIN(NDArray, argmin, 1, Array, const ArgOptions&);
PIN(NDArray, hardmax, 1, Array, const HardmaxOptions&);
PIN(NDArray, onehot, 2, Array, int64_t, const OnehotOptions&);
PIN(NDArray, greater, 2, Array, Array);
PIN(NDArray, greater_equal, 2, Array, Array);
PIN(NDArray, less, 2, Array, Array);
PIN(NDArray, less_equal, 2, Array, Array);
PIN(NDArray, equals, 2, Array, Array);
PIN(NDArray, not_equals, 2, Array, Array);
PIN(NDArray, boolean_and, 2, Array, Array);
PIN(NDArray, boolean_or, 2, Array, Array);
PIN(NDArray, boolean_not, 1, Array);
PIN(NDArray, add, 2, Array, Array);
PIN(NDArray, subtract, 2, Array, Array);
PIN(NDArray, multiply, 2, Array, Array);
PIN(NDArray, cast, 2, Array, DataType);
PIN(NDArray, reshape, 2, Array, const Shape&);
PIN(NDArray, permute, 1, Array, const Shape&);
PIN(NDArray, identity, 1, Array);
PIN(NDArray, matmul, 2, Array, Array, const MatmulOptions&);
PIN(TopK, matmul_top_k, 3, Array, Array, int64_t, const MatmulTopKOptions&);
PIN(TopK, matmul_top_k, 4, Array, Array, Array, int64_t, const MatmulTopKOptions&);

#undef PIN

template <typename Enum>
constexpr bool counts_from_zero(std::initializer_list<Enum> values) {
  uint8_t next = 0;
  for (const Enum value : values) {
    if (value != Enum{next++}) return false;
  }
  return std::is_same_v<std::underlying_type_t<Enum>, uint8_t>;
}

static_assert(counts_from_zero({PadMode::kConstant, PadMode::kReflect, PadMode::kSymmetric, PadMode::kEdge,
                                PadMode::kWrap}));
static_assert(counts_from_zero({ScatterReduction::kAssign, ScatterReduction::kAdd, ScatterReduction::kMul,
                                ScatterReduction::kMin, ScatterReduction::kMax}));
static_assert(std::is_same_v<Paddings, std::vector<std::pair<int64_t, int64_t>>>);

TEST(ReleasedSignatures, StructsKeepTheOrderOfTheirFields) {
  const SliceMasks masks{1, 2, 3, 4, 5};
  EXPECT_EQ(std::tie(masks.begin, masks.ellipsis, masks.end, masks.new_axis, masks.shrink_axis),
            std::tuple(1, 2, 3, 4, 5));
  const TopKOptions top{2, false, true};
  EXPECT_EQ(std::tie(top.axis, top.sorted, top.largest), std::tuple(2, false, true));
  const ArgOptions arg{2, true, false};
  EXPECT_EQ(std::tie(arg.axis, arg.keep_dims, arg.last_tie), std::tuple(2, true, false));
  const HardmaxOptions hard{2, true};
  EXPECT_EQ(std::tie(hard.axis, hard.all_ties), std::tuple(2, true));
  const OnehotOptions hot{2, 3, 4, true, DataType::kInt8};
  EXPECT_EQ(std::tie(hot.axis, hot.on, hot.off, hot.wrap_negative, hot.dtype),
            std::tuple(2, 3, 4, true, DataType::kInt8));
  const MatmulOptions product{true, false, true};
  EXPECT_EQ(std::tie(product.transpose_a, product.transpose_b, product.allow_tf32),
            std::tuple(true, false, true));
  EXPECT_TRUE(MatmulTopKOptions{true}.allow_tf32);
}

TEST(ReleasedSignatures, ANumberOrBracesStillNameAnAxis) {
  static_assert(!std::is_convertible_v<int, NDArray> && !std::is_convertible_v<double, NDArray>);
  const NDArray x = NDArray::from<float>({2, 1, 1, 1, 1, 1, 1}, {5, 6});
  const NDArray index = NDArray::scalar(1);
  for (const NDArray& result : {gather(x, index, -7), gather(x, index, {}), gather(x, index)}) {
    EXPECT_EQ(result.to_vector<float>(), std::vector<float>{6});
  }
}

}  // namespace
}  // namespace tadpole::released
