// Element types as graph files number them.
#pragma once

#include <array>

#include "generated/graph_generated.h"
#include "tadpole/dtype.h"

namespace tadpole::graph {

/// In the order of DataType.
inline constexpr std::array<schema::ElementType, kDataTypeCount> kStoredTypes = [] {
  using enum schema::ElementType;
  return std::array{Bool,   Int8,   Int16,   Int32,    Int64,   UInt8,  UInt16,
                    UInt32, UInt64, Float16, BFloat16, Float32, Float64};
}();

}  // namespace tadpole::graph
