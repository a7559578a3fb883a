// Shape functions take numbers, so each runs twice, with other trial lengths for the symbols. A length that
// stays the same is fixed, one that follows a symbol is that symbol, and an error that stays the same is the
// graph's.
//
// Small values that are computed from shapes are computed in each trial too, so that a shape function can
// read them. Two long trials cannot show that minimum(n, 100) is sometimes less than 100, so such a result is
// in doubt. A third trial repeats the first with each doubtful number moved, and a length that moves with it
// is left to the run.
#include <array>
#include <list>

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

/// What is known of a step's inputs together. A mask has the values_read_bit of some of them.
struct Operands {
  bool is_certain = true;
  bool is_fixed = true;
  bool has_doubt = false;
  bool any_is_followed = false;
  bool all_have_elements = true;
  uint32_t varying = 0;
  uint32_t doubtful = 0;
  uint32_t unprobed = 0;  ///< They vary, and are not int64.
};

/// What the trials of one step have given.
struct Outcome {
  std::array<detail::OutputArrays, kTrials> outputs;
  uint32_t values_read = 0;
  bool is_followed = false;
  bool probe_failed = false;
};

/// Whether the trials speak for the elements of a step's result at all lengths. They do if those are moved by
/// fixed rules, multiplied, or shifted by a constant. The terms of a sum might cancel only in the trials.
bool is_predictable(const Step& step, const Operands& operands, DataType result) {
  const auto is_named = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, step.op->name) != 0;
  };
  if (step.op->traits.reads_only_shape || operands.varying == 0) return true;
  if (operands.unprobed != 0 || result != DataType::kInt64) return false;
  if (step.op->traits.view != nullptr || is_named({"gather", "cast"})) return operands.varying == 1;
  if (is_named({"add", "subtract", "negative"})) return operands.doubtful == 0 && operands.varying != 3;
  return is_named({"concat"}) || (is_named({"multiply"}) && operands.doubtful == 0);
}

/// The value whose symbol stands for a length that the step counts. Ops that count one mask share it, while
/// a count of anything else, such as distinct values or some of the bits, equals no other.
size_t counted_value(const Step& step) {
  const size_t mask = step.op->traits.mask_input.value_or(step.op->name == "Where" ? 0 : kNone);
  return mask < step.inputs.size() && !takes_packed_mask(step) ? step.inputs[mask] : step.outputs[0];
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
    const std::optional<Operands> operands = operands_of(step);
    Outcome outcome;
    if (!operands || !run_trials(step, *operands, outcome)) return;

    // A program's own op has no traits, so it may clamp a length without saying so.
    const bool may_clamp = !step.op->signature.built_in || step.op->traits.clamps_lengths;
    const bool is_fixed = operands->is_fixed && (outcome.values_read & operands->varying) == 0;
    const bool is_certain = operands->is_certain && (is_fixed || !may_clamp) && !outcome.probe_failed &&
                            (outcome.values_read & operands->unprobed) == 0;
    for (size_t n = 0; n < step.outputs.size(); ++n) {
      const NDArray& first = outcome.outputs[0][n];
      const NDArray& second = outcome.outputs[1][n];
      const NDArray& probe = outcome.outputs[kProbe][n];
      const auto is_alike = [&](const NDArray& other) {
        return other.rank() == first.rank() && other.dtype() == first.dtype();
      };
      if (!is_alike(second) || !is_alike(probe)) continue;
      Trials& result = record(step.outputs[n], first.dtype(),
                              {&first.shape(), &second.shape(), &probe.shape()}, is_certain);
      if (kComputesLengths && outcome.is_followed && !result.has_doubt && first.shape() == second.shape())
        follow(result, {first, second, probe}, is_predictable(step, *operands, result.dtype));
    }
  }

  /// Gives nothing if the type of an input is unknown.
  std::optional<Operands> operands_of(const Step& step) const {
    Operands all;
    for (size_t n = 0; n < step.inputs.size(); ++n) {
      if (step.inputs[n] == plan_.skipped) continue;
      const std::optional<Trials>& known = trials_[step.inputs[n]];
      if (!known) return std::nullopt;
      const NDArray* constant = plan_.values[step.inputs[n]].constant;
      all.is_certain &= known->is_certain;
      all.is_fixed &= known->is_fixed;
      all.has_doubt |= known->has_doubt;
      if (!kComputesLengths) continue;
      all.any_is_followed |= known->elements != nullptr;
      all.all_have_elements &= known->elements != nullptr || (constant != nullptr && is_small(*constant));
      if (!known->elements_vary) continue;
      all.varying |= detail::values_read_bit(n);
      if (known->elements_have_doubt) all.doubtful |= detail::values_read_bit(n);
      if (known->dtype != DataType::kInt64) all.unprobed |= detail::values_read_bit(n);
    }
    return all;
  }

  /// Returns false if they tell nothing of the step's results, and throws the error that is the graph's.
  bool run_trials(const Step& step, const Operands& operands, Outcome& outcome) {
    const detail::OpTraits& traits = step.op->traits;
    outcome.is_followed =
        step.op->signature.built_in && followed_.size() < kMaxFollowed &&
        (traits.reads_only_shape || (operands.any_is_followed && operands.all_have_elements));
    // Even a constant is not counted: doing so for each node that uses it would not take linear time.
    const size_t count_symbol = plan_.symbols.size() + counted_value(step);
    detail::AssumedCount count{};
    std::optional<std::string> first_error;
    for (size_t trial = 0; trial < kTrials; ++trial) {
      count.value = trial_length(count_symbol, trial);
      const bool is_as_first = trial == kProbe ? !operands.has_doubt && operands.doubtful == 0
                                               : trial > 0 && operands.is_fixed && operands.varying == 0 &&
                                                     !first_error && !count.was_used;
      try {
        if (!is_as_first) try_step(step, trial, count, outcome);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kNeedsValues) return false;
        if (trial == 0) first_error = error.what();
        if (trial == 1) {
          // A message need not show the computed number that it objects to.
          const bool is_sure =
              operands.is_certain && !operands.has_doubt && (outcome.values_read & operands.varying) == 0;
          if (is_sure && first_error == error.what()) throw;
          return false;
        }
        outcome.probe_failed = trial == kProbe;
      }
      if (trial == 1 && first_error) return false;
      if (is_as_first || outcome.probe_failed) outcome.outputs[trial] = outcome.outputs[0];
    }
    return true;
  }

  /// Keeps a result's elements, and puts them in doubt unless `is_sure`.
  void follow(Trials& result, Arrays arrays, bool is_sure) {
    const auto differs = [&](size_t trial) {
      const std::byte* first = arrays[0].bytes();
      return !std::equal(first, first + arrays[0].size() * arrays[0].item_size(), arrays[trial].bytes());
    };
    if (!is_sure && result.dtype == DataType::kInt64) {
      // Each result moves by another amount than its neighbours, so that two moves seldom cancel.
      const auto move = static_cast<int64_t>(1 + doubts_++ % 5);
      arrays[kProbe] = arrays[0].copy();
      for (int64_t& element :
           std::span(arrays[kProbe].data<int64_t>(), static_cast<size_t>(arrays[0].size())))
        element += element > move ? -move : move;
    }
    result.elements_have_doubt = !is_sure || differs(kProbe);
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
    if (!kComputesLengths) return;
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
  std::list<Arrays> followed_;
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
