#include "bindings/python/native/dtypes.h"

#include <bit>
#include <string_view>

#include "bindings/python/native/numpy.h"

namespace tadpole::python {
namespace {

PyArray_Descr* new_descriptor(DLDataType type) {
  constexpr int kSigned[] = {NPY_INT8, NPY_INT16, NPY_INT32, NPY_INT64};
  constexpr int kUnsigned[] = {NPY_UINT8, NPY_UINT16, NPY_UINT32, NPY_UINT64};
  constexpr int kFloats[] = {NPY_NOTYPE, NPY_FLOAT16, NPY_FLOAT32, NPY_FLOAT64};
  const int width = std::countr_zero(type.bits) - 3;
  switch (type.code) {
    case kDLInt:
      return PyArray_DescrFromType(kSigned[width]);
    case kDLUInt:
      return PyArray_DescrFromType(kUnsigned[width]);
    case kDLFloat:
      return PyArray_DescrFromType(kFloats[width]);
    case kDLBfloat:
      return reinterpret_cast<PyArray_Descr*>(framework("numpy_bfloat16")().release().ptr());
    default:
      return PyArray_DescrFromType(NPY_BOOL);
  }
}

std::optional<DLDataType> dtype_named(nb::handle name) {
  for (const DLDataType type : kDataTypes) {
    if (PyUnicode_CompareWithASCIIString(name.ptr(), dtype_name(type).c_str()) == 0) return type;
  }
  return std::nullopt;
}

std::optional<DLDataType> dtype_if_any(nb::handle value) {
  if (PyUnicode_Check(value.ptr())) return dtype_named(value);
  if (std::string_view(Py_TYPE(value.ptr())->tp_name) == "torch.dtype")
    return dtype_named(nb::str(value).attr("removeprefix")("torch."));
  PyArray_Descr* descriptor = nullptr;
  if (value.is_none() || PyArray_DescrConverter(value.ptr(), &descriptor) == NPY_FAIL) {
    PyErr_Clear();
    return std::nullopt;
  }
  const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descriptor));
  return dtype_of(descriptor);
}

}  // namespace

std::string dtype_name(DLDataType type) {
  if (type.code == TP_DL_BOOL) return "bool";
  const char* kind = type.code == kDLInt      ? "int"
                     : type.code == kDLUInt   ? "uint"
                     : type.code == kDLBfloat ? "bfloat"
                                              : "float";
  return kind + std::to_string(type.bits);
}

DLDataType dtype_from(nb::handle value, const Label& label) {
  if (const std::optional<DLDataType> type = dtype_if_any(value)) return *type;
  fail(PyExc_TypeError, label.text() + " is " + quoted(value) + "; expected " + kDataTypesInWords);
}

nb::object new_numpy_array(const DLTensor& tensor, nb::object owner) {
  npy_intp strides[NPY_MAXDIMS];
  const bool is_strided = tensor.data != nullptr && tensor.strides != nullptr;
  for (int axis = 0; is_strided && axis < tensor.ndim; ++axis)
    strides[axis] = tensor.strides[axis] * (tensor.dtype.bits / 8);
  nb::object array = owned(PyArray_NewFromDescr(&PyArray_Type, new_descriptor(tensor.dtype), tensor.ndim,
                                                tensor.shape, is_strided ? strides : nullptr, tensor.data,
                                                tensor.data != nullptr ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (tensor.data != nullptr &&
      PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr()) != 0) {
    throw nb::python_error();
  }
  return array;
}

}  // namespace tadpole::python
