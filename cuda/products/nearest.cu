// A block stages a few elements of its items and queries at a time in shared memory, and each thread sums one
// item against all those queries. cuBLAS cannot serve: the order of its sums depends on the batch.
#include <cmath>

#include "cuda/helpers.h"
#include "cuda/loop/convert.cuh"
#include "cuda/loop/packet.cuh"
#include "cuda/products/best_items.h"
#include "cuda/runtime/launch.cuh"
#include "helpers/common/search.h"

namespace tadpole::cuda {
namespace {

constexpr int kBlockItems = 128;
constexpr int kBlockQueries = 8;

/// How many elements of each vector are staged at a time. Their sum is taken apart and then added, so that of
/// bytes fits 32 bits.
constexpr int kStagedDepth = 32;

/// The rows of a matrix.
struct Vectors {
  explicit Vectors(const NDArray& matrix)
      : data(matrix.bytes()),
        count(matrix.shape()[0]),
        row_stride(matrix.strides()[0]),
        stride(matrix.strides()[1]),
        type(matrix.dtype()) {}

  /// Only bytes are read as integers.
  template <typename Value>
  __device__ __forceinline__ Value at(int64_t row, int64_t column) const {
    const int64_t index = row * row_stride + column * stride;
    if constexpr (std::is_floating_point_v<Value>) {
      if (type == DataType::kFloat32) return reinterpret_cast<const float*>(data)[index];
      if (is_float(type)) return float_of(reinterpret_cast<const uint16_t*>(data)[index], type);
    }
    const int byte = reinterpret_cast<const uint8_t*>(data)[index];
    return static_cast<Value>(type == DataType::kInt8 && byte > INT8_MAX ? byte - 256 : byte);
  }

  const std::byte* data;
  int64_t count;
  int64_t row_stride;
  int64_t stride;
  DataType type;
};

/// `Value` is float or int32_t.
template <typename Value>
struct ScoreTile {
  static constexpr int kThreads = kBlockItems;
  static constexpr bool kIsFloat = std::is_floating_point_v<Value>;
  using Total = std::conditional_t<kIsFloat, float, int64_t>;
  using ForEachQuery = Packet<Value, kBlockQueries>;

  struct Shared {
    ForEachQuery queries[kStagedDepth];
    Value items[kBlockItems][kStagedDepth + 1];  // the spare column spreads the rows over the banks
    Total query_squares[kBlockQueries];
    Total sums[kBlockQueries][kBlockItems];
  };

  __device__ __forceinline__ static Value multiply_add(Value a, Value b, Value sum) {
    if constexpr (kIsFloat) {
      return fmaf(a, b, sum);
    } else {
      return a * b + sum;
    }
  }

  /// Neighbouring threads read neighbouring elements.
  __device__ __forceinline__ void stage(Shared& shared, int64_t first_query, int64_t first_item,
                                        int64_t first, int count) const {
    constexpr int kRowsAtOnce = kThreads / kStagedDepth;
    const auto column = static_cast<int>(threadIdx.x % kStagedDepth);
    const auto top = static_cast<int>(threadIdx.x / kStagedDepth);
    if (column >= count) return;
    for (int row = top; row < kBlockQueries; row += kRowsAtOnce) {
      shared.queries[column][row] =
          first_query + row < queries.count ? queries.at<Value>(first_query + row, first + column) : Value{0};
    }
#pragma unroll 4
    for (int row = top; row < kBlockItems && first_item + row < items.count; row += kRowsAtOnce)
      shared.items[row][column] = items.at<Value>(first_item + row, first + column);
  }

  /// Adds this thread's staged item to its sums, by add(query's element, item's element, sum).
  template <typename Add>
  __device__ __forceinline__ static void add_pairs(Shared& shared, int count, const Add& add) {
    ForEachQuery sums{};
#pragma unroll 4
    for (int column = 0; column < count; ++column) {
      const ForEachQuery query = shared.queries[column];
      const Value item = shared.items[threadIdx.x][column];
#pragma unroll
      for (int n = 0; n < kBlockQueries; ++n) sums[n] = add(query[n], item, sums[n]);
    }
#pragma unroll
    for (int n = 0; n < kBlockQueries; ++n) shared.sums[n][threadIdx.x] += sums[n];
  }

  __device__ __forceinline__ void add_staged(Shared& shared, int count, float scale) const {
    if (metric == Metric::kL2) {
      return add_pairs(shared, count, [=](Value query, Value item, Value sum) {
        Value difference = query - item;
        if constexpr (kIsFloat) difference = l2_difference(query, item, scale);
        return multiply_add(difference, difference, sum);
      });
    }
    if constexpr (!kIsFloat) {
      if (metric == Metric::kHamming) {
        return add_pairs(shared, count, [](Value query, Value item, Value sum) {
          return sum + __popc(static_cast<unsigned>(query ^ item));
        });
      }
    }
    add_pairs(shared, count,
              [](Value query, Value item, Value sum) { return multiply_add(query, item, sum); });
  }

  template <typename Element>
  __device__ __forceinline__ static Value square_sum(int count, const Element& element) {
    Value sum = 0;
    for (int column = 0; column < count; ++column) sum = multiply_add(element(column), element(column), sum);
    return sum;
  }

  __device__ __forceinline__ float cosine(int64_t query, int64_t item, Total dot, Total query_squares,
                                          Total item_squares, float scale) const {
    auto product = static_cast<double>(dot);
    auto of_query = static_cast<double>(query_squares);
    auto of_item = static_cast<double>(item_squares);
    if constexpr (kIsFloat) {
      const bool query_is_safe = is_safe_square_sum(query_squares);
      const bool item_is_safe = is_safe_square_sum(item_squares);
      if (!query_is_safe || !item_is_safe) {
        product = 0;
        if (!query_is_safe) of_query = 0;
        if (!item_is_safe) of_item = 0;
#pragma unroll 1
        for (int64_t column = 0; column < depth; ++column) {
          const double a = queries.at<float>(query, column);
          const double b = items.at<float>(item, column);
          product += a * b;
          if (!query_is_safe) of_query += a * a;
          if (!item_is_safe) of_item += b * b;
        }
      }
    }
    return cosine_score(product, cosine_factor(of_query), cosine_factor(of_item, scale));
  }

  __device__ __forceinline__ void score_block(Shared& shared, int64_t first_query, int64_t first_item) const {
    const unsigned thread = threadIdx.x;
    const int64_t item = first_item + thread;
    const bool has_item = item < items.count;
    const float scale = has_item && scales != nullptr ? scales[item * scale_stride] : 1.0F;
    Total item_squares = 0;
    Total query_squares = 0;
    for (int n = 0; n < kBlockQueries; ++n) shared.sums[n][thread] = 0;
#pragma unroll 1
    for (int64_t first = 0; first < depth; first += kStagedDepth) {
      const int count = depth - first < kStagedDepth ? static_cast<int>(depth - first) : kStagedDepth;
      stage(shared, first_query, first_item, first, count);
      __syncthreads();
      if (has_item) add_staged(shared, count, scale);
      if (metric == Metric::kCosine && has_item)
        item_squares += square_sum(count, [&](int column) { return shared.items[thread][column]; });
      if (metric == Metric::kCosine && thread < kBlockQueries)
        query_squares +=
            square_sum(count, [&](int column) { return shared.queries[column][static_cast<int>(thread)]; });
      __syncthreads();
    }
    if (thread < kBlockQueries) shared.query_squares[thread] = query_squares;
    __syncthreads();
#pragma unroll 1
    for (int n = 0; has_item && n < kBlockQueries && first_query + n < queries.count; ++n) {
      const Total sum = shared.sums[n][thread];
      scores[(first_query + n) * pitch + item] =
          metric == Metric::kCosine
              ? cosine(first_query + n, item, sum, shared.query_squares[n], item_squares, scale)
              : scaled_score(static_cast<double>(sum), metric == Metric::kDot ? scale : 1.0F);
    }
    __syncthreads();
  }

  /// Neighbouring blocks take the same items, so that all but one find them in the cache.
  __device__ void operator()() const {
    for (int64_t block = blockIdx.x; block < blocks; block += gridDim.x) {
      const Division at = by_query_groups(block);
      score_block(shared_memory<Shared>(), at.remainder * kBlockQueries, at.quotient * kBlockItems);
    }
  }

  int64_t blocks;
  Divider by_query_groups;
  Vectors queries;
  Vectors items;
  int64_t depth;
  Metric metric;
  const float* scales;
  int64_t scale_stride;
  float* scores;
  int64_t pitch;
};

template <typename Value>
void score_tile(const NDArray& queries, const NDArray& items, Metric metric, const NDArray* scales,
                const NDArray& scores) {
  const int64_t groups = ceil_div(queries.shape()[0], kBlockQueries);
  const int64_t blocks = groups * ceil_div(items.shape()[0], kBlockItems);
  launch(ScoreTile<Value>{.blocks = blocks,
                          .by_query_groups = Divider(groups),
                          .queries = Vectors(queries),
                          .items = Vectors(items),
                          .depth = items.shape()[1],
                          .metric = metric,
                          .scales = scales != nullptr ? scales->data<float>() : nullptr,
                          .scale_stride = scales != nullptr ? scales->strides()[0] : 0,
                          .scores = scores.data<float>(),
                          .pitch = scores.strides()[0]},
         blocks, 1);
}

}  // namespace

void nearest(const NDArray& queries, const NDArray& items, const SearchOptions& options,
             const NDArray& scores, const NDArray& indices) {
  if (scores.size() == 0) return;
  const bool is_scaled = options.scales != nullptr;
  const bool is_exact = !is_float(queries.dtype()) && !(options.metric == Metric::kL2 && is_scaled);
  const auto score = [&](const Range& some_queries, const Range& some_items, const NDArray& tile) {
    const NDArray scales = is_scaled ? some_items.of(*options.scales, 0) : NDArray();
    (is_exact ? score_tile<int32_t> : score_tile<float>)(some_queries.of(queries, 0), some_items.of(items, 0),
                                                         options.metric, is_scaled ? &scales : nullptr, tile);
  };
  // Half of matmul_top_k's tile still fills the device, and leaves room in 32 MB for the selection's scratch.
  find_best_items({.item_count = items.shape()[0],
                   .copied_depth = 0,
                   .resident_threads = resident_threads() / 2,
                   .mask = options.mask,
                   .order = is_distance(options.metric) ? SortOrder::kSmallest : SortOrder::kLargest,
                   .drops_nan = true,
                   .score_tile = score},
                  scores, indices);
}

}  // namespace tadpole::cuda
