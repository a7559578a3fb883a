#include "helpers/cpu/sampling/row_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/mask/mask_reader.h"
#include "helpers/cpu/order/threshold_top_k.h"
#include "helpers/cpu/sampling/rows.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::cpu {
namespace {

/// A mask that allows at most one token in so many has its tokens listed, and no other logit is read.
constexpr int64_t kSparseRatio = 16;

/// What the fixed work of a row, and the weight of a token, take as long as, in bytes of traffic.
constexpr int64_t kRowTraffic = 2048;
constexpr int64_t kWeightTraffic = 8;

/// Rows that share cache lines are transposed together, up to so many and into so much scratch.
constexpr int64_t kMaxTileRows = 16;
constexpr int64_t kMaxTileBytes = 8 << 20;

/// How many rows to take at a time. It is 1 unless they lie closer together than their elements do.
int64_t tile_rows_for(const Rows& rows, int64_t width) {
  const int64_t row_step = std::abs(rows.grid.uniform_step().value_or(0));
  if (rows.length < 2 || row_step == 0 || row_step >= std::min(std::abs(rows.step), kCacheLineBytes))
    return 1;
  return std::clamp<int64_t>(kMaxTileBytes / (rows.length * width), 1,
                             std::clamp<int64_t>(rows.grid.count(), 1, kMaxTileRows));
}

/// Where each part of a worker's scratch begins. A part that no row needs is empty.
struct ScratchLayout {
  int64_t reserve(int64_t count, int64_t width) {
    return std::exchange(bytes, bytes + round_up(count * width, kCacheLineBytes));
  }

  int64_t bytes = 0;
  int64_t tile = 0;     ///< Transposed rows.
  int64_t words = 0;    ///< The mask's row.
  int64_t tokens = 0;   ///< Of a sparse mask or of top_k.
  int64_t logits = 0;   ///< Those tokens' logits, or the whole row if it cannot be read in place.
  int64_t ranking = 0;  ///< The state of a ThresholdTopK.
  int64_t work = 0;     ///< The work of that, and then of nucleus_of.
};

template <typename Real>
class RowFilter {
 public:
  RowFilter(const NDArray& logits, const SamplingSettings& settings)
      : type_(logits.dtype()),
        rows_(logits),
        temperature_(settings.temperature, 1),
        top_k_(settings.top_k, 0),
        top_p_(settings.top_p, 1),
        min_p_(settings.min_p, 0),
        copier_(type_, kRealType),
        transposer_(type_, type_),
        tile_rows_(tile_rows_for(rows_, size_of(type_))),
        step_(tile_rows_ > 1 ? size_of(type_) : rows_.step),
        is_dense_(step_ == size_of(type_)) {
    check_settings(settings);
    if (logits.size() == 0) return;
    if (settings.mask != nullptr) mask_.emplace(*settings.mask);
    visit_type(type_, FLOAT_TYPES, [&]<typename T>(std::type_identity<T>) {
      if constexpr (std::is_same_v<LogitReal<T>, Real>) gather_ = gather<T>;
    });
    plan();
  }

  int64_t row_count() const { return rows_.grid.count(); }
  int64_t tile_count() const { return ceil_div(row_count(), tile_rows_); }
  int64_t scratch_bytes() const { return layout_.bytes; }
  int64_t traffic() const { return saturating_product(row_count(), kRowTraffic + row_traffic_); }

  void filter_tile(int64_t tile, std::byte* scratch,
                   FunctionRef<void(int64_t, const KeptTokens<Real>&)> visit) const {
    const int64_t first = tile * tile_rows_;
    const int64_t count = std::min(tile_rows_, row_count() - first);
    std::byte* start = rows_.length == 0 ? nullptr : rows_.start(first);
    if (tile_rows_ > 1) {
      transposer_(packed_plane(scratch + layout_.tile, rows_.length, step_),
                  {start, rows_.grid.steps()[0], rows_.step}, count, rows_.length);
      start = scratch + layout_.tile;
    }
    for (int64_t n = 0; n < count; ++n)
      visit(first + n, filter(first + n, start + n * rows_.length * step_, scratch));
  }

 private:
  static constexpr DataType kRealType = dtype_of<Real>();

  KeptTokens<Real> filter(int64_t row, std::byte* start, std::byte* scratch) const {
    if (rows_.length == 0) return {};
    KeptTokens<Real> kept = list_candidates(row, start, scratch);
    if (kept.logits.empty()) return {};
    const Real best = largest(kept.logits);
    if (!std::isfinite(best)) return {};

    const double temperature = temperature_[row];
    kept.scale = RowScale<Real>(best, temperature == 0 ? 1 : temperature);
    if (const double top_p = top_p_[row]; top_p < 1)
      kept = nucleus_of(kernels_, kept, top_p, part<Real>(scratch, layout_.work),
                        kept.tokens == nullptr ? row_after(row) : nullptr);
    if (const double min_p = min_p_[row]; min_p > 0) {
      const Real floor = least_logit(kept.scale, portable_log(min_p));
      if (floor > kept.cut.floor) kept.cut = {.floor = floor};
    }
    return kept;
  }

  /// Null unless there is one, and it is read where it lies.
  const Real* row_after(int64_t row) const {
    if (row + 1 == row_count() || type_ != kRealType || rows_.step != sizeof(Real)) return nullptr;
    return reinterpret_cast<const Real*>(rows_.start(row + 1));
  }

  template <typename T>
  static T* part(std::byte* scratch, int64_t offset) {
    return reinterpret_cast<T*>(scratch + offset);
  }

  template <typename T>
  static void gather(Real* to, const std::byte* row, int64_t step, std::span<const int32_t> tokens) {
    for (const int32_t token : tokens)
      *to++ = static_cast<Real>(*reinterpret_cast<const T*>(row + token * step));
  }

  /// How many tokens the temperature and top_k leave at most.
  int64_t limit_of(int64_t row) const {
    if (temperature_[row] == 0) return 1;
    const double k = top_k_[row];
    return k > 0 && k < static_cast<double>(rows_.length) ? static_cast<int64_t>(k) : rows_.length;
  }

  /// Sizes the scratch for the most demanding row.
  void plan() {
    const int64_t length = rows_.length;
    int64_t ranked = 0;
    int64_t nucleus = 0;
    bool has_whole_row = false;
    const bool varies = temperature_.varies() || top_k_.varies() || top_p_.varies();
    for (int64_t row = 0; row < (varies ? row_count() : 1); ++row) {
      const int64_t limit = limit_of(row);
      has_whole_row |= limit == length;
      if (limit < length) ranked = std::max(ranked, limit);
      if (top_p_[row] < 1) nucleus = std::max(nucleus, limit);
    }
    row_traffic_ = length * size_of(type_) + (has_whole_row ? length : ranked) * kWeightTraffic;

    int64_t state_bytes = 0;
    int64_t work_bytes = 2 * (nucleus + kernels::kLogitSlack) * size_of(kRealType);
    for (const DataType type : {type_, kRealType}) {
      if (ranked == 0) break;
      const ThresholdPlan ranking(type, SortOrder::kLargest, ranked, length, length);
      state_bytes = std::max(state_bytes, ranking.state_bytes());
      work_bytes = std::max(work_bytes, ranking.work_bytes());
    }
    const bool copies_row =
        mask_ || !is_dense_ || ((has_whole_row || length <= kernels::kFewLogits) && type_ != kRealType);
    layout_.tile = layout_.reserve(tile_rows_ > 1 ? tile_rows_ * length : 0, size_of(type_));
    layout_.words = layout_.reserve(mask_ ? ceil_div(length, 64) : 0, 8);
    layout_.tokens =
        layout_.reserve(std::max(ranked, mask_ ? length / kSparseRatio + 1 + kernels::kListSlack : 0), 4);
    layout_.logits = layout_.reserve(copies_row ? length : ranked, size_of(kRealType));
    layout_.ranking = layout_.reserve(state_bytes, 1);
    layout_.work = layout_.reserve(work_bytes, 1);
  }

  /// NaN if there is one.
  Real largest(std::span<const Real> logits) const {
    kernels::Best best{};
    auto* bytes = reinterpret_cast<std::byte*>(const_cast<Real*>(logits.data()));
    maker_.first_bests(&best, {bytes, 0, 0}, 1, std::ssize(logits), rule_);
    return logits[best.position];
  }

  /// The positions of the k best elements, in index order. NaN and +inf are among them if there are any.
  std::span<const int64_t> rank(const void* elements, DataType type, int64_t count, int64_t k,
                                std::byte* scratch) const {
    const ThresholdPlan ranking(type, SortOrder::kLargest, k, count, count);
    ThresholdTopK top_k(ranking, scratch + layout_.ranking, scratch + layout_.work);
    top_k.add(static_cast<const std::byte*>(elements), count, 0);
    const kernels::Candidates best = top_k.finish(false);
    return {best.indices, best.indices + best.count};
  }

  /// Applies the mask and top_k.
  KeptTokens<Real> list_candidates(int64_t row, std::byte* start, std::byte* scratch) const {
    auto* tokens = part<int32_t>(scratch, layout_.tokens);
    auto* logits = part<Real>(scratch, layout_.logits);
    const int64_t k = limit_of(row);
    if (!mask_ && is_dense_ && k < rows_.length && rows_.length > kernels::kFewLogits) {
      // Halves are ranked as they are, and only the winners are widened.
      const std::span<const int64_t> winners = rank(start, type_, rows_.length, k, scratch);
      std::ranges::transform(winners, tokens, [](int64_t token) { return static_cast<int32_t>(token); });
      gather_(logits, start, step_, {tokens, winners.size()});
      return {{logits, winners.size()}, tokens};
    }
    const KeptTokens<Real> allowed = list_allowed(row, start, scratch);
    if (k >= std::ssize(allowed.logits)) return allowed;
    // The winners ascend, so they can move to the front of the lists that they come from.
    size_t count = 0;
    const auto keep = [&](int64_t position) {
      tokens[count] = static_cast<int32_t>(allowed.token(position));
      logits[count++] = allowed.logits[position];
    };
    if (const int64_t length = std::ssize(allowed.logits); length > kernels::kFewLogits) {
      std::ranges::for_each(rank(allowed.logits.data(), kRealType, length, k, scratch), keep);
    } else {
      for (uint64_t best = kernels_.best_of_few(allowed.logits.data(), length, k); best != 0;
           best &= best - 1)
        keep(std::countr_zero(best));
    }
    return {{logits, count}, tokens};
  }

  /// The tokens of a sparse mask, or else the whole row, with -inf for those that a mask forbids.
  KeptTokens<Real> list_allowed(int64_t row, std::byte* start, std::byte* scratch) const {
    const int64_t length = rows_.length;
    auto* words = part<uint64_t>(scratch, layout_.words);
    auto* logits = part<Real>(scratch, layout_.logits);
    if (mask_) {
      mask_->read(row, 0, length, words);
      auto* tokens = part<int32_t>(scratch, layout_.tokens);
      const int64_t too_many = length / kSparseRatio + 1;
      const int64_t count = kernels::list_set_bits(tokens, too_many, words, ceil_div(length, 64)).positions;
      if (count < too_many) {
        gather_(logits, start, step_, {tokens, tokens + count});
        return {{logits, logits + count}, tokens};
      }
    }
    const Real* whole = reinterpret_cast<const Real*>(start);
    if (!is_dense_ || type_ != kRealType) {
      copier_(packed_plane(scratch + layout_.logits, length, sizeof(Real)), {start, 0, step_}, 1, length);
      whole = logits;
    }
    if (mask_) kernels_.allow(logits, std::exchange(whole, logits), length, words);
    return {{whole, whole + length}};
  }

  DataType type_;
  Rows rows_;
  RowSetting temperature_;
  RowSetting top_k_;
  RowSetting top_p_;
  RowSetting min_p_;
  std::optional<MaskReader> mask_;
  RectangleCopier copier_;
  RectangleCopier transposer_;
  int64_t tile_rows_;
  int64_t step_;  ///< Between the elements of a row, where the stages find it.
  bool is_dense_;
  decltype(&gather<Real>) gather_ = nullptr;
  KeyRule rule_{kRealType, SortOrder::kLargest};
  kernels::KeyMaker maker_ = kernels::key_maker(rule_);
  kernels::LogitKernels<Real> kernels_ = kernels::logit_kernels<Real>();
  ScratchLayout layout_;
  int64_t row_traffic_ = 0;
};

}  // namespace

void check_settings(const SamplingSettings& settings) {
  RowSetting(settings.temperature, 1).check(Setting::kTemperature);
  RowSetting(settings.top_p, 1).check(Setting::kTopP);
  RowSetting(settings.min_p, 0).check(Setting::kMinP);
}

template <typename Real>
void filter_rows(const NDArray& logits, const SamplingSettings& settings,
                 FunctionRef<void(int64_t, const KeptTokens<Real>&)> visit) {
  const RowFilter<Real> filter(logits, settings);
  if (filter.row_count() == 0) return;
  const WorkSplit split = split_work(filter.tile_count(), filter.traffic());
  WorkerScratch scratch(split.workers, filter.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t tile = begin; tile < end; ++tile) filter.filter_tile(tile, scratch.block(worker), visit);
  });
}

template void filter_rows(const NDArray&, const SamplingSettings&,
                          FunctionRef<void(int64_t, const KeptTokens<float>&)>);
template void filter_rows(const NDArray&, const SamplingSettings&,
                          FunctionRef<void(int64_t, const KeptTokens<double>&)>);

}  // namespace tadpole::cpu
