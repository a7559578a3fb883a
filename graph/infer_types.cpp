// Shape functions take numbers, so each runs twice, with other trial lengths for the symbols. A length that
// stays the same is fixed, one that follows a symbol is that symbol, and an error that stays the same is the
// graph's.
#include <array>

#include "array/parallel.h"
#include "array/shape_math.h"
#include "graph/plan.h"

namespace tadpole::graph {
namespace {

constexpr size_t kTrials = 2;

// Long enough for most k and slices, and divisible in many ways for reshape.
constexpr int64_t kFirstLength = 10080;
constexpr int64_t kLengthStep = 24;

int64_t trial_length(size_t symbol, size_t trial) {
  // Not in proportion, or a multiple of one symbol could pass for another.
  return kFirstLength + kLengthStep * static_cast<int64_t>(symbol) +
         static_cast<int64_t>(trial) * kFirstLength / 2 * static_cast<int64_t>(symbol % 3 + 1);
}

struct Trials {
  DataType dtype;
  std::array<std::vector<int64_t>, kTrials> shapes;
  bool is_certain = true;  ///< Whether a length that stayed the same would at any lengths.

  bool is_fixed() const { return is_certain && shapes[0] == shapes[1]; }
};

class Inference {
 public:
  Inference(const Model& model, Plan& plan) : plan_(plan), trials_(plan.values.size()) {
    for (size_t id = 0; id < model.inputs.size(); ++id) add_input(model.inputs[id], id);
    for (size_t id = 0; id < plan.values.size(); ++id) {
      const NDArray* constant = plan.values[id].constant;
      if (constant == nullptr) continue;
      const std::vector<int64_t> shape(constant->shape().begin(), constant->shape().end());
      trials_[id] = {constant->dtype(), {shape, shape}};
    }
  }

  void run() {
    for (const Step& step : plan_.steps) naming_step(step, [&] { infer(step); });
    for (size_t id = 0; id < trials_.size(); ++id) {
      if (const std::optional<Trials>& found = trials_[id]) plan_.values[id].type = type_of(*found);
    }
  }

 private:
  void add_input(const GraphInput& input, size_t id) {
    Trials& found = trials_[id].emplace(Trials{input.dtype, {}});
    for (size_t trial = 0; trial < kTrials; ++trial) {
      for (size_t axis = 0; axis < input.shape.size(); ++axis) {
        const size_t symbol = plan_.input_symbols[id][axis];
        found.shapes[trial].push_back(symbol == kNone ? std::get<int64_t>(input.shape[axis])
                                                      : trial_length(symbol, trial));
      }
    }
  }

  void infer(const Step& step) {
    bool is_certain = true;
    bool is_fixed = true;
    for (const size_t input : step.inputs) {
      const std::optional<Trials>& known = trials_[input];
      if (!known) return;
      is_certain = is_certain && known->is_certain;
      is_fixed = is_fixed && known->is_fixed();
    }
    std::array<OutputShapes, kTrials> outputs;
    std::array<std::optional<Error>, kTrials> errors;
    for (size_t trial = 0; trial < kTrials; ++trial) {
      try {
        outputs[trial] =
            trial > 0 && is_fixed && !errors[0] && !counts_hits(step) ? outputs[0] : try_step(step, trial);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kNeedsValues) return;
        errors[trial].emplace(error);
      }
    }
    if (errors[0] && errors[1] && is_certain && std::string_view(errors[0]->what()) == errors[1]->what()) {
      throw Error(*errors[0]);
    }
    if (errors[0] || errors[1]) return;

    // strided_slice clamps, and a program's own op may.
    is_certain =
        is_certain && (is_fixed || (step.op->signature.built_in && step.op->name != "strided_slice"));
    for (size_t n = 0; n < step.outputs.size(); ++n) {
      const Shape& first = outputs[0][n].shape;
      const Shape& second = outputs[1][n].shape;
      if (first.rank() != second.rank() || outputs[0][n].dtype != outputs[1][n].dtype) continue;
      trials_[step.outputs[n]] = {
          outputs[0][n].dtype, {{{first.begin(), first.end()}, {second.begin(), second.end()}}}, is_certain};
    }
  }

  static bool counts_hits(const Step& step) {
    return is_built_in(step, "boolean_mask") || (is_built_in(step, "Where") && step.inputs.size() == 1) ||
           (is_built_in(step, "nonzero") && (step.arguments.ints.empty() || step.arguments.ints[0] < 0));
  }

  OutputShapes try_step(const Step& step, size_t trial) const {
    detail::InlineVector<NDArray, kMaxInputs> arrays;
    InputList inputs;
    for (const size_t input : step.inputs) {
      // Counting a constant mask for each node that uses it would not take linear time.
      const NDArray* constant = counts_hits(step) ? nullptr : plan_.values[input].constant;
      const Trials& known = trials_[input].value();
      inputs.push_back(constant != nullptr ? constant : &arrays.push_result([&] {
        return NDArray::placeholder(known.dtype, Shape(known.shapes[trial]));
      }));
    }
    const detail::Call call = step.arguments.call(inputs);
    OutputShapes shapes;
    try {
      const detail::Execution execution(*step.op, call);
      for (const NDArray& output : execution.placeholders())
        shapes.push_back({output.dtype(), output.shape()});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNeedsValues || !counts_hits(step)) throw;
      shapes.push_back(shape_of_hits(step, inputs, trial));
    }
    return shapes;
  }

  /// The op has passed its checks, and lacks only the count, which is a symbol of the mask.
  OutputShape shape_of_hits(const Step& step, const InputList& inputs, size_t trial) const {
    const int64_t hits = trial_length(plan_.symbols.size() + step.inputs.back(), trial);
    const NDArray& x = *inputs[0];
    if (inputs.size() == 1) return {DataType::kInt64, {hits, x.rank()}};
    const int first =
        step.arguments.ints.empty() || x.rank() == 0 ? 0 : normalize_axis(step.arguments.ints[0], x.rank());
    return {x.dtype(), splice(x.shape(), first, first + inputs[1]->rank(), {hits})};
  }

  InferredType type_of(const Trials& found) const {
    InferredType type{found.dtype, {}, size_of(found.dtype)};
    for (size_t axis = 0; axis < found.shapes[0].size(); ++axis) {
      const int64_t length = found.shapes[0][axis];
      type.typical_bytes = saturating_product(type.typical_bytes, length);
      type.shape.push_back(length == found.shapes[1][axis] ? InferredType::Length(length)
                                                           : symbol_of(length, found.shapes[1][axis]));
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
};

}  // namespace

void infer_types(const Model& model, Plan& plan) {
  Inference(model, plan).run();
}

}  // namespace tadpole::graph
