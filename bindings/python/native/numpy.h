// NumPy's C API, which is several times quicker than the buffer protocol or DLPack for a small array.
#pragma once

#include <optional>

#include "bindings/python/native/errors.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tadpole_numpy_api
#ifndef TADPOLE_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace tadpole::python {

/// Nothing for a type that Tadpole lacks. The byte order is not looked at.
std::optional<DLDataType> dtype_of(const PyArray_Descr* descriptor);

/// A writable NumPy array. It views the tensor and keeps `owner`; with null data, it has memory of its own.
nb::object new_numpy_array(const DLTensor& tensor, nb::object owner);

}  // namespace tadpole::python
