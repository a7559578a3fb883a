// Which elements the indices of a gather or a scatter name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/tensor.h"

namespace conformance::oracle {

/// As gather, gather_elements and gather_nd read their indices.
enum class Form : uint8_t { kSlices, kElements, kNd };

struct Addressing {
  Form form;
  Dims x_shape;
  Dims indices_shape;
  int64_t axis;  ///< Not negative. For kNd, the batch dimensions.
};

/// Of a gather's result and a scatter's updates.
Dims addressed_shape(const Addressing& addressing);

/// Index i is into an axis of length bounds[i % bounds.size()].
Dims index_bounds(const Addressing& addressing);

/// The words that name the first index out of range, if there is one.
std::optional<std::vector<std::string>> first_bad_index(const Addressing& addressing, const Tensor& indices);

/// The position in x of each addressed element.
Dims addressed_positions(const Addressing& addressing, const Tensor& indices);

/// The same where no index counts from the end: -1 for each element with an index outside 0 to n - 1.
Dims positions_or_none(const Addressing& addressing, const Tensor& indices);

/// Each x[targets[i]] becomes the mean of itself and all its updates.
Tensor average(const Tensor& x, const Dims& targets, const Tensor& updates);

Tensor take(const Tensor& x, const Dims& positions, const Dims& shape);

}  // namespace conformance::oracle
