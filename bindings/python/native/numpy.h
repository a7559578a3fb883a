// NumPy's C API, which is several times quicker than the buffer protocol or DLPack for a small array.
#pragma once

#include <optional>
#include <string_view>

#include "bindings/python/native/dtypes.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tadpole_numpy_api
#ifndef TADPOLE_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace tadpole::python {

/// Nothing for a type that Tadpole lacks. The byte order is not looked at.
inline std::optional<DLDataType> dtype_of(const PyArray_Descr* descriptor) {
  const int number = descriptor->type_num;
  const auto bits = static_cast<uint8_t>(8 * PyDataType_ELSIZE(descriptor));
  if (number >= NPY_USERDEF && std::string_view(descriptor->typeobj->tp_name) == "ml_dtypes.bfloat16")
    return DLDataType{kDLBfloat, 16, 1};
  if (PyTypeNum_ISBOOL(number)) return kBoolType;
  if (PyTypeNum_ISSIGNED(number)) return DLDataType{kDLInt, bits, 1};
  if (PyTypeNum_ISUNSIGNED(number)) return DLDataType{kDLUInt, bits, 1};
  if (PyTypeNum_ISFLOAT(number) && number != NPY_LONGDOUBLE) return DLDataType{kDLFloat, bits, 1};
  return std::nullopt;
}

/// A writable NumPy array. It views the tensor and keeps `owner`; with null data, it has memory of its own.
nb::object new_numpy_array(const DLTensor& tensor, nb::object owner);

}  // namespace tadpole::python
