// Many values for a row repay turning it into a search tree. A few are bisected where the row lies, or
// compared with all of a short one.
#include <algorithm>
#include <bit>

#include "array/tad.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/order/keys.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/sort/search_tree.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

using kernels::kSearchesInFlight;
using kernels::kTreeNodeBytes;
using kernels::TreeLayout;

// A tree pays if a row has this many values, and one for so many of its elements.
constexpr int64_t kMinTreeSearches = 8;
constexpr int64_t kMaxElementsPerTreeSearch = 32;
constexpr int64_t kMinOneNodeTreeSearches = 64;

struct SearchBatch {
  alignas(kCacheLineBytes) std::byte bytes[kSearchesInFlight * 8 + kernels::kKeyPaddingBytes];
};

TreeLayout tree_layout(int64_t length, int64_t width) {
  TreeLayout layout{.length = length, .levels = 0, .starts = {}};
  for (int64_t keys = length; keys > 0; ++layout.levels) {
    const int64_t nodes = ceil_div(keys, kTreeNodeBytes / width);
    layout.starts[layout.levels + 1] = layout.starts[layout.levels] + nodes * kTreeNodeBytes;
    keys = nodes - 1;
  }
  return layout;
}

template <typename Bits>
void load_probes(std::byte* to, const std::byte* from, const int64_t* offsets, int64_t count) {
  for (int64_t i = 0; i < count; ++i) kernels::as<Bits>(to)[i] = *kernels::as<Bits>(from + offsets[i]);
}

/// Each search whose probe goes before its key moves on by `half` elements, which is `bytes`.
template <typename Key>
void pass_probes(int64_t* positions, int64_t* offsets, const Key* probes, const Key* keys, int64_t count,
                 int64_t half, int64_t bytes, bool right) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t passes = -static_cast<int64_t>(right ? probes[i] <= keys[i] : probes[i] < keys[i]);
    positions[i] += half & passes;
    offsets[i] += bytes & passes;
  }
}

class SortedSearch {
 public:
  SortedSearch(const NDArray& sorted, const NDArray& values, bool right, int64_t* out)
      : sorted_(sorted),
        values_(values),
        right_(right),
        out_(out),
        type_(promote_types(sorted.dtype(), values.dtype())),
        rule_(type_, SortOrder::kLargest),
        maker_(kernels::key_maker(rule_)),
        length_(sorted.shape()[sorted.rank() - 1]),
        row_count_(sorted.size() / length_),
        per_row_(values.size() / row_count_) {}

  void run() const {
    if (length_ * rule_.width <= kTreeNodeBytes && per_row_ < kMinOneNodeTreeSearches)
      return search_short_rows();
    if (per_row_ >= std::max(kMinTreeSearches, length_ / kMaxElementsPerTreeSearch)) return search_trees();
    bisect_rows();
  }

 private:
  using BatchVisitor = FunctionRef<void(const std::byte* keys, int64_t first, int64_t count)>;

  /// `cost` is the traffic that takes as long as one search.
  void for_each_batch(int64_t cost, BatchVisitor visit) const {
    const RangeReader reader(values_, type_);
    const auto read = [&](const std::byte* elements, int64_t begin, int64_t end) {
      SearchBatch keys;
      for (int64_t first = begin; first < end; first += kSearchesInFlight) {
        const int64_t count = std::min(kSearchesInFlight, end - first);
        maker_.make(keys.bytes, elements + (first - begin) * rule_.width, count, rule_,
                    kernels::kPrefetchBytes);
        visit(keys.bytes, first, count);
      }
    };
    const int64_t size = values_.size();
    parallel_for(split_work(ceil_div(size, kSearchesInFlight), saturating_product(size, cost)),
                 [&](int64_t begin, int64_t end, int /*worker*/) {
                   reader.read(values_.bytes(), begin * kSearchesInFlight,
                               std::min(end * kSearchesInFlight, size), read);
                 });
  }

  /// Threads take whole nodes, since the keys of a short range are written as a whole vector.
  void write_leaves(std::byte* trees, const TreeLayout& layout) const {
    const RangeReader reader(sorted_, type_);
    const int64_t nodes = layout.starts[1] / kTreeNodeBytes;
    const int64_t node_keys = kTreeNodeBytes / rule_.width;
    const auto write = [&](int64_t begin, int64_t end, int /*worker*/) {
      for (int64_t row = begin / nodes; row * nodes < end; ++row) {
        std::byte* tree = trees + row * layout.starts[layout.levels];
        const int64_t start = row * length_;
        reader.read(sorted_.bytes(), start + std::max<int64_t>(begin - row * nodes, 0) * node_keys,
                    start + std::min((end - row * nodes) * node_keys, length_),
                    [&](const std::byte* elements, int64_t first, int64_t last) {
                      maker_.make(tree + (first - start) * rule_.width, elements, last - first, rule_,
                                  kernels::kPrefetchBytes);
                    });
      }
    };
    parallel_for(split_work(row_count_ * nodes, saturating_product(reader.traffic(), 2)), write);
  }

  void search_trees() const {
    const kernels::SearchTree kernel = kernels::search_tree(rule_.width);
    checked_element_count(sorted_.shape(),
                          2 * rule_.width);  // Zero strides can repeat more than memory holds.
    const TreeLayout layout = tree_layout(length_, rule_.width);
    const int64_t tree_bytes = layout.starts[layout.levels];
    WorkerScratch memory(1, std::min(saturating_product(row_count_, tree_bytes), INT64_MAX / 2));
    std::byte* trees = memory.block(0);
    write_leaves(trees, layout);
    parallel_for(split_work(row_count_, row_count_ * tree_bytes), [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) kernel.build(trees + row * tree_bytes, layout);
    });
    for_each_batch(int64_t{16} * layout.levels, [&](const std::byte* keys, int64_t first, int64_t count) {
      for (int64_t at = first, row = first / per_row_; at < first + count; ++row) {
        const int64_t end = std::min(first + count, (row + 1) * per_row_);
        kernel.search(out_ + at, keys + (at - first) * rule_.width, end - at, trees + row * tree_bytes,
                      layout, right_);
        at = end;
      }
    });
  }

  void search_short_rows() const {
    const kernels::SearchTree kernel = kernels::search_tree(rule_.width);
    const RangeReader reader(sorted_, type_);
    for_each_batch(32, [&](const std::byte* keys, int64_t first, int64_t count) {
      alignas(kCacheLineBytes) std::byte rows[kSearchesInFlight * kTreeNodeBytes + kernels::kKeyPaddingBytes];
      const int64_t start = first / per_row_ * length_;
      reader.read(sorted_.bytes(), start, ceil_div(first + count, per_row_) * length_,
                  [&](const std::byte* elements, int64_t begin, int64_t end) {
                    maker_.make(rows + (begin - start) * rule_.width, elements, end - begin, rule_,
                                kernels::kPrefetchBytes);
                  });
      kernel.search_short_rows(out_ + first, keys, count, {rows, length_, per_row_, first % per_row_},
                               right_);
    });
  }

  /// The searches of a batch take each step together, even in different rows, so their loads overlap.
  void bisect_rows() const {
    const OffsetGrid rows(sorted_, axis_range(0, sorted_.rank() - 1));
    const int64_t step = length_ > 1 ? sorted_.strides()[sorted_.rank() - 1] * sorted_.item_size() : 0;
    const kernels::Converter convert(sorted_.dtype(), type_);
    const auto load =
        kernels::pick_by_width(sorted_.item_size(), []<typename Bits>(Bits) { return &load_probes<Bits>; });
    const auto bisect = [&](const std::byte* keys, int64_t first, int64_t count) {
      int64_t offsets[kSearchesInFlight];
      for (int64_t i = 0; i < count; ++i) offsets[i] = rows.offset((first + i) / per_row_);
      std::fill_n(out_ + first, count, 0);
      SearchBatch loaded;
      SearchBatch probes;
      for (int64_t left = length_; left > 0; left /= 2) {
        const int64_t half = left - left / 2;
        const bool converts = sorted_.dtype() != type_;
        load(loaded.bytes, sorted_.bytes() + (half - 1) * step, offsets, count);
        if (converts) convert(probes.bytes, loaded.bytes, count);
        maker_.make(probes.bytes, converts ? probes.bytes : loaded.bytes, count, rule_, 0);
        kernels::pick_by_width(rule_.width, [&]<typename Bits>(Bits) {
          using Key = std::make_signed_t<Bits>;
          pass_probes(out_ + first, offsets, kernels::as<Key>(probes.bytes), kernels::as<Key>(keys), count,
                      half, half * step, right_);
        });
      }
    };
    for_each_batch(32 * static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(length_))), bisect);
  }

  const NDArray& sorted_;
  const NDArray& values_;
  bool right_;
  int64_t* out_;
  DataType type_;
  KeyRule rule_;
  kernels::KeyMaker maker_;
  int64_t length_;
  int64_t row_count_;
  int64_t per_row_;
};

}  // namespace

// The op gives `out` in C order.
void searchsorted(const NDArray& sorted, const NDArray& values, bool right, const NDArray& out) {
  if (sorted.size() == 0) {
    std::fill_n(out.data<int64_t>(), out.size(), 0);
  } else {
    SortedSearch(sorted, values, right, out.data<int64_t>()).run();
  }
}

}  // namespace tadpole::cpu
