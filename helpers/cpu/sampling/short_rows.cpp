// In one short row, each step would wait for the one before. So a tile of rows is transposed, and each step
// is a loop across the rows, which the compiler vectorises.
#include "helpers/cpu/sampling/short_rows.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "array/shape_math.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/sampling/logit_kernels.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kMaxShortRow = 64;
constexpr int64_t kRowsAcross = 32;

template <typename T>
using Across = std::array<T, kRowsAcross>;

/// Logit n of a row is at n * kRowsAcross + row.
using ShortTile = std::array<float, kMaxShortRow * kRowsAcross>;

/// Doubles hold the sums of so few weights exactly.
Across<Draw> draw_across(const ShortTile& logits, int64_t length, const Across<double>& uniform,
                         double temperature) {
  constexpr float kInfinite = std::numeric_limits<float>::infinity();
  const auto for_each_logit = [length](const auto& visit) {
    for (int64_t first = 0; first < length * kRowsAcross; first += kRowsAcross) {
      for (int64_t row = 0; row < kRowsAcross; ++row) visit(row, first + row);
    }
  };
  Across<float> best;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  best.fill(-kInfinite);
  for_each_logit([&](int64_t row, int64_t at) {
    const float logit = logits[at] < kInfinite ? logits[at] : kInfinite;  // NaN spoils a row as +inf does.
    best[row] = logit > best[row] ? logit : best[row];
  });
  ShortTile weights;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for_each_logit([&](int64_t row, int64_t at) { weights[at] = logits[at] - best[row]; });
  kernels::logit_kernels<float>().weigh_each(weights.data(), weights.data(), length * kRowsAcross,
                                             std::numeric_limits<float>::lowest(), {0, temperature});
  Across<double> total{};
  for_each_logit([&](int64_t row, int64_t at) { total[row] += static_cast<double>(weights[at]); });
  // This is uniform_target but for its fraction, which changes no comparison with a whole number.
  Across<double> left{};
  for (int64_t row = 0; row < kRowsAcross; ++row)
    left[row] = std::min(uniform[row] * total[row], total[row] - 1);
  Across<double> passed{};
  for_each_logit([&](int64_t row, int64_t at) {
    left[row] -= static_cast<double>(weights[at]);
    passed[row] += left[row] >= 0 ? 1 : 0;
  });
  Across<Draw> draws;
  for (int64_t row = 0; row < kRowsAcross; ++row) {
    if (!std::isfinite(best[row])) continue;
    const auto token = static_cast<int64_t>(passed[row]);
    const RowScale<float> scale(best[row], temperature);
    draws[row] = {token, scale.logprob(logits[token * kRowsAcross + row], static_cast<uint64_t>(total[row]))};
  }
  return draws;
}

/// The temperature, if all rows have an ordinary one, and no stage drops a token.
std::optional<double> plain_temperature(const SamplingSettings& settings, int64_t length) {
  const RowSetting temperature(settings.temperature, 1);
  const RowSetting top_k(settings.top_k, 0);
  const RowSetting top_p(settings.top_p, 1);
  const RowSetting min_p(settings.min_p, 0);
  if (settings.mask != nullptr || temperature.varies() || top_k.varies() || top_p.varies() || min_p.varies())
    return std::nullopt;
  const bool keeps_all =
      (top_k[0] <= 0 || top_k[0] >= static_cast<double>(length)) && top_p[0] == 1 && min_p[0] == 0;
  return keeps_all && is_ordinary(temperature[0]) ? std::optional(temperature[0]) : std::nullopt;
}

}  // namespace

bool try_draw_from_short_rows(const NDArray& logits, const RowSetting& uniform,
                              const SamplingSettings& settings, FunctionRef<void(int64_t, Draw)> give) {
  const int64_t length = logits.shape().back();
  if (length == 0 || length > kMaxShortRow || logits.size() / length < kRowsAcross) return false;
  const Rows rows(logits);
  const std::optional<int64_t> row_step = rows.grid.uniform_step();
  const std::optional<double> temperature = plain_temperature(settings, length);
  if (!row_step || !temperature) return false;

  const RectangleCopier copier(logits.dtype(), DataType::kFloat32);
  const int64_t count = rows.grid.count();
  const WorkSplit split =
      split_work(ceil_div(count, kRowsAcross), saturating_product(count, 256 + 16 * length));
  parallel_for(split, [&](int64_t begin, int64_t end, int /*worker*/) {
    ShortTile tile{};
    Across<double> numbers{};
    for (int64_t first = begin * kRowsAcross; first < std::min(end * kRowsAcross, count);
         first += kRowsAcross) {
      const int64_t across = std::min(kRowsAcross, count - first);
      copier(packed_plane(reinterpret_cast<std::byte*>(tile.data()), kRowsAcross, sizeof(float)),
             {rows.start(first), rows.step, *row_step}, length, across);
      for (int64_t row = 0; row < across; ++row) numbers[row] = uniform[first + row];
      const Across<Draw> draws = draw_across(tile, length, numbers, *temperature);
      for (int64_t row = 0; row < across; ++row) give(first + row, draws[row]);
    }
  });
  return true;
}

}  // namespace tadpole::cpu
