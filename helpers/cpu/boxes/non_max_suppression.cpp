// One pass over the scores, in the order of their memory, marks the candidates. Then each batch and class,
// here called a row, ranks its own and keeps some.
#include <algorithm>
#include <limits>

#include "helpers/cpu/boxes/box_kernels.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/mask/bits.h"
#include "helpers/cpu/order/candidate_sort.h"
#include "helpers/cpu/order/keys.h"
#include "helpers/cpu/simd/dispatch.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kListedWords = 64;

/// Calls visit(position) for each set bit, in order.
template <typename Visit>
void for_each_marked(const uint64_t* words, int64_t word_count, const Visit& visit) {
  int32_t positions[64 * kListedWords + kernels::kListSlack];
  for (int64_t word = 0; word < word_count; word += kListedWords) {
    const int64_t count = kernels::list_set_bits(positions, 64 * kListedWords, words + word,
                                                 std::min(kListedWords, word_count - word))
                              .positions;
    for (int64_t n = 0; n < count; ++n) visit(64 * word + positions[n]);
  }
}

/// For each row, a bit for each box, which is set if its score is above the threshold.
class CandidateBits {
 public:
  CandidateBits(const NDArray& scores, double threshold)
      : type_(suppression_type(scores.dtype())),
        threshold_(threshold),
        kernel_(kernels::box_kernels(type_)),
        classes_(scores.shape()[1]),
        boxes_(scores.shape()[2]),
        rows_(scores.size() / boxes_),
        row_words_(ceil_div(boxes_, 64)),
        words_(rows_ * row_words_, sizeof(uint64_t)) {
    if (classes_ > 1 && boxes_ > 1 && std::abs(scores.strides()[1]) < std::abs(scores.strides()[2])) {
      mark_box_by_box(scores.permute({0, 2, 1}));
    } else {
      mark_row_by_row(scores);
    }
  }

  int64_t rows() const { return rows_; }
  int64_t count(int64_t row) const { return kernels::count_set_bits(words(row), row_words_); }

  template <typename Visit>
  void for_each_box(int64_t row, const Visit& visit) const {
    for_each_marked(words(row), row_words_, visit);
  }

 private:
  using LineVisitor = FunctionRef<void(int64_t line, const std::byte* elements, int64_t begin, int64_t end)>;

  uint64_t* words(int64_t row) const { return words_.data<uint64_t>() + row * row_words_; }

  /// Reads the scores as lines that have `per_box` for each box. No two threads share a word of 64 boxes.
  void read_lines(const NDArray& scores, int64_t per_box, LineVisitor visit) const {
    const RangeReader reader(scores, type_);
    const auto read = [&](int64_t begin, int64_t end, int /*worker*/) {
      for (int64_t line = begin / row_words_; line * row_words_ < end; ++line) {
        const int64_t start = line * boxes_ * per_box;
        const int64_t first_box = 64 * std::max<int64_t>(begin - line * row_words_, 0);
        const int64_t last_box = std::min(64 * std::min(end - line * row_words_, row_words_), boxes_);
        reader.read(scores.bytes(), start + first_box * per_box, start + last_box * per_box,
                    [&](const std::byte* elements, int64_t first, int64_t last) {
                      visit(line, elements, first - start, last - start);
                    });
      }
    };
    parallel_for(split_work(rows_ / per_box * row_words_, reader.traffic()), read);
  }

  void mark_row_by_row(const NDArray& scores) const {
    read_lines(scores, 1, [&](int64_t row, const std::byte* elements, int64_t begin, int64_t end) {
      kernel_.mark_above(words(row) + begin / 64, elements, end - begin, threshold_);
    });
  }

  /// The scores are [b, n, c]. Only the set bits are transposed.
  void mark_box_by_box(const NDArray& scores) const {
    std::fill_n(words(0), rows_ * row_words_, 0);
    read_lines(scores, classes_, [&](int64_t batch, const std::byte* elements, int64_t begin, int64_t end) {
      const int64_t classes = classes_;
      const int64_t row_words = row_words_;
      const double per_class = 1 / static_cast<double>(classes);
      uint64_t* rows = words(batch * classes);
      for (int64_t first = begin; first < end; first += 64 * kListedWords) {
        const int64_t count = std::min(64 * kListedWords, end - first);
        uint64_t marks[kListedWords];
        kernel_.mark_above(marks, elements + (first - begin) * size_of(type_), count, threshold_);
        const int64_t first_box = first / classes;
        const int64_t first_class = first % classes;
        for_each_marked(marks, ceil_div(count, 64), [&](int64_t position) {
          // The quotient is at most 4,096, so this division without a divider is exact.
          const int64_t place = first_class + position;
          const auto passed = static_cast<int64_t>((static_cast<double>(place) + 0.5) * per_class);
          const int64_t box = first_box + passed;
          rows[(place - passed * classes) * row_words + (box >> 6)] |= uint64_t{1} << (box & 63);
        });
      }
    });
  }

  DataType type_;
  double threshold_;
  kernels::BoxKernels kernel_;
  int64_t classes_;
  int64_t boxes_;
  int64_t rows_;
  int64_t row_words_;
  HostBuffer words_;
};

/// Where operand[batch] lies, for an operand of rank 3. An axis of length 1 may have any stride.
Plane batch_plane(const NDArray& array, int64_t batch) {
  const auto step = [&](int axis) {
    return array.shape()[axis] > 1 ? array.strides()[axis] * array.item_size() : 0;
  };
  return {array.bytes() + batch * step(0), step(1), step(2)};
}

/// Suppresses the boxes of one batch and class at a time, in lists that belong to one worker.
class RowSuppressor {
 public:
  static int64_t scratch_bytes(int64_t candidates, int64_t max_output) {
    return kLists * list_length(candidates) * int64_t{sizeof(int64_t)} +
           kernels::KeptBoxes::bounds_bytes(std::min(candidates, max_output));
  }

  RowSuppressor(const NDArray& boxes, const NDArray& scores, const Suppression& settings, std::byte* scratch,
                int64_t candidates)
      : boxes_(boxes),
        scores_(scores),
        settings_(settings),
        kernel_(kernels::box_kernels(boxes.dtype())),
        lists_(kernels::as<int64_t>(scratch)),
        list_length_(list_length(candidates)) {}

  /// Writes the kept boxes, and returns how many there are.
  int64_t run(const CandidateBits& bits, int64_t row, int64_t* kept_boxes) const {
    const int64_t batch = row / scores_.shape()[1];
    kernels::Candidates left = list_candidates(bits, row, batch);
    kernels::KeptBoxes kept{reinterpret_cast<std::byte*>(list(kLists)), kept_boxes, 0};
    // Most candidates are never reached if max_output is small, so the best are ranked first.
    int64_t wanted = 2 * std::clamp<int64_t>(settings_.max_output, 16, INT32_MAX);
    for (; left.count > 0 && kept.count < settings_.max_output; wanted *= 4) {
      const kernels::Candidates ranked = take_best(left, wanted);
      kernel_.suppress(kept, batch_plane(boxes_, batch), {ranked.indices, static_cast<size_t>(ranked.count)},
                       settings_);
    }
    return kept.count;
  }

 private:
  static constexpr int64_t kLists = 6;

  static int64_t list_length(int64_t candidates) {
    return round_up(candidates + kernels::kKeyPaddingBytes / 8, kCacheLineBytes / 8);
  }

  int64_t* list(int64_t number) const { return lists_ + number * list_length_; }

  kernels::Candidates list_candidates(const CandidateBits& bits, int64_t row, int64_t batch) const {
    kernels::Candidates found{list(0), list(1), 0};
    bits.for_each_box(row, [&](int64_t box) { found.indices[found.count++] = box; });
    const Plane plane = batch_plane(scores_, batch);
    const int64_t label = row - batch * scores_.shape()[1];
    kernels::pick_by_width(scores_.item_size(), [&, count = found.count]<typename Bits>(Bits) {
      // No candidate is NaN, so a key is the magnitude with its sign.
      constexpr Bits kMagnitude = std::numeric_limits<Bits>::max() >> 1;
      for (int64_t n = 0; n < count; ++n) {
        const Bits score = *kernels::as<Bits>(plane.at(label, found.indices[n]));
        const int64_t sign = -static_cast<int64_t>(score > kMagnitude);
        found.keys[n] = (static_cast<int64_t>(score & kMagnitude) ^ sign) - sign;
      }
    });
    return found;
  }

  /// Removes at least the `wanted` best, or all, and gives them in order.
  kernels::Candidates take_best(kernels::Candidates& left, int64_t wanted) const {
    kernels::Candidates best = left;
    left.count = 0;
    if (best.count > 4 * wanted) {
      const kernels::Candidates all = best;
      const int64_t floor = kernels::key_search(8).threshold(reinterpret_cast<const std::byte*>(all.keys),
                                                             all.count, wanted, wanted, INT64_MIN);
      best = {list(2), list(3), 0};
      for (int64_t n = 0; n < all.count; ++n) {
        const int64_t key = all.keys[n];
        best.keys[best.count] = left.keys[left.count] = key;
        best.indices[best.count] = left.indices[left.count] = all.indices[n];
        best.count += key >= floor ? 1 : 0;
        left.count = n + 1 - best.count;
      }
    }
    const kernels::Candidates spare{list(4), list(5), best.count};
    if (best.count > kernels::kMaxCounted) {
      sort_candidates(best, spare);
      return best;
    }
    kernels::sort_by_counting(best, spare);
    return spare;
  }

  const NDArray& boxes_;
  const NDArray& scores_;
  const Suppression& settings_;
  kernels::BoxKernels kernel_;
  int64_t* lists_;
  int64_t list_length_;
};

/// A row that has candidates.
struct SuppressedRow {
  int64_t row;
  int64_t start;  ///< Of its room in the list of all kept boxes.
  int64_t kept;
};

NDArray widened_boxes(const NDArray& boxes) {
  if (boxes.dtype() == suppression_type(boxes.dtype())) return boxes;
  NDArray wide = NDArray::empty(DataType::kFloat32, boxes.shape());
  copy(boxes, wide);
  return wide;
}

}  // namespace

NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores, const Suppression& settings) {
  if (scores.size() == 0 || settings.max_output == 0) return NDArray::empty(DataType::kInt64, {0, 3});
  const CandidateBits bits(scores, settings.score_threshold);

  const HostBuffer row_memory(bits.rows(), sizeof(SuppressedRow));
  auto* rows = row_memory.data<SuppressedRow>();
  int64_t row_count = 0;
  int64_t room = 0;
  int64_t longest = 0;
  int64_t candidates = 0;
  for (int64_t row = 0; row < bits.rows(); ++row) {
    const int64_t count = bits.count(row);
    if (count != 0) rows[row_count++] = {.row = row, .start = room, .kept = 0};
    room += std::min(count, settings.max_output);
    longest = std::max(longest, count);
    candidates += count;
  }
  if (row_count == 0) return NDArray::empty(DataType::kInt64, {0, 3});

  const NDArray wide = widened_boxes(boxes);
  const HostBuffer kept_memory(room, sizeof(int64_t));
  auto* kept = kept_memory.data<int64_t>();
  const WorkSplit split =
      split_work(row_count, saturating_product(candidates, 256 + 2 * std::min(longest, settings.max_output)));
  WorkerScratch scratch(split.workers, RowSuppressor::scratch_bytes(longest, settings.max_output));
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    const RowSuppressor suppressor(wide, scores, settings, scratch.block(worker), longest);
    for (SuppressedRow& each : std::span(rows + begin, rows + end))
      each.kept = suppressor.run(bits, each.row, kept + each.start);
  });

  int64_t total = 0;
  for (const SuppressedRow& each : std::span(rows, rows + row_count)) total += each.kept;
  NDArray selected = NDArray::empty(DataType::kInt64, {total, 3});
  auto* out = selected.data<int64_t>();
  for (const SuppressedRow& each : std::span(rows, rows + row_count)) {
    const int64_t batch = each.row / scores.shape()[1];
    const int64_t label = each.row % scores.shape()[1];
    for (const int64_t box : std::span(kept + each.start, kept + each.start + each.kept)) {
      *out++ = batch;
      *out++ = label;
      *out++ = box;
    }
  }
  return selected;
}

}  // namespace tadpole::cpu
