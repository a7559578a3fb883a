// Shape functions take numbers, so each runs twice, with other trial lengths for the symbols. A length that
// stays the same is fixed, one that follows a symbol is that symbol, and an error that stays the same is the
// graph's.
//
// Small values that are computed from shapes are computed in each trial too, so that a shape function can
// read them. Two long trials cannot show that minimum(n, 100) is sometimes less than 100, so such a result is
// in doubt. A third trial repeats the first with each doubtful number moved, and a length that moves with it
// is left to the run.
#include <array>
#include <exception>

#include "graph/plan/computed_lengths.h"
#include "graph/plan/plan.h"
#include "runtime/parallel.h"

namespace tadpole::graph {
namespace {

constexpr size_t kTrials = 3;
constexpr size_t kProbe = 2;

// This bounds the memory that following values takes. Past it, a shape that needs one is left to the run.
constexpr size_t kMaxFollowed = 4096;

// The trial lengths are long enough for most k and slices, and divisible in many ways for reshape.
constexpr int64_t kFirstLength = 10080;
constexpr int64_t kLengthStep = 24;

int64_t trial_length(size_t symbol, size_t trial) {
  // The two trials' lengths are not in proportion, or a multiple of one symbol could pass for another. Nor
  // are they equally far apart, or a difference could pass for a fixed length.
  const int64_t step = kLengthStep * static_cast<int64_t>(symbol);
  return kFirstLength + step +
         (trial == 1 ? step + kFirstLength / 2 * static_cast<int64_t>(symbol % 3 + 1) : 0);
}

/// A value's array in each trial.
using Arrays = std::array<NDArray, kTrials>;

struct Trials {
  DataType dtype;
  bool is_certain;  ///< A length that stayed the same in the trials would do so at any lengths.
  bool is_fixed;    ///< The shape is certain, and the same in all trials.
  bool has_doubt;   ///< The probe moved a length.
  uint32_t rank;
  size_t first_length;  ///< The trials' shapes lie one after the other from here on in `lengths_`.

  const Arrays* elements = nullptr;  ///< Only a value that is followed has them, in C order.
  bool elements_vary = false;        ///< They may differ from run to run.
  bool elements_have_doubt = false;  ///< If they are int64, the probe has moved them.
};

/// What the trials of one step have given.
struct Outcome {
  std::array<detail::OutputArrays, kTrials> outputs;
  uint32_t values_read = 0;
  bool is_followed = false;
};

bool is_named(const Step& step, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, step.op->name) != 0;
}

class Inference {
 public:
  Inference(const Model& model, Plan& plan) : plan_(plan), trials_(plan.values.size()) {
    for (size_t id = 0; id < model.inputs.size(); ++id) add_input(model.inputs[id], id);
    for (size_t id = 0; id < plan.values.size(); ++id) {
      const NDArray* constant = plan.values[id].constant;
      if (constant != nullptr)
        record(id, constant->dtype(), {&constant->shape(), &constant->shape(), &constant->shape()}, true);
    }
  }

  void run() {
    for (const Step& step : plan_.steps) naming_step(step, [&] { infer(step); });
    for (size_t id = 0; id < trials_.size(); ++id) {
      if (const std::optional<Trials>& found = trials_[id]) plan_.values[id].type = type_of(*found);
    }
  }

 private:
  Trials& record(size_t id, DataType dtype, const std::array<const Shape*, kTrials>& shapes,
                 bool is_certain) {
    const bool has_doubt = *shapes[0] != *shapes[kProbe];
    const bool is_fixed = is_certain && !has_doubt && *shapes[0] == *shapes[1];
    const size_t first_length = lengths_.size();
    for (const Shape* shape : shapes) lengths_.insert(lengths_.end(), shape->begin(), shape->end());
    return trials_[id].emplace(Trials{dtype, is_certain, is_fixed, has_doubt,
                                      static_cast<uint32_t>(shapes[0]->rank()), first_length});
  }

  std::span<const int64_t> lengths_of(const Trials& known, size_t trial) const {
    return std::span(lengths_).subspan(known.first_length + trial * known.rank, known.rank);
  }

  void add_input(const GraphInput& input, size_t id) {
    std::array<Shape, kTrials> shapes;
    for (size_t trial = 0; trial < kTrials; ++trial) {
      for (size_t axis = 0; axis < input.shape.size(); ++axis) {
        const size_t symbol = plan_.input_symbols[id][axis];
        shapes[trial].push_back(symbol == kNone ? std::get<int64_t>(input.shape[axis])
                                                : trial_length(symbol, trial));
      }
    }
    record(id, input.dtype, {&shapes[0], &shapes[1], &shapes[kProbe]}, true);
  }

  void infer(const Step& step) {
    const detail::OpTraits& traits = step.op->traits;
    bool is_certain = true;
    bool is_fixed = true;
    bool has_doubt = false;
    bool takes_followed = traits.reads_only_shape;
    bool has_elements = true;
    uint32_t varying = 0;
    uint32_t doubtful = 0;
    uint32_t unprobed = 0;
    for (size_t n = 0; n < step.inputs.size(); ++n) {
      if (step.inputs[n] == plan_.skipped) continue;
      const std::optional<Trials>& known = trials_[step.inputs[n]];
      if (!known) return;
      is_certain = is_certain && known->is_certain;
      is_fixed = is_fixed && known->is_fixed;
      has_doubt = has_doubt || known->has_doubt;
      const NDArray* constant = plan_.values[step.inputs[n]].constant;
      takes_followed = takes_followed || known->elements != nullptr;
      has_elements =
          has_elements && (known->elements != nullptr || (constant != nullptr && is_small(*constant)));
      if (known->elements_vary) varying |= detail::values_read_bit(n);
      if (known->elements_have_doubt) doubtful |= detail::values_read_bit(n);
      if (known->elements_vary && known->dtype != DataType::kInt64) unprobed |= detail::values_read_bit(n);
    }

    Outcome outcome;
    outcome.is_followed = takes_followed && (has_elements || traits.reads_only_shape) &&
                          step.op->signature.built_in && followed_.size() < kMaxFollowed;
    auto& outputs = outcome.outputs;
    std::array<std::optional<Error>, kTrials> errors;
    std::exception_ptr last_error;  // unlike a copy, it keeps the error's class
    // What is counted in an input is a symbol of that input. Even a constant is not counted: doing so for
    // each node that uses it would not take linear time.
    const size_t counted = traits.mask_input.value_or(step.inputs.size() - 1);
    const size_t count_symbol =
        plan_.symbols.size() + (counted < step.inputs.size() ? step.inputs[counted] : 0);
    detail::AssumedCount count{};
    for (size_t trial = 0; trial < kTrials; ++trial) {
      count.value = trial_length(count_symbol, trial);
      const bool is_as_first = trial == kProbe
                                   ? !has_doubt && doubtful == 0
                                   : trial > 0 && is_fixed && varying == 0 && !errors[0] && !count.was_used;
      try {
        is_as_first ? void(outputs[trial] = outputs[0]) : try_step(step, trial, count, outcome);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kNeedsValues) return;
        errors[trial].emplace(error);
        if (trial != kProbe) last_error = std::current_exception();
      }
    }
    // A message need not show the computed number that it objects to.
    const bool reads_varying = (outcome.values_read & varying) != 0;
    if (errors[0] && errors[1] && is_certain && !has_doubt && !reads_varying &&
        std::string_view(errors[0]->what()) == errors[1]->what()) {
      std::rethrow_exception(last_error);
    }
    if (errors[0] || errors[1]) return;

    // A program's own op has no traits, so it may clamp a length without saying so.
    const bool may_clamp = !step.op->signature.built_in || traits.clamps_lengths;
    is_certain = is_certain && !errors[kProbe] && (outcome.values_read & unprobed) == 0 &&
                 ((is_fixed && !reads_varying) || !may_clamp);
    if (errors[kProbe]) outputs[kProbe] = outputs[0];
    for (size_t n = 0; n < step.outputs.size(); ++n) {
      const NDArray& first = outputs[0][n];
      const auto is_alike = [&](const detail::OutputArrays& other) {
        return other[n].rank() == first.rank() && other[n].dtype() == first.dtype();
      };
      if (!std::ranges::all_of(outputs, is_alike)) continue;
      Trials& result =
          record(step.outputs[n], first.dtype(),
                 {&first.shape(), &outputs[1][n].shape(), &outputs[kProbe][n].shape()}, is_certain);
      if (!outcome.is_followed || result.has_doubt || first.shape() != outputs[1][n].shape()) continue;

      // The trials speak for elements that are moved by fixed rules, multiplied, or shifted by a constant. In
      // a sum of two lengths, terms might cancel only in the trials.
      const bool moves = is_named(step, {"concat"}) ||
                         ((traits.view != nullptr || is_named(step, {"gather", "cast"})) && varying <= 1);
      const bool is_polynomial =
          doubtful == 0 &&
          (is_named(step, {"multiply"}) || (is_named(step, {"add", "subtract", "negative"}) && varying != 3));
      const bool is_plain = traits.reads_only_shape ||
                            ((moves || is_polynomial) && unprobed == 0 && result.dtype == DataType::kInt64);
      follow(result, {first, outputs[1][n], outputs[kProbe][n]}, is_plain || varying == 0);
    }
  }

  /// Keeps a result's elements, and puts them in doubt unless the trials speak for all lengths.
  void follow(Trials& result, Arrays arrays, bool is_plain) {
    const auto differs = [&](size_t trial) {
      const std::byte* first = arrays[0].bytes();
      return !std::equal(first, first + arrays[0].size() * arrays[0].item_size(), arrays[trial].bytes());
    };
    if (!is_plain && result.dtype == DataType::kInt64) {
      // Each result moves by another amount than its neighbours, so that two moves seldom cancel.
      const auto move = static_cast<int64_t>(1 + doubts_++ % 5);
      arrays[kProbe] = arrays[0].copy();
      for (int64_t& element :
           std::span(arrays[kProbe].data<int64_t>(), static_cast<size_t>(arrays[0].size())))
        element += element > move ? -move : move;
    }
    result.elements_have_doubt = !is_plain || differs(kProbe);
    result.elements_vary = result.elements_have_doubt || differs(1);
    result.elements = &followed_.emplace_back(std::move(arrays));
  }

  void try_step(const Step& step, size_t trial, detail::AssumedCount& count, Outcome& outcome) {
    placeholders_.clear();
    placeholders_.reserve(step.inputs.size());
    inputs_.clear();
    for (const size_t input : step.inputs) {
      const NDArray* array = plan_.values[input].constant;
      if (const std::optional<Trials>& known = trials_[input]; known && array == nullptr) {
        array = known->elements != nullptr ? &(*known->elements)[trial]
                                           : &placeholders_.emplace_back(NDArray::placeholder(
                                                 known->dtype, Shape(lengths_of(*known, trial))));
      }
      inputs_.push_back(array);
    }
    detail::Call call = step.arguments.call(inputs_);
    call.assumed_count = &count;
    call.values_read = &outcome.values_read;
    detail::Execution execution(*step.op, call);
    detail::OutputArrays& outputs = outcome.outputs[trial] = execution.placeholders();
    outcome.is_followed = outcome.is_followed && !count.was_used && std::ranges::all_of(outputs, is_small);
    if (!outcome.is_followed) return;
    const uint32_t read_for_shape = outcome.values_read;
    try {
      outputs = run_into_new(Device{}, execution);
    } catch (const Error&) {
      outcome.is_followed = false;  // An index or a divisor may be wrong only at these lengths.
    }
    outcome.values_read = read_for_shape;
  }

  InferredType type_of(const Trials& found) const {
    InferredType type{found.dtype, {}, size_of(found.dtype), found.is_certain};
    type.shape.reserve(found.rank);
    for (size_t axis = 0; axis < found.rank; ++axis) {
      const int64_t first = lengths_of(found, 0)[axis];
      const int64_t second = lengths_of(found, 1)[axis];
      type.typical_bytes = saturating_product(type.typical_bytes, first);
      const bool has_doubt = first != lengths_of(found, kProbe)[axis];
      type.shape.push_back(has_doubt         ? std::string_view()
                           : first == second ? InferredType::Length(first)
                                             : symbol_of(first, second));
    }
    return type;
  }

  std::string_view symbol_of(int64_t first, int64_t second) const {
    const auto symbol = static_cast<size_t>((first - kFirstLength) / kLengthStep);
    const bool follows = symbol < plan_.symbols.size() && first == trial_length(symbol, 0) &&
                         second == trial_length(symbol, 1);
    return follows ? plan_.symbols[symbol] : "";
  }

  Plan& plan_;
  std::vector<std::optional<Trials>> trials_;
  std::vector<int64_t> lengths_;
  std::deque<Arrays> followed_;
  size_t doubts_ = 0;

  // try_step keeps these between calls only to reuse their memory.
  std::vector<NDArray> placeholders_;
  std::vector<const NDArray*> inputs_;
};

}  // namespace

void infer_types(const Model& model, Plan& plan) {
  Inference(model, plan).run();
}

}  // namespace tadpole::graph
