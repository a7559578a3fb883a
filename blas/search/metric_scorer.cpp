#include "blas/search/metric_scorer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>

#include "blas/tile_multiplier.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::blas {
namespace {

constexpr int64_t kSumBytes = 4;
constexpr int64_t kTileBytes = 256 << 10;    // of items, which a second query then finds in the cache
constexpr int64_t kQueryBytes = 512 << 10;   // they are read again for every chunk of items
constexpr int64_t kChunkBytes = 16 << 10;    // of items, which stay in the first-level cache for all queries
constexpr int64_t kPrefetchBytes = 1 << 10;  // how far each stream's requests run ahead
constexpr int64_t kMaxChunkItems = 64;
constexpr int64_t kMaxAhead = ItemList::kSlack - 2 * kItemsPerGroup;
constexpr int64_t kMinByteQueries = 4;  // fewer do not repay turning the items
static_assert(2 * kItemsPerBytePanel <= ItemList::kSlack && Scorer::kMaxTileItems % kItemsPerBytePanel == 0);

/// The list of a chunk's items, once they are staged.
constexpr auto kStagedItems = [] {
  std::array<int64_t, kMaxChunkItems> items{};
  std::iota(items.begin(), items.end(), 0);
  return items;
}();

DataType wide_type(Metric metric, DataType queries, bool has_scales) {
  if (metric == Metric::kHamming) return DataType::kUInt8;
  const bool is_exact = size_of(queries) == 1 && !(metric == Metric::kL2 && has_scales);
  return is_exact ? DataType::kInt16 : DataType::kFloat32;
}

Term term_of(Metric metric, DataType wide) {
  if (metric == Metric::kDot) return Term::kProduct;
  if (metric == Metric::kHamming) return Term::kDifferingBits;
  // Exact sums cannot cancel, so l2 may come from the lengths.
  return metric == Metric::kL2 && wide == DataType::kFloat32 ? Term::kSquaredDifference
                                                             : Term::kProductAndSquare;
}

/// Whole groups of items that take about so many bytes.
int64_t items_in(int64_t bytes, int64_t row_bytes, int64_t most) {
  return std::clamp(bytes / row_bytes / kItemsPerGroup * kItemsPerGroup, kItemsPerGroup, most);
}

}  // namespace

MetricScorer::Vectors::Vectors(const NDArray& array, DataType wide)
    : plane(matrix_plane(array)),
      width(array.item_size()),
      widen(array.dtype(), wide),
      to_float32(array.dtype(), DataType::kFloat32) {}

MetricScorer::MetricScorer(Metric metric, const NDArray& queries, const NDArray& items, const NDArray* scales,
                           TileShape largest)
    : metric_(metric),
      wide_(wide_type(metric, queries.dtype(), scales != nullptr)),
      term_(term_of(metric, wide_)),
      kernels_(row_sum_kernels(term_, wide_, items.dtype())),
      queries_(queries, wide_),
      items_(items, wide_),
      scales_(scales),
      depth_(items.shape()[1]),
      depth_step_(std::clamp<int64_t>(depth_, 1, kMaxSumDepth)),
      chunk_items_(items_in(kChunkBytes, padded(depth_step_) * size_of(wide_), kMaxChunkItems)) {
  const int64_t wide_row = padded(depth_step_) * size_of(wide_);
  if (wide_ == DataType::kInt16 && queries.shape()[0] >= kMinByteQueries && lies_ready(depth_))
    byte_kernel_ = byte_sum_kernel(items.dtype());
  tile_.queries = even_share(queries.shape()[0], std::min(largest.queries, kQueryBytes / wide_row));
  if (round_up(tile_.queries, kernels_.batch) <= largest.queries)
    tile_.queries = round_up(tile_.queries, kernels_.batch);
  constexpr int64_t kScores = 16 << 10;
  const int64_t most_items = items_in(kScores, std::min<int64_t>(tile_.queries, 64), kMaxTileItems);
  // Memory stands idle between tiles, so a lone query takes longer ones if there are plenty.
  const int64_t table_bytes = saturating_product(items.size(), items_.width);
  const int64_t tile_bytes =
      tile_.queries == 1 ? std::clamp(table_bytes / 128, kTileBytes, 4 * kTileBytes) : kTileBytes;
  tile_.items = std::min(round_up(largest.items, kItemsPerGroup),
                         items_in(tile_bytes, depth_step_ * items_.width, most_items));
  if (byte_kernel_ != nullptr) tile_.items = round_up(tile_.items, kItemsPerBytePanel);

  const int64_t cells = tile_.queries * tile_.items;
  const int64_t measured_queries = needs_lengths() ? tile_.queries : 0;
  const int64_t measured_items = needs_lengths() ? tile_.items : 0;
  ends_ = {tile_.queries * wide_row,
           byte_kernel_ != nullptr ? tile_.queries * depth_step_ + 3
                                   : std::min(chunk_items_, tile_.items) * wide_row,
           cells * kSumBytes,
           measured_items * kSumBytes,
           depth_ > depth_step_ ? cells * 8 : 0,
           tile_.items * 4,
           measured_queries * 8,
           measured_queries,
           measured_items * 8,
           measured_items};
  int64_t end = 0;
  for (int64_t& part : ends_) part = end += round_up(part, kCacheLineBytes);
}

MetricScorer::Parts MetricScorer::parts_at(std::byte* scratch) const {
  return {.queries = scratch,
          .staged = scratch + ends_[0],
          .sums = scratch + ends_[1],
          .squares = scratch + ends_[2],
          .totals = reinterpret_cast<double*>(scratch + ends_[3]),
          .scales = reinterpret_cast<float*>(scratch + ends_[4]),
          .of_queries = {reinterpret_cast<double*>(scratch + ends_[5]),
                         reinterpret_cast<bool*>(scratch + ends_[6])},
          .of_items = {reinterpret_cast<double*>(scratch + ends_[7]),
                       reinterpret_cast<bool*>(scratch + ends_[8])}};
}

int64_t MetricScorer::traffic() const {
  return tile_traffic(tile_.queries, tile_.items, std::max<int64_t>(depth_, 16), size_of(wide_));
}

/// Widens one step of depth of some consecutive rows. Rows too short for the kernels end in zeros.
void MetricScorer::stage(const Vectors& vectors, int64_t first_row, int64_t rows, int64_t first,
                         std::byte* to) const {
  const int64_t depth = std::min(depth_step_, depth_ - first);
  const Plane staged = cpu::packed_plane(to, padded(depth), size_of(wide_));
  if (depth < padded(depth)) std::memset(to, 0, static_cast<size_t>(rows * staged.row_step));
  if (depth > 0) vectors.widen(staged, vectors.plane.from(first_row, first), rows, depth);
}

void MetricScorer::stage_queries(int64_t first_query, int64_t queries, int64_t first,
                                 const Parts& parts) const {
  stage(queries_, first_query, queries, first, parts.queries);
  if (byte_kernel_ == nullptr) return;
  const auto* wide = reinterpret_cast<const int16_t*>(parts.queries);
  std::transform(wide, wide + queries * std::min(depth_step_, depth_ - first), parts.staged,
                 [](int16_t element) { return static_cast<std::byte>((element & 0xFF) ^ kFlippedBit); });
}

void MetricScorer::start_block(int64_t first_query, int64_t queries, std::byte* scratch) const {
  const Parts parts = parts_at(scratch);
  // The last group of a chunk may be short, and its spare rows are summed too.
  std::memset(parts.staged, 0, static_cast<size_t>(ends_[1] - ends_[0]));
  std::fill_n(parts.scales, tile_.items, 1.0F);
  if (!needs_lengths()) return stage_queries(first_query, queries, 0, parts);

  // A query's squares are summed as an item's are, so that its cosine with itself is 1.
  for (int64_t first = 0; first == 0 || first < depth_; first += depth_step_) {
    stage_queries(first_query, queries, first, parts);
    const int64_t depth = padded(std::min(depth_step_, depth_ - first));
    for (int64_t row = 0; row < queries; ++row) {
      const std::byte* query = parts.queries + row * depth * size_of(wide_);
      kernels_.one_query_wide({.queries = query,
                               .table = query,
                               .row_step = 0,
                               .items = kStagedItems.data(),
                               .count = 1,
                               .depth = depth,
                               .sums = parts.sums,
                               .squares = parts.squares});
      accumulate(parts.squares, 1, first == 0, parts.of_queries.terms + row);
    }
  }
  for (int64_t row = 0; metric_ == Metric::kCosine && row < queries; ++row) {
    make_factors(queries_, {first_query + row, kStagedItems.data(), 1}, parts.scales,
                 {parts.of_queries.terms + row, parts.of_queries.is_unsafe + row});
  }
}

void MetricScorer::score(int64_t first_query, int64_t queries, ItemList items, std::byte* scores,
                         std::byte* scratch) const {
  const Parts parts = parts_at(scratch);
  const Tile tile{first_query, queries, items, reinterpret_cast<float*>(scores)};
  if (scales_ != nullptr) {
    const auto* scales = reinterpret_cast<const float*>(scales_->bytes());
    const int64_t stride = scales_->strides()[0];
    for (int64_t n = 0; n < tile.items.count; ++n) parts.scales[n] = scales[tile.items[n] * stride];
  }
  const bool has_steps = depth_ > depth_step_;
  for (int64_t first = 0; first == 0 || first < depth_; first += depth_step_) {
    if (has_steps) stage_queries(first_query, queries, first, parts);
    sum_step(tile, first, parts);
    if (needs_lengths()) accumulate(parts.squares, tile.items.count, first == 0, parts.of_items.terms);
    for (int64_t start = 0; has_steps && start < queries * tile_.items; start += tile_.items) {
      accumulate(parts.sums + start * kSumBytes, tile.items.count, first == 0, parts.totals + start);
    }
  }
  if (metric_ == Metric::kCosine) make_factors(items_, items, parts.scales, parts.of_items);

  if (has_steps) {
    finish(tile, parts.totals, parts);
  } else if (sums_floats()) {
    finish(tile, reinterpret_cast<const float*>(parts.sums), parts);
  } else {
    finish(tile, reinterpret_cast<const int32_t*>(parts.sums), parts);
  }
  if (sums_floats()) rescore_unsafe(tile, parts);
}

void MetricScorer::sum_step(const Tile& tile, int64_t first, const Parts& parts) const {
  const int64_t depth = std::min(depth_step_, depth_ - first);
  RowSums task{.queries = parts.queries,
               .table = items_.plane.at(tile.items.base, first),
               .row_step = items_.plane.row_step,
               .items = tile.items.offsets,
               .count = tile.items.count,
               .depth = padded(depth),
               .scales = parts.scales,
               .sums = parts.sums,
               .sums_pitch = tile_.items,
               .squares = needs_lengths() ? parts.squares : nullptr};
  if (byte_kernel_ != nullptr) {
    task.queries = parts.staged;
    return byte_kernel_(task, tile.queries);
  }
  const bool is_batch =
      kernels_.batch_wide != nullptr && tile.queries >= std::max<int64_t>(kernels_.batch, 4);
  if (is_batch || !lies_ready(depth)) return sum_in_chunks(tile, first, task, parts);
  task.ahead = std::min(ceil_div(kPrefetchBytes, depth * items_.width), kMaxAhead);
  for (int64_t row = 0; row < tile.queries; ++row) {
    kernels_.one_query(task);
    task.queries += depth * size_of(wide_);
    task.sums += tile_.items * kSumBytes;
  }
}

bool MetricScorer::lies_ready(int64_t depth) const {
  return kernels_.one_query != nullptr && depth == padded(depth) &&
         (depth == 1 || items_.plane.col_step == items_.width);
}

void MetricScorer::sum_in_chunks(const Tile& tile, int64_t first, RowSums task, const Parts& parts) const {
  const int64_t depth = std::min(depth_step_, depth_ - first);
  const int64_t wide_row = task.depth * size_of(wide_);
  const bool is_staged = !lies_ready(depth) || kernels_.one_query != kernels_.one_query_wide;
  if (is_staged) {
    task.table = parts.staged;
    task.row_step = wide_row;
  }
  const int64_t batches = kernels_.batch_wide == nullptr ? 0 : tile.queries / kernels_.batch;
  // Only the kernel for one query sums squares, so it runs at least once if they are needed.
  const int64_t first_single = std::min(batches * kernels_.batch, tile.queries - (needs_lengths() ? 1 : 0));
  const int64_t row_bytes = items_.plane.col_step == items_.width ? depth * items_.width : 0;
  const int64_t share =
      round_up(ceil_div(chunk_items_ * row_bytes, std::max<int64_t>(batches, 1)), kCacheLineBytes);

  for (int64_t begin = 0; begin < tile.items.count; begin += chunk_items_) {
    const int64_t* offsets = tile.items.offsets + begin;
    task.count = std::min(chunk_items_, tile.items.count - begin);
    task.items = is_staged ? kStagedItems.data() : offsets;
    task.scales = parts.scales + begin;
    task.squares = parts.squares + begin * kSumBytes;
    const int64_t run = offsets[task.count - 1] - offsets[0] < task.count ? task.count : 1;
    for (int64_t n = 0; is_staged && n < task.count; n += run) {
      stage(items_, tile.items[begin + n], run, first, parts.staged + n * wide_row);
    }
    const auto run_from = [&](int64_t row, RowSumKernel kernel) {
      task.queries = parts.queries + row * wide_row;
      task.sums = parts.sums + (row * tile_.items + begin) * kSumBytes;
      kernel(task);
    };
    // The batches share the fetching of the next chunk, which spreads it over this chunk's time.
    int64_t next = begin + task.count;
    const int64_t next_end = std::min(next + chunk_items_, tile.items.count);
    for (int64_t batch = 0, offset = 0; batch < batches; ++batch) {
      for (int64_t done = 0; done < share && next < next_end; done += kCacheLineBytes) {
        __builtin_prefetch(items_.plane.at(tile.items[next], first) + offset, 0, 2);
        offset = offset + kCacheLineBytes < row_bytes ? offset + kCacheLineBytes : 0;
        next += offset == 0 ? 1 : 0;
      }
      run_from(batch * kernels_.batch, kernels_.batch_wide);
    }
    for (int64_t row = first_single; row < tile.queries; ++row) run_from(row, kernels_.one_query_wide);
  }
}

void MetricScorer::accumulate(const std::byte* sums, int64_t count, bool is_first, double* totals) const {
  const auto add = [&](const auto* terms) {
    for (int64_t n = 0; n < count; ++n)
      totals[n] = (is_first ? 0 : totals[n]) + static_cast<double>(terms[n]);
  };
  if (sums_floats()) return add(reinterpret_cast<const float*>(sums));
  add(reinterpret_cast<const int32_t*>(sums));
}

/// The slow way, for what float32 cannot sum: the inner product, or for l2 the distance.
double MetricScorer::float64_sum(const Vectors& a, int64_t a_row, const Vectors& b, int64_t b_row,
                                 float scale) const {
  constexpr int64_t kRun = 256;
  const auto read = [&](const Vectors& vectors, int64_t row, int64_t first, std::span<float> to) {
    vectors.to_float32(cpu::packed_plane(reinterpret_cast<std::byte*>(to.data()), std::ssize(to), 4),
                       vectors.plane.from(row, first), 1, std::ssize(to));
  };
  float left[kRun];
  float right[kRun];
  double sum = 0;
  for (int64_t first = 0; first < depth_; first += kRun) {
    const int64_t count = std::min(kRun, depth_ - first);
    read(a, a_row, first, {left, left + count});
    read(b, b_row, first, {right, right + count});
    for (int64_t i = 0; metric_ == Metric::kL2 && i < count; ++i)
      left[i] = right[i] = l2_difference(left[i], right[i], scale);
    sum += std::transform_reduce(left, left + count, right, 0.0, std::plus<>(), std::multiplies<double>());
  }
  return sum;
}

/// Turns the sums of these rows' squares into their factors for cosine.
void MetricScorer::make_factors(const Vectors& vectors, ItemList rows, const float* scales,
                                Lengths lengths) const {
  for (int64_t n = 0; sums_floats() && n < rows.count; ++n) {
    lengths.is_unsafe[n] = !is_safe_square_sum(static_cast<float>(lengths.terms[n]));
    if (lengths.is_unsafe[n]) lengths.terms[n] = float64_sum(vectors, rows[n], vectors, rows[n], 1);
  }
  for (int64_t n = 0; n < rows.count; ++n) lengths.terms[n] = cosine_factor(lengths.terms[n], scales[n]);
}

template <typename Sum>
void MetricScorer::finish(const Tile& tile, const Sum* sums, const Parts& parts) const {
  const double* item_terms = parts.of_items.terms;
  const float* scales = parts.scales;
  for (int64_t row = 0; row < tile.queries; ++row) {
    const auto fill = [from = sums + row * tile_.items, to = tile.scores + row * tile_.items,
                       count = tile.items.count](auto score_of) {
      for (int64_t n = 0; n < count; ++n) to[n] = score_of(from[n], n);
    };
    const double query_term = needs_lengths() ? parts.of_queries.terms[row] : 0;
    if (metric_ == Metric::kCosine) {
      fill([=](double dot, int64_t n) { return cosine_score(dot, query_term, item_terms[n]); });
    } else if (needs_lengths()) {
      fill([=](double dot, int64_t n) { return plain_score(query_term + item_terms[n] - 2 * dot); });
    } else if (metric_ == Metric::kDot && scales_ != nullptr) {
      fill([=](double dot, int64_t n) { return scaled_score(dot, scales[n]); });
    } else {
      fill([](Sum sum, int64_t /*n*/) { return plain_score(sum); });
    }
  }
}

void MetricScorer::rescore_unsafe(const Tile& tile, const Parts& parts) const {
  const auto float64_sum_at = [&](int64_t row, int64_t n) {
    return float64_sum(queries_, tile.first_query + row, items_, tile.items[n], parts.scales[n]);
  };
  // An infinite scale makes NaN of the zeros in a vector's spare lanes.
  for (int64_t n = 0; metric_ == Metric::kL2 && scales_ != nullptr && n < tile.items.count; ++n) {
    for (int64_t row = 0; std::isinf(parts.scales[n]) && row < tile.queries; ++row) {
      tile.scores[row * tile_.items + n] = plain_score(float64_sum_at(row, n));
    }
  }
  if (metric_ != Metric::kCosine) return;
  const bool has_unsafe_items =
      std::memchr(parts.of_items.is_unsafe, 1, static_cast<size_t>(tile.items.count)) != nullptr;
  for (int64_t row = 0; row < tile.queries; ++row) {
    const bool is_unsafe = parts.of_queries.is_unsafe[row];
    const double query_factor = parts.of_queries.terms[row];
    for (int64_t n = 0; (is_unsafe || has_unsafe_items) && n < tile.items.count; ++n) {
      const double item_factor = parts.of_items.terms[n];
      // The score of a vector of zeros, or of one that is not finite, is right already.
      float& score = tile.scores[row * tile_.items + n];
      const bool is_settled =
          !(query_factor > 0) || std::isnan(item_factor) || (item_factor == 0 && score == 0);
      if (is_settled || !(is_unsafe || parts.of_items.is_unsafe[n])) continue;
      score = cosine_score(float64_sum_at(row, n), query_factor, item_factor);
    }
  }
}

}  // namespace tadpole::blas
