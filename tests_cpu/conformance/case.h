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

  /// Empty for an input that goes by position. To skip an optional input, leave it out of Case::inputs and
  /// give each later one its declared name, for tp_call.input_names. The inputs keep their declared order, so
  /// the named ones come last. A list of inputs needs no names: it is all the remaining inputs.
  std::string name = {};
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

  /// The indices in `inputs` of those whose values decide an output's shape.
  std::vector<size_t> shape_inputs = {};

  /// Also runs with output 0 being exactly input 0.
  bool in_place = false;

  /// The results hold only if floats are added or multiplied in index order, which a GPU need not do.
  bool needs_index_order = false;

  /// A finite float of a result may be off by relative_error * |expected| + absolute_error. If both are 0, it
  /// must have the expected bits.
  double relative_error = 0;
  double absolute_error = 0;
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
  std::string family = {};  ///< all_suites() takes it from the Registration.
};

/// One at namespace scope, in a file cases/*_cases.cpp, gives that file's suites to every test.
///
/// The GPU's tests run a family's suites together. Any name will do, but two have a meaning: an op of "index"
/// may wait for the GPU to check its indices, and one of "matmul" needs cuBLAS. The names of that family's
/// suites begin with "matmul" too.
struct Registration {
  Registration(const char* family, std::vector<Suite> (*suites)());
};

/// Every registered suite, in the order of their names. Call it only once main() has begun.
std::vector<Suite> all_suites();

}  // namespace conformance
