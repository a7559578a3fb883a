// One call of an op and what must come of it; and suites, which make such cases from a seed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/layout.h"
#include "conformance/random.h"
#include "conformance/tensor.h"

namespace conformance {

struct Input {
  Tensor values;
  Layout layout;
};

struct ExpectedError {
  int32_t code;
  std::vector<std::string> fragments;  ///< Of the message, which also begins with the op's name.
  bool lies_in_values = false;         ///< Inference need not find it.
};

struct Case {
  std::string op;
  std::vector<Input> inputs;
  std::vector<int64_t> iargs = {};
  std::vector<double> targs = {};
  std::vector<uint8_t> bargs = {};
  std::vector<Type> dargs = {};

  /// The results. With an error, only the types and shapes of the buffers that the call must leave alone.
  std::vector<Tensor> outputs = {};
  std::optional<ExpectedError> error = {};

  /// The inputs whose values decide an output's shape.
  std::vector<size_t> shape_inputs = {};

  /// Also runs with output 0 being exactly input 0.
  bool in_place = false;

  /// The results hold only if floats are added or multiplied in index order, which a GPU need not do.
  bool needs_index_order = false;
};

std::string to_string(const Case& test);

enum class Scale : uint8_t {
  kSmall,      ///< Too small for threads to matter.
  kThreaded,   ///< Megabytes, so that the work is split.
  kStreaming,  ///< Larger than the caches.
};

struct Suite {
  std::string name;
  int64_t case_count;
  Scale scale;
  std::function<Case(Random& random, int64_t index)> make;
};

/// Every op's suites. A new op family adds its function here.
std::vector<Suite> all_suites();
std::vector<Suite> matmul_suites();
std::vector<Suite> mask_suites();
std::vector<Suite> mask_error_suites();
std::vector<Suite> rank_suites();
std::vector<Suite> rank_error_suites();
std::vector<Suite> index_suites();
std::vector<Suite> window_suites();
std::vector<Suite> move_error_suites();
std::vector<Suite> elementwise_suites();
std::vector<Suite> signature_error_suites();

}  // namespace conformance
