#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "helpers/common/sampling.h"
#include "helpers/common/sampling_fault.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/sampling/rows.h"
#include "helpers/cpu/simd/prefetch.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::cpu {
namespace {

/// What counting one id and changing its logit take as long as, in bytes of traffic.
constexpr int64_t kIdTraffic = 64;

/// Counts ids in a hash table, whose size follows the history and not the vocabulary.
class TokenCounts {
 public:
  struct Entry {
    int64_t token;
    int64_t count;  ///< 0 in a free slot.
  };

  static int64_t scratch_bytes(int64_t capacity) {
    return saturating_product(slots_for(capacity), sizeof(Entry) + sizeof(void*));
  }

  /// It holds up to `capacity` different tokens, which is at least 1.
  TokenCounts(int64_t capacity, std::byte* scratch)
      : slots_(reinterpret_cast<Entry*>(scratch), slots_for(capacity)),
        used_(reinterpret_cast<Entry**>(slots_.data() + slots_.size())),
        shift_(std::countl_zero(slots_.size() - 1)) {
    std::ranges::fill(slots_, Entry{});
  }

  void add(int64_t token) {
    size_t slot = static_cast<uint64_t>(token) * 0x9E37'79B9'7F4A'7C15U >> shift_;
    while (slots_[slot].count != 0 && slots_[slot].token != token) slot = (slot + 1) & (slots_.size() - 1);
    Entry& entry = slots_[slot];
    used_[used_count_] = &entry;
    used_count_ += entry.count == 0 ? 1 : 0;
    entry = {token, entry.count + 1};
  }

  /// Calls visit(token, count) for each token, and leaves the table empty.
  template <typename Visit>
  void drain(const Visit& visit) {
    for (Entry* entry : std::span(used_, used_count_)) visit(entry->token, std::exchange(entry->count, 0));
    used_count_ = 0;
  }

 private:
  static int64_t slots_for(int64_t capacity) {
    // A repeated view can be longer than any memory, and then the allocation fails.
    return static_cast<int64_t>(
        std::bit_ceil(2 * static_cast<uint64_t>(std::min(capacity, int64_t{1} << 48))));
  }

  std::span<Entry> slots_;
  Entry** used_;
  size_t used_count_ = 0;
  int shift_;
};

std::span<const int64_t> ids_of(const std::byte* block, int64_t count) {
  return {reinterpret_cast<const int64_t*>(block), static_cast<size_t>(count)};
}

void check_history(const NDArray& history, const RangeReader& reader, int64_t vocabulary) {
  const int64_t lowest = history.dtype() == DataType::kUInt64 ? 0 : INT64_MIN;
  reader.read(history.bytes(), 0, history.size(), [&](const std::byte* block, int64_t begin, int64_t end) {
    const std::span<const int64_t> ids = ids_of(block, end - begin);
    const auto bad = std::ranges::find_if(ids, [&](int64_t id) { return id < lowest || id >= vocabulary; });
    if (bad != ids.end())
      fail_history(history.shape(), begin + (bad - ids.begin()), history.dtype(), *bad, vocabulary);
  });
}

struct RowPenalties {
  double repetition;
  double frequency;
  double presence;
};

template <typename T>
void apply(TokenCounts& counts, RowPenalties by, std::byte* row, int64_t step) {
  counts.drain([&](int64_t token, int64_t count) {
    T& logit = *reinterpret_cast<T*>(row + token * step);
    logit = penalized_logit(logit, count, by.repetition, by.frequency, by.presence);
  });
}

}  // namespace

void penalize(const NDArray& logits, const NDArray& history, const Penalties& penalties, const NDArray& out) {
  const RowSetting repetition(penalties.repetition, 1);
  const RowSetting frequency(penalties.frequency, 0);
  const RowSetting presence(penalties.presence, 0);
  repetition.check(Setting::kRepetition);
  frequency.check(Setting::kFrequency);
  presence.check(Setting::kPresence);
  if (history.size() == 0) return copy(logits, out);
  const Rows rows(out);
  const RangeReader reader(history, DataType::kInt64);
  check_history(history, reader, rows.length);
  if (out.size() == 0) return;

  decltype(&apply<float>) apply_to_row = nullptr;
  visit_type(out.dtype(), FLOAT_TYPES, [&]<typename T>(std::type_identity<T>) { apply_to_row = apply<T>; });
  const int64_t length = history.shape()[history.rank() - 1];
  const int64_t capacity = std::min(length, rows.length);
  const WorkSplit split = split_work(rows.grid.count(), saturating_product(history.size(), kIdTraffic));
  WorkerScratch scratch(split.workers, TokenCounts::scratch_bytes(capacity));

  copy(logits, out);
  parallel_for(split, [&](int64_t first_row, int64_t last_row, int worker) {
    TokenCounts counts(capacity, scratch.block(worker));
    std::byte* start = nullptr;
    const auto count = [&](const std::byte* block, int64_t begin, int64_t end) {
      for (const int64_t id : ids_of(block, end - begin)) {
        if (id < 0 || id >= rows.length) continue;
        kernels::prefetch(reinterpret_cast<uintptr_t>(start + id * rows.step));
        counts.add(id);
      }
    };
    for (int64_t row = first_row; row < last_row; ++row) {
      start = rows.start(row);
      reader.read(history.bytes(), row * length, (row + 1) * length, count);
      apply_to_row(counts, {repetition[row], frequency[row], presence[row]}, start, rows.step);
    }
  });
}

}  // namespace tadpole::cpu
