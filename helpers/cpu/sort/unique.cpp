// Each thread passes its part of x through a cache of recent values, and adds an entry for each miss. Sorting
// the entries then joins those of one value. With few distinct values little is left to sort, and since a
// miss never searches, no input costs much more than sorting all of x.
#include <bit>
#include <numeric>

#include "helpers/common/distinct_values.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"
#include "helpers/cpu/sort/row_sorter.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {
namespace {

using kernels::as;

/// The number of an entry among those of its part.
using EntryCode = uint32_t;

constexpr int64_t kMaxPartLength = int64_t{1} << 31;
constexpr int64_t kMaxCacheSlots = int64_t{1} << 15;

/// How many steps ahead a loop asks for what it reads at random.
constexpr int64_t kLookahead = 24;

/// Some elements of x with the same bits.
template <typename Bits>
struct CacheEntry {
  int64_t first;
  uint32_t count;
  Bits value;
};

/// Lists the entries of one part of x, in the order of `first`.
template <typename Bits>
class EntryCache {
 public:
  /// An entry's count stays here until it is evicted, so that a hit touches one cache line.
  struct Slot {
    Bits value;
    EntryCode code;
    uint32_t count;
  };

  EntryCache(Slot* slots, int slot_bits, CacheEntry<Bits>* entries)
      : slots_(slots), shift_(64 - slot_bits), entries_(entries) {
    std::fill_n(slots, int64_t{1} << slot_bits, Slot{});
  }

  /// `elements` are those of x from `first` on.
  void add(const Bits* elements, int64_t first, int64_t count, EntryCode* codes) {
    EntryCache own = *this;  // A copy stays in registers.
    for (int64_t n = 0; n < count; ++n) {
      if (n + kLookahead < count) __builtin_prefetch(&own.slot_of(elements[n + kLookahead]));
      const Bits value = elements[n];
      Slot& slot = own.slot_of(value);
      if (slot.value != value || slot.count == 0) {
        own.evict(slot);
        own.entries_[own.size_] = {first + n, 1, value};
        slot = {value, own.size_++, 0};
      }
      ++slot.count;
      codes[n] = slot.code;
    }
    size_ = own.size_;
  }

  /// Returns the number of entries.
  int64_t finish() const {
    for (uint64_t n = 0; n <= UINT64_MAX >> shift_; ++n) evict(slots_[n]);
    return size_;
  }

 private:
  /// Fibonacci hashing keeps neighbouring integers apart.
  Slot& slot_of(Bits value) const { return slots_[value * uint64_t{0x9E37'79B9'7F4A'7C15} >> shift_]; }

  /// Most evicted entries have only their first element, and need no second write.
  void evict(const Slot& slot) const {
    if (slot.count > 1) entries_[slot.code].count = slot.count;
  }

  Slot* slots_;
  int shift_;
  CacheEntry<Bits>* entries_;
  EntryCode size_ = 0;
};

template <typename Bits>
class SortedEntries final : public DistinctValues {
 public:
  explicit SortedEntries(const NDArray& x)
      : size_(x.size()),
        codes_(size_, sizeof(EntryCode)),
        entries_(size_, sizeof(Entry)),
        parts_(split_parts(size_)),
        part_starts_(parts_.count + 1, sizeof(int64_t)) {
    collect_entries(x);
    sort_entries(x.dtype());
  }

  int64_t count() const override { return values_before_[team_.size()]; }

  void write(const NDArray& values, const NDArray& first, const NDArray& inverse,
             const NDArray& counts) const override {
    const HostBuffer indices(entry_count(), sizeof(int64_t));
    team_.for_each_share(entry_count(), [&](int64_t begin, int64_t end, int64_t member) {
      join_entries(begin, end, values_before_[member], as<Bits>(values.bytes()), first.data<int64_t>(),
                   counts.data<int64_t>(), indices.data<int64_t>());
    });
    for_each_part([&](int64_t part, int /*worker*/) {
      const int64_t* own = indices.data<int64_t>() + part_starts_.data<int64_t>()[part];
      const EntryCode* codes = codes_.data<EntryCode>();
      std::transform(codes + start_in_x(part), codes + start_in_x(part + 1),
                     inverse.data<int64_t>() + start_in_x(part), [own](EntryCode code) { return own[code]; });
    });
  }

 private:
  using Entry = CacheEntry<Bits>;

  /// One part for each thread, since each part lists the common values again.
  static WorkSplit split_parts(int64_t size) {
    const int workers = Team::for_sorting(size).size();
    return {std::max<int64_t>(workers, ceil_div(size, kMaxPartLength)), 1, workers};
  }

  int64_t start_in_x(int64_t part) const { return std::min(part * ceil_div(size_, parts_.count), size_); }
  int64_t entry_count() const { return part_starts_.data<int64_t>()[parts_.count]; }

  void for_each_part(FunctionRef<void(int64_t part, int worker)> visit) const {
    parallel_for(parts_, [&](int64_t begin, int64_t end, int worker) {
      for (int64_t part = begin; part < end; ++part) visit(part, worker);
    });
  }

  void collect_entries(const NDArray& x) {
    using Slot = typename EntryCache<Bits>::Slot;
    const auto slot_bits = static_cast<int>(
        std::bit_width(static_cast<uint64_t>(std::min(start_in_x(1) / 4 + 1, kMaxCacheSlots - 1))));
    WorkerScratch slots(parts_.workers, int64_t{sizeof(Slot)} << slot_bits);
    const RangeReader reader(x);
    auto* entries = entries_.data<Entry>();
    auto* starts = part_starts_.data<int64_t>();
    for_each_part([&](int64_t part, int worker) {
      EntryCache<Bits> cache(as<Slot>(slots.block(worker)), slot_bits, entries + start_in_x(part));
      reader.read(x.bytes(), start_in_x(part), start_in_x(part + 1),
                  [&](const std::byte* elements, int64_t begin, int64_t end) {
                    cache.add(as<Bits>(elements), begin, end - begin, codes_.data<EntryCode>() + begin);
                  });
      starts[part + 1] = cache.finish();
    });
    starts[0] = 0;
    for (int64_t part = 0; part < parts_.count; ++part) {
      if (starts[part] != start_in_x(part))
        std::copy_n(entries + start_in_x(part), starts[part + 1], entries + starts[part]);
      starts[part + 1] += starts[part];
    }
  }

  /// The sort is stable, so the entry that leads each value has its first element.
  void sort_entries(DataType type) {
    const int64_t size = entry_count();
    team_ = Team::for_sorting(size);
    const RowSorter sorter(type, false, size, team_);
    const HostBuffer keys(size, sorter.key_width());
    order_ = HostBuffer(size, sizeof(int64_t));
    leads_ = HostBuffer(size, 4);  // Until the sort is done, it is the sorter's scratch.
    const Entry* entries = entries_.data<Entry>();
    Bits* row = (sizeof(Bits) < 4 ? leads_ : keys).template data<Bits>();
    team_.for_each_share(size, [=](int64_t begin, int64_t end, int64_t /*member*/) {
      for (int64_t n = begin; n < end; ++n) row[n] = entries[n].value;
    });
    sorter.argsort(reinterpret_cast<std::byte*>(row), order_.data<int64_t>(), keys.data(), leads_.data());
    team_.for_each_share(size, [&](int64_t begin, int64_t end, int64_t member) {
      const auto* key_of = keys.data<std::conditional_t<sizeof(Bits) == 8, int64_t, int32_t>>();
      const int64_t* order = order_.data<int64_t>();
      bool* leads = leads_.data<bool>();
      int64_t found = 0;
      for (int64_t n = begin; n < end; ++n) {
        if (n + kLookahead < end) __builtin_prefetch(key_of + order[n + kLookahead]);
        leads[n] = n == 0 || key_of[order[n]] != key_of[order[n - 1]];
        found += leads[n] ? 1 : 0;
      }
      values_before_[member + 1] = found;
    });
    std::inclusive_scan(values_before_.begin(), values_before_.end(), values_before_.begin());
  }

  /// Writes the values whose leaders stand at [begin, end) of the order, and gives their entries their
  /// indices.
  void join_entries(int64_t begin, int64_t end, int64_t index, Bits* values, int64_t* first, int64_t* counts,
                    int64_t* indices) const {
    const Entry* entries = entries_.data<Entry>();
    const int64_t* order = order_.data<int64_t>();
    const bool* leads = leads_.data<bool>();
    const int64_t size = entry_count();
    for (int64_t n = std::find(leads + begin, leads + end, true) - leads; n < end; ++index) {
      values[index] = entries[order[n]].value;
      first[index] = entries[order[n]].first;
      int64_t total = 0;
      do {
        const int64_t coming = order[std::min(n + kLookahead, size - 1)];
        __builtin_prefetch(entries + coming);
        __builtin_prefetch(indices + coming);
        total += entries[order[n]].count;
        indices[order[n]] = index;
      } while (++n < size && !leads[n]);
      counts[index] = total;
    }
  }

  int64_t size_;
  HostBuffer codes_;  ///< For each element of x, its entry.
  HostBuffer entries_;
  WorkSplit parts_;
  HostBuffer part_starts_;  ///< Where each part's entries begin, and then where the last part's end.
  Team team_;               ///< For the passes over the entries.
  HostBuffer order_;        ///< The numbers of the entries, by value.
  HostBuffer leads_;        ///< For each place in that order, whether a new value begins.
  std::array<int64_t, Team::kMaxSize + 1> values_before_{};  ///< Each member's share of that order.
};

}  // namespace

std::shared_ptr<const DistinctValues> find_distinct(const NDArray& x) {
  return kernels::pick_by_width(x.item_size(),
                                [&]<typename Bits>(Bits) -> std::shared_ptr<const DistinctValues> {
                                  return std::make_shared<SortedEntries<Bits>>(x);
                                });
}

}  // namespace tadpole::cpu
