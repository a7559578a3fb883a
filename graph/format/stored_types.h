// Element types as graph files number them.
#pragma once

#include <array>

#include "generated/graph_generated.h"
#include "tadpole/dtype.h"

namespace tadpole::graph {

struct StoredType {
  DataType dtype;
  schema::ElementType stored;
};

inline constexpr auto kStoredTypes = [] {
  using enum DataType;
  using enum schema::ElementType;
  return std::to_array<StoredType>({{kBool, Bool},
                                    {kInt8, Int8},
                                    {kInt16, Int16},
                                    {kInt32, Int32},
                                    {kInt64, Int64},
                                    {kUInt8, UInt8},
                                    {kUInt16, UInt16},
                                    {kUInt32, UInt32},
                                    {kUInt64, UInt64},
                                    {kFloat16, Float16},
                                    {kBFloat16, BFloat16},
                                    {kFloat32, Float32},
                                    {kFloat64, Float64}});
}();
static_assert(kStoredTypes.size() == kDataTypeCount);

}  // namespace tadpole::graph
