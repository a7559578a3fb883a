#include "random_graphs/draft.h"

#include <algorithm>

namespace random_graphs {
namespace {

using tadpole::Dimension;

constexpr int64_t kMaxElements = 20000;
constexpr int64_t kMaxLargeElements = 50000;
constexpr int kMaxAxes = 5;

std::string name_of(Draft::Value value) {
  return tadpole::detail::join_text("v", value);
}

}  // namespace

Draft::Draft(Random& random, const Options& options) : random_(random), options_(options) {
  const int64_t longest = random.one_in(8) ? 80 : 7;
  while (lengths_.size() < kSamples) {
    const int64_t shortest = lengths_.size() + 1 == kSamples && random.one_in(4) ? 0 : 2;
    std::pair fresh{random.between(shortest, shortest == 0 ? 1 : longest), random.between(2, longest)};
    if (options.is_large && !random.one_in(5)) {
      fresh.second = random.pick({4, 80, 600});
      fresh.first = random.between(9000, 12000) / fresh.second;
    }
    const bool repeats = !lengths_.empty() && (options.is_static || lengths_.size() < 3);
    lengths_.push_back(repeats ? lengths_[0] : fresh);
  }
  const Dimension n = options.is_static ? Dimension(lengths_[0].first) : Dimension("n");
  const Dimension m = options.is_static ? Dimension(lengths_[0].second) : Dimension("m");
  index_input_ = add_input(random.pick({DataType::kInt32, DataType::kInt64}), {m}, {{-2, 1}});
  count_input_ = add_input(DataType::kInt64, {}, {{1, 2}});
  const std::vector<std::vector<Dimension>> shapes = {{}, {m}, {n, 1}, {n, 3, m}, {n, m}, {n, m}};
  for (const std::vector<Dimension>& shape : shapes) add_input(random_type(random), shape);
  last_input_ = add_input(DataType::kInt64, {}, {{0, 0}});
}

Draft::Value Draft::add_input(DataType type, const std::vector<Dimension>& shape,
                              std::optional<std::pair<int64_t, int64_t>> range) {
  builder_.input(name_of(values_.size()), type, shape);
  Arrays& samples = values_.emplace_back().samples;
  for (const auto& [n, m] : lengths_) {
    Shape lengths;
    for (const Dimension& axis : shape) {
      const auto* symbol = std::get_if<std::string>(&axis);
      lengths.push_back(symbol == nullptr ? std::get<int64_t>(axis) : *symbol == "n" ? n : m);
    }
    const NDArray array = (range ? random_integers(random_, type, lengths, range->first, range->second)
                                 : random_values(random_, type, lengths))
                              .to(options_.device);
    samples.push_back(samples.size() < 2 ? array : in_random_layout(random_, array));
  }
  return values_.size() - 1;
}

Draft::Value Draft::any() const {
  const int64_t reach = random_.one_in(2) ? 3 : std::ssize(values_);
  const Value value = values_.size() - 1 - static_cast<Value>(random_.below(reach));
  return value == last_input_ ? value - 1 : value;
}

Draft::Value Draft::shaped_like(Value model) const {
  std::vector<Value> found;
  for (Value value = 0; value < values_.size(); ++value) {
    if (value != last_input_ && std::ranges::equal(values_[value].samples, values_[model].samples, {},
                                                   &NDArray::shape, &NDArray::shape)) {
      found.push_back(value);
    }
  }
  return random_.pick(found);
}

Draft::Value Draft::constant(const NDArray& array) {
  builder_.constant(name_of(values_.size()), array);
  values_.push_back({Arrays(kSamples, array), true});
  return values_.size() - 1;
}

Draft::Value Draft::add(const std::string& op, const std::vector<Value>& inputs,
                        const tadpole::Arguments& arguments) {
  if (!options_.multiplies && op.starts_with("matmul")) throw Refused();
  const tadpole::Op found = tadpole::find_op(op);
  const std::vector<tadpole::Parameter>& declared = found.parameters(tadpole::ParameterKind::kInput);
  // Constants are folded on the CPU, whose sums and NaNs may differ from a GPU's.
  const bool is_constant =
      std::ranges::all_of(inputs, [&](Value input) { return values_[input].is_constant; });
  std::vector<Entry> outputs(found.parameters(tadpole::ParameterKind::kOutput).size(), {{}, is_constant});
  for (size_t sample = 0; sample < kSamples; ++sample) {
    Arrays operands;
    for (const Value input : inputs) {
      const NDArray& array = values_[input].samples[sample];
      const bool read_on_cpu = declared[std::min(operands.size(), declared.size() - 1)].read_on_cpu;
      operands.push_back(is_constant || read_on_cpu ? array : array.to(options_.device));
    }
    Arrays results;
    try {
      for (const NDArray& result : found.infer(operands, arguments)) {
        if (result.size() > (options_.is_large ? kMaxLargeElements : kMaxElements) ||
            result.rank() > kMaxAxes)
          throw Refused();
      }
      results = found.run(operands, arguments);
    } catch (const tadpole::Error&) {
      throw Refused();
    }
    for (size_t n = 0; n < results.size(); ++n) outputs[n].samples.push_back(results[n]);
  }

  Node& node = nodes_.emplace_back(Node{op, {}, {}, arguments});
  for (const Value input : inputs) {
    node.inputs.push_back(name_of(input));
    values_[input].is_used = true;
  }
  for (const Entry& output : outputs) {
    node.outputs.push_back(name_of(values_.size()));
    values_.push_back(output);
  }
  return values_.size() - outputs.size();
}

/// From a late value if one will do, so that a bad index stops a run that is under way.
Draft::Value Draft::add_gather_by(Value index) {
  const auto has_first_row = [](const NDArray& array) { return array.rank() > 0 && array.size() > 0; };
  Value source = values_.size() - 1;
  while (!std::ranges::all_of(values_[source].samples, has_first_row)) --source;
  const bool was_used = values_[source].is_used;
  const Value picked = add("gather", {source, index});
  values_[source].is_used = was_used;
  return picked;
}

RandomGraph Draft::finish() {
  const Value guarded = add_gather_by(last_input_);
  random_.shuffle(nodes_);
  for (const Node& node : nodes_) builder_.node(node.op, node.inputs, node.outputs, node.arguments);

  std::vector<Value> outputs = {guarded};
  for (Value value = 0; value < guarded; ++value) {
    const bool is_leaf = value > last_input_ && !values_[value].is_used;
    if (is_leaf ? !random_.one_in(6) : random_.one_in(12)) outputs.push_back(value);
  }
  random_.shuffle(outputs);
  for (const Value output : outputs) builder_.output(name_of(output));

  std::vector<Sample> samples(kSamples);
  for (size_t n = 0; n < kSamples; ++n) {
    for (Value input = 0; input <= last_input_; ++input)
      samples[n].inputs.push_back(values_[input].samples[n]);
    for (const Value output : outputs) samples[n].expected.push_back(values_[output].samples[n]);
  }
  Arrays bad_inputs = samples[0].inputs;
  bad_inputs[last_input_] = NDArray::scalar(kMaxLargeElements).to(options_.device);
  return {builder_.build(), samples, bad_inputs};
}

}  // namespace random_graphs
