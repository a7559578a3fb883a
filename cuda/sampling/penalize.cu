// A stable sort of the history by id brings each row's repeats together, and the first of them does the work.
#include "array/overlap.h"
#include "cuda/loop/words.cuh"
#include "cuda/runtime/primitives.h"
#include "cuda/sampling/value_check.cuh"
#include "helpers/common/sampling.h"

namespace tadpole::cuda {
namespace {

/// Padding, and any id that the check will refuse, becomes the token past the last.
struct ListTokens {
  static constexpr int kThreads = 256;

  __device__ void operator()() const {
    for_each_item(history.size, [&](int64_t at) {
      const int64_t id = history.integer(at);
      tokens.set(at, id >= 0 && id < vocabulary ? id : vocabulary);
      rows.set(at, row_length(at).quotient);
    });
  }

  Numbers history;
  Divider row_length;
  int64_t vocabulary;
  Words tokens;
  Words rows;
};

/// Unlike copy, it can be called off on the device.
struct CopyLogits {
  static constexpr int kThreads = 256;

  __device__ void operator()() const {
    if (is_refused(seen_bad)) return;
    on_width(width,
             [&]<typename T>(T) { for_each_item(size, [&](int64_t at) { to.at<T>(at) = from.at<T>(at); }); });
  }

  Operand from;
  Operand to;
  int64_t width;
  int64_t size;
  const int32_t* seen_bad;
};

struct PenalizeTokens {
  static constexpr int kThreads = 256;

  __device__ void operator()() const {
    if (is_refused(seen_bad)) return;
    for_each_item(size, [&](int64_t first) {
      const int64_t token = tokens[first];
      const int64_t row = rows[first];
      const auto is_repeat = [&](int64_t at) { return tokens[at] == token && rows[at] == row; };
      if (token == vocabulary || (first > 0 && is_repeat(first - 1))) return;
      int64_t last = first;
      for (int64_t end = std::min(size, first + row_length); end - last > 1;) {
        const int64_t middle = last + (end - last) / 2;
        if (is_repeat(middle)) {
          last = middle;
        } else {
          end = middle;
        }
      }
      const double divisor = repetition.real(row, 1);
      const double each_time = frequency.real(row);
      const double once = presence.real(row);
      const Rows::Row logits = out[row];
      on_float_type(type, [&]<typename T>(T) {
        logits.at<T>(token) =
            penalized_logit(logits.at<T>(token), last - first + 1, divisor, each_time, once);
      });
    });
  }

  Words tokens;  ///< They ascend, and so do the rows of each.
  Words rows;
  int64_t size;
  int64_t row_length;  ///< Of the history.
  int64_t vocabulary;
  Numbers repetition;
  Numbers frequency;
  Numbers presence;
  Rows out;
  DataType type;
  const int32_t* seen_bad;
};

KeyedValues sort_by_token(const Numbers& history, int64_t row_length, int64_t vocabulary, Device device) {
  const DataType type =
      std::max(vocabulary, history.size) <= INT32_MAX ? DataType::kUInt32 : DataType::kUInt64;
  KeyedValues pairs = new_pairs(type, history.size, device);
  if (history.size == 0) return pairs;
  launch(ListTokens{history, Divider(row_length), vocabulary, Words(pairs.keys), Words(pairs.values)},
         history.size);
  return sort_by_key(pairs, static_cast<int>(std::bit_width(static_cast<uint64_t>(vocabulary))));
}

}  // namespace

void penalize(const NDArray& logits, const NDArray& history, const Penalties& penalties, const NDArray& out) {
  const int64_t vocabulary = logits.shape().back();
  const int64_t row_length = history.shape().back();
  const FlatInput ids(&history);
  const FlatInput repetition(penalties.repetition);
  const FlatInput frequency(penalties.frequency);
  const FlatInput presence(penalties.presence);
  const KeyedValues sorted = sort_by_token(ids.numbers(), row_length, vocabulary, out.device());
  SamplingValues values(logits.shape());
  values.add(Setting::kRepetition, repetition.numbers())
      .add(Setting::kFrequency, frequency.numbers())
      .add(Setting::kPresence, presence.numbers())
      .add_history(ids.numbers());
  values.guard(history.shape(), [&](const int32_t* seen_bad) {
    if (out.size() == 0) return;
    if (!same_elements(logits, out))
      launch(CopyLogits{Operand(logits), Operand(out), out.item_size(), out.size(), seen_bad}, out.size());
    launch(PenalizeTokens{.tokens = Words(sorted.keys),
                          .rows = Words(sorted.values),
                          .size = history.size(),
                          .row_length = row_length,
                          .vocabulary = vocabulary,
                          .repetition = repetition.numbers(),
                          .frequency = frequency.numbers(),
                          .presence = presence.numbers(),
                          .out = Rows(out),
                          .type = out.dtype(),
                          .seen_bad = seen_bad},
           history.size());
  });
}

}  // namespace tadpole::cuda
