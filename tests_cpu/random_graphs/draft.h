#pragma once

#include <optional>

#include "random_graphs/random_graph.h"

namespace random_graphs {

/// A graph under construction. Each node runs on every sample as it is added, so only a valid one stays.
class Draft {
 public:
  using Value = size_t;

  /// What add() throws for a node that some sample refuses, or that is too large.
  struct Refused {};

  Draft(Random& random, const Options& options);

  Random& random() const { return random_; }
  bool is_static() const { return options_.is_static; }

  /// The value in the first sample.
  const NDArray& operator[](Value value) const { return values_[value].samples[0]; }

  /// Recent values are likelier.
  Value any() const;

  /// A value that has the shape of `model` in every sample; perhaps itself.
  Value shaped_like(Value model) const;

  /// An input of one axis, with values from -2 to 1.
  Value index_input() const { return index_input_; }

  /// A scalar input of 1 or 2.
  Value count_input() const { return count_input_; }

  Value constant(const NDArray& array);

  /// Returns the first output. Any others are numbered after it.
  Value add(const std::string& op, const std::vector<Value>& inputs,
            const tadpole::Arguments& arguments = {});

  RandomGraph finish();

 private:
  static constexpr size_t kSamples = 5;

  struct Entry {
    Arrays samples;
    bool is_constant = false;
    bool is_used = false;
  };

  struct Node {
    std::string op;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    tadpole::Arguments arguments;
  };

  /// With `range`, it holds whole numbers.
  Value add_input(DataType type, const std::vector<tadpole::Dimension>& shape,
                  std::optional<std::pair<int64_t, int64_t>> range = {});
  Value add_gather_by(Value index);

  Random& random_;
  Options options_;
  std::vector<std::pair<int64_t, int64_t>> lengths_;  ///< Of the symbols n and m, in each sample.
  tadpole::GraphBuilder builder_;
  std::vector<Entry> values_;
  std::vector<Node> nodes_;
  Value index_input_;
  Value count_input_;
  Value last_input_;  ///< An index that is 0 in every sample.
};

/// Adds a node, or a few that belong together. It may throw Draft::Refused.
void add_random_pattern(Draft& draft);

}  // namespace random_graphs
