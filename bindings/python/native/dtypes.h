// Element types as DLPack, NumPy and users name them.
#pragma once

#include "bindings/python/native/errors.h"

namespace tadpole::python {

inline constexpr DLDataType kBoolType = {TP_DL_BOOL, 8, 1};
inline constexpr DLDataType kInt64 = {kDLInt, 64, 1};
inline constexpr DLDataType kUInt64 = {kDLUInt, 64, 1};
inline constexpr DLDataType kFloat64 = {kDLFloat, 64, 1};

/// Of each kind, the widest comes first.
inline constexpr DLDataType kDataTypes[] = {
    kBoolType,        kInt64,         kUInt64,         {kDLInt, 32, 1}, {kDLUInt, 32, 1},  {kDLInt, 16, 1},
    {kDLUInt, 16, 1}, {kDLInt, 8, 1}, {kDLUInt, 8, 1}, kFloat64,        {kDLFloat, 32, 1}, {kDLBfloat, 16, 1},
    {kDLFloat, 16, 1}};

inline constexpr const char* kDataTypesInWords =
    "bool, an integer of 8 to 64 bits, float16, bfloat16, float32 or float64";

constexpr bool same_type(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

/// Such as "float32".
std::string dtype_name(DLDataType type);

/// From a name, or a type of Python's, NumPy's, PyTorch's or JAX's.
DLDataType dtype_from(nb::handle value, const Label& label);

}  // namespace tadpole::python
