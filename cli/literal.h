// Arrays written on the command line: VALUES[:[TYPE][SHAPE]], such as 0.5, [[1,0],[0,1]] or 0:float32[8,3].
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tadpole/dtype.h"
#include "tadpole/number.h"
#include "tadpole/shape.h"

namespace tadpole::cli {

struct Literal {
  /// In C order, as std::from_chars reads them. They stay text so that they are rounded once, to their final
  /// type.
  std::vector<std::string> numbers;
  std::optional<NumberKind> kind;  ///< The highest among the numbers. An empty list has none.
  Shape shape;
  std::optional<DataType> dtype;
  std::optional<Shape> broadcast_shape;
};

/// Whether the text is a list or a single value, before any suffix. It may still be malformed.
bool looks_like_literal(std::string_view text);

Literal parse_literal(std::string_view text);

}  // namespace tadpole::cli
