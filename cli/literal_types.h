// From a literal's text to typed elements.
#pragma once

#include "literal.h"
#include "tadpole/ndarray.h"

namespace tadpole::cli {

/// Whether the type has room for every number. A float type may round one, but not to zero or infinity.
bool fits(const Literal& literal, DataType dtype);

/// The usual type for numbers of this kind (bool, int64 or float64) or, failing that, the next best of the
/// accepted types that the literal fits.
DataType default_type(const Literal& literal, std::optional<NumberKind> kind, TypeSet accepted);

/// Fails unless the literal fits.
NDArray to_array(const Literal& literal, DataType dtype);

}  // namespace tadpole::cli
