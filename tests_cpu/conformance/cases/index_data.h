// Indices and operands for gathers and scatters.
#pragma once

#include <cstdint>

#include "conformance/oracles/arithmetic_oracle.h"
#include "conformance/random.h"
#include "conformance/tensor.h"

namespace conformance {

enum class Spread : uint8_t {
  kUniform,
  kAllSame,
  kMostlySame,
  kFewHot,
  kAscending,
  kConsecutive,
  kShuffled,  ///< No index comes twice before all have come.
  kEnds,      ///< The first and the last, where a wide load or store would leave the buffer.
};

inline constexpr int64_t kSpreadCount = 8;

/// Index i is within bounds[i % bounds.size()], unless that is 0. A signed type may count from the end.
Tensor random_indices(Random& random, Type type, const Dims& shape, const Dims& bounds, Spread spread);

/// Puts up to three indices out of range, where their type allows it.
void spoil_indices(Random& random, Tensor& indices, const Dims& bounds);

/// Makes none, a few, half or all of the indices -1, or else the largest value of an unsigned type.
void pad_indices(Random& random, Tensor& indices);

/// Floats whose sums or products are the same in any order, if each of `powers_of_two` factors is used once.
Tensor order_free_values(Random& random, Type type, const Dims& shape, oracle::Operation operation,
                         int64_t powers_of_two);

/// Floats near 1, so that a long sum or product stays finite and rounds at each step.
Tensor rounding_values(Random& random, Type type, const Dims& shape);

}  // namespace conformance
