// Shape functions take numbers, so each runs twice, with other trial lengths for the symbols. A length that
// stays the same is fixed, one that follows a symbol is that symbol, and an error that stays the same is the
// graph's.
#include <array>
#include <exception>

#include "graph/plan/plan.h"
#include "runtime/parallel.h"

namespace tadpole::graph {
namespace {

constexpr size_t kTrials = 2;

// The trial lengths are long enough for most k and slices, and divisible in many ways for reshape.
constexpr int64_t kFirstLength = 10080;
constexpr int64_t kLengthStep = 24;

int64_t trial_length(size_t symbol, size_t trial) {
  // The two trials' lengths are not in proportion, or a multiple of one symbol could pass for another.
  return kFirstLength + kLengthStep * static_cast<int64_t>(symbol) +
         static_cast<int64_t>(trial) * kFirstLength / 2 * static_cast<int64_t>(symbol % 3 + 1);
}

struct Trials {
  DataType dtype;
  bool is_certain;  ///< A length that stayed the same in the trials would do so at any lengths.
  bool is_fixed;    ///< The shape is certain, and the same in both trials.
  uint32_t rank;
  size_t first_length;  ///< The two shapes lie one after the other from here on in `lengths_`.
};

class Inference {
 public:
  Inference(const Model& model, Plan& plan) : plan_(plan), trials_(plan.values.size()) {
    for (size_t id = 0; id < model.inputs.size(); ++id) add_input(model.inputs[id], id);
    for (size_t id = 0; id < plan.values.size(); ++id) {
      const NDArray* constant = plan.values[id].constant;
      if (constant != nullptr) record(id, constant->dtype(), constant->shape(), constant->shape(), true);
    }
  }

  void run() {
    for (const Step& step : plan_.steps) naming_step(step, [&] { infer(step); });
    for (size_t id = 0; id < trials_.size(); ++id) {
      if (const std::optional<Trials>& found = trials_[id]) plan_.values[id].type = type_of(*found);
    }
  }

 private:
  void record(size_t id, DataType dtype, const Shape& first, const Shape& second, bool is_certain) {
    trials_[id] = {dtype, is_certain, is_certain && first == second, static_cast<uint32_t>(first.rank()),
                   lengths_.size()};
    lengths_.insert(lengths_.end(), first.begin(), first.end());
    lengths_.insert(lengths_.end(), second.begin(), second.end());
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
    record(id, input.dtype, shapes[0], shapes[1], true);
  }

  void infer(const Step& step) {
    bool is_certain = true;
    bool is_fixed = true;
    for (const size_t input : step.inputs) {
      if (input == plan_.skipped) continue;
      const std::optional<Trials>& known = trials_[input];
      if (!known) return;
      is_certain = is_certain && known->is_certain;
      is_fixed = is_fixed && known->is_fixed;
    }
    std::array<OutputShapes, kTrials> outputs;
    std::array<std::optional<Error>, kTrials> errors;
    std::exception_ptr last_error;  // unlike a copy, it keeps the error's class
    // What is counted in an input is a symbol of that input. Even a constant is not counted: doing so for
    // each node that uses it would not take linear time.
    const size_t counted = step.op->traits.mask_input.value_or(step.inputs.size() - 1);
    const size_t count_symbol =
        plan_.symbols.size() + (counted < step.inputs.size() ? step.inputs[counted] : 0);
    detail::AssumedCount count{};
    for (size_t trial = 0; trial < kTrials; ++trial) {
      count.value = trial_length(count_symbol, trial);
      try {
        const bool is_as_before = trial > 0 && is_fixed && !errors[0] && !count.was_used;
        outputs[trial] = is_as_before ? outputs[0] : try_step(step, trial, count);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kNeedsValues) return;
        errors[trial].emplace(error);
        last_error = std::current_exception();
      }
    }
    if (errors[0] && errors[1] && is_certain && std::string_view(errors[0]->what()) == errors[1]->what()) {
      std::rethrow_exception(last_error);
    }
    if (errors[0] || errors[1]) return;

    // A program's own op has no traits, so it may clamp a length without saying so.
    is_certain = is_certain && (is_fixed || (step.op->signature.built_in && !step.op->traits.clamps_lengths));
    for (size_t n = 0; n < step.outputs.size(); ++n) {
      const Shape& first = outputs[0][n].shape;
      const Shape& second = outputs[1][n].shape;
      if (first.rank() != second.rank() || outputs[0][n].dtype != outputs[1][n].dtype) continue;
      record(step.outputs[n], outputs[0][n].dtype, first, second, is_certain);
    }
  }

  OutputShapes try_step(const Step& step, size_t trial, detail::AssumedCount& count) {
    placeholders_.clear();
    placeholders_.reserve(step.inputs.size());
    inputs_.clear();
    for (const size_t input : step.inputs) {
      const NDArray* array = plan_.values[input].constant;
      if (const std::optional<Trials>& known = trials_[input]; known && array == nullptr)
        array =
            &placeholders_.emplace_back(NDArray::placeholder(known->dtype, Shape(lengths_of(*known, trial))));
      inputs_.push_back(array);
    }
    detail::Call call = step.arguments.call(inputs_);
    call.assumed_count = &count;
    const detail::Execution execution(*step.op, call);
    OutputShapes shapes;
    for (const NDArray& output : execution.placeholders()) shapes.push_back({output.dtype(), output.shape()});
    return shapes;
  }

  InferredType type_of(const Trials& found) const {
    InferredType type{found.dtype, {}, size_of(found.dtype), found.is_certain};
    type.shape.reserve(found.rank);
    for (size_t axis = 0; axis < found.rank; ++axis) {
      const int64_t first = lengths_of(found, 0)[axis];
      const int64_t second = lengths_of(found, 1)[axis];
      type.typical_bytes = saturating_product(type.typical_bytes, first);
      type.shape.push_back(first == second ? InferredType::Length(first) : symbol_of(first, second));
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

  // try_step keeps these between calls only to reuse their memory.
  std::vector<NDArray> placeholders_;
  std::vector<const NDArray*> inputs_;
};

}  // namespace

void infer_types(const Model& model, Plan& plan) {
  Inference(model, plan).run();
}

}  // namespace tadpole::graph
