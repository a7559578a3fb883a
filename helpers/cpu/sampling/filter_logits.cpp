#include <algorithm>
#include <limits>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/sampling/row_filter.h"
#include "helpers/cpu/sampling/rows.h"
#include "runtime/parallel.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::cpu {
namespace {

template <typename T>
class RowWriter {
 public:
  using Real = LogitReal<T>;

  /// In place, a row is in the cache already when it is written.
  RowWriter(const NDArray& out, bool in_place)
      : rows_(out),
        streams_(!in_place && rows_.length >= kBlock &&
                 should_stream(saturating_product(out.size(), 2 * sizeof(T)))) {}

  void write(int64_t row, const KeptTokens<Real>& kept) const {
    std::byte* start = rows_.start(row);
    if (std::ssize(kept.logits) < rows_.length) {
      T dropped = kDropped;
      filler_({start, 0, rows_.step}, {reinterpret_cast<std::byte*>(&dropped), 0, 0}, 1, rows_.length,
              streams_);
      finish_streaming(streams_);
    } else if (is_ordinary(kept.scale.temperature)) {
      return write_whole(start, kept);
    }
    for (int64_t n = 0; n < std::ssize(kept.logits); ++n) {
      const Real logit = kept.logits[n];
      *reinterpret_cast<T*>(start + kept.token(n) * rows_.step) =
          kept.cut.keeps(n, logit) ? scaled_logit(static_cast<T>(logit), kept.scale.temperature) : kDropped;
    }
  }

 private:
  static constexpr T kDropped = static_cast<T>(-std::numeric_limits<Real>::infinity());
  static constexpr int64_t kBlock = 2048;

  void write_whole(std::byte* start, const KeptTokens<Real>& kept) const {
    const auto divisor = static_cast<Real>(kept.scale.temperature);
    const bool is_direct = std::is_same_v<T, Real> && rows_.step == sizeof(T);
    kept.cut.for_each_part(0, rows_.length, [&](int64_t begin, int64_t end, Real floor) {
      alignas(64) Real block[kBlock];
      for (; begin < end; begin += kBlock) {
        const int64_t count = std::min(kBlock, end - begin);
        std::byte* to = start + begin * rows_.step;
        kernels_.divide(is_direct ? reinterpret_cast<Real*>(to) : block, &kept.logits[begin], count, floor,
                        divisor, largest_logit<T>());
        if (is_direct) continue;
        narrower_({to, 0, rows_.step}, packed_plane(reinterpret_cast<std::byte*>(block), count, sizeof(Real)),
                  1, count);
      }
    });
  }

  Rows rows_;
  bool streams_;  ///< Whether the filling of a row bypasses the cache.
  RectangleCopier filler_{dtype_of<T>(), dtype_of<T>()};
  RectangleCopier narrower_{dtype_of<Real>(), dtype_of<T>()};
  kernels::LogitKernels<Real> kernels_ = kernels::logit_kernels<Real>();
};

}  // namespace

void filter_logits(const NDArray& logits, const SamplingSettings& settings, const NDArray& out) {
  // Rows without tokens take no memory, so there may be too many to visit.
  if (out.size() == 0) return check_settings(settings);
  visit_type(logits.dtype(), FLOAT_TYPES, [&]<typename T>(std::type_identity<T>) {
    const RowWriter<T> writer(out, out.bytes() == logits.bytes());
    filter_rows<LogitReal<T>>(logits, settings, [&](int64_t row, const KeptTokens<LogitReal<T>>& kept) {
      writer.write(row, kept);
    });
  });
}

}  // namespace tadpole::cpu
