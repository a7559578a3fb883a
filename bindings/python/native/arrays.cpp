#include "bindings/python/native/arrays.h"

#include <algorithm>

#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/exchange_api.h"
#include "bindings/python/native/numpy.h"

namespace tadpole::python {
namespace {

bool is_gpu(DLDevice device) {
  return device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged;
}

/// Whether DLPack can describe the array: native, aligned elements, a whole number of them apart.
bool is_describable(PyArrayObject* array) {
  const auto misalignment = static_cast<uintptr_t>(PyArray_ITEMSIZE(array) - 1);
  auto bits = reinterpret_cast<uintptr_t>(PyArray_DATA(array));
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) > 1) bits |= static_cast<uintptr_t>(PyArray_STRIDE(array, axis));
  }
  return PyArray_ISNOTSWAPPED(array) && (bits & misalignment) == 0;
}

/// How the arrays of a type can be taken without running Python code.
struct DirectAccess {
  PyObject* type = nullptr;
  const ExchangeApi* api = nullptr;
  bool is_torch = false;
};

DirectAccess direct_access_to(nb::handle array) {
  static PyObject* const kApiName = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  static DirectAccess last;  // The GIL guards it.
  const nb::handle type = array.type();
  if (type.ptr() == last.type) return last;
  if (!type_has(array, kApiName)) return {};
  const nb::object answer = framework("direct_access")(type);
  DirectAccess access{.type = type.ptr(), .is_torch = nb::cast<bool>(answer[1])};
  const nb::object capsule = answer[0];
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0)
    access.api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (access.api != nullptr && access.api->major != 1) access.api = access.api->previous;
  type.inc_ref();
  Py_XDECREF(std::exchange(last, access).type);
  return access;
}

/// DLPack carries neither of these.
bool is_plain_torch_tensor(nb::handle tensor) {
  static PyObject* const kRequiresGrad = PyUnicode_InternFromString("requires_grad");
  static PyObject* const kIsNegated = PyUnicode_InternFromString("is_neg");
  return owned(PyObject_GetAttr(tensor.ptr(), kRequiresGrad)).is(Py_False) &&
         owned(PyObject_CallMethodNoArgs(tensor.ptr(), kIsNegated)).is(Py_False);
}

/// PyTorch adds a view's offset even to a storage with no memory, so the address need not be null.
bool lacks_storage(nb::handle array, const DLTensor& tensor) {
  static PyObject* const kOffset = PyUnicode_InternFromString("storage_offset");
  const auto offset = nb::cast<uint64_t>(owned(PyObject_CallMethodNoArgs(array.ptr(), kOffset)));
  return reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset == offset * (tensor.dtype.bits / 8);
}

}  // namespace

double extent_of(const DLTensor& tensor) {
  double extent = 1;
  for (int axis = 0; axis < tensor.ndim; ++axis)
    extent *= static_cast<double>(std::max<int64_t>(tensor.shape[axis], 1));
  return extent;
}

bool type_has(nb::handle value, PyObject* name) {
  return _PyType_Lookup(Py_TYPE(value.ptr()), name) != nullptr;
}

Exchange::Exchange() = default;
Exchange::~Exchange() = default;

DLTensor Exchange::take(nb::handle array, const Label& label) {
  return take(array, label, false);
}

DLTensor Exchange::take_output(nb::handle array, const Label& label) {
  const DLTensor tensor = take(array, label, true);
  if (!PyArray_Check(array.ptr())) written_.push_back(nb::borrow(array));
  return tensor;
}

DLTensor Exchange::take(nb::handle array, const Label& label, bool writes) {
  if (PyArray_CheckExact(array.ptr())) return take_numpy(array, label, writes);
  static PyObject* const kDlpack = PyUnicode_InternFromString("__dlpack__");
  DLTensor tensor{};
  if (take_directly(array, writes, tensor)) return adopt(tensor, label);
  if (!writes && PyArray_IsScalar(array.ptr(), Generic))
    return take_numpy(owned(PyArray_FromScalar(array.ptr(), nullptr)), label, false);
  if (!PyArray_Check(array.ptr()) && PyObject_HasAttr(array.ptr(), kDlpack) != 0)
    return take_dlpack(array, label, writes);
  return take_numpy(framework("as_numpy")(array, label.text().c_str(), writes), label, writes);
}

DLTensor Exchange::take_numpy(nb::handle object, const Label& label, bool writes) {
  if (!PyArray_Check(object.ptr())) fail(PyExc_TypeError, label.text() + " did not give a NumPy array");
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const std::optional<DLDataType> type = dtype_of(PyArray_DESCR(array));
  if (!type) {
    fail(PyExc_TypeError, label.text() + " has " + quoted(reinterpret_cast<PyObject*>(PyArray_DESCR(array))) +
                              "; expected " + kDataTypesInWords);
  }
  if (writes && !PyArray_ISWRITEABLE(array)) fail(PyExc_ValueError, label.text() + " is read-only");
  if (!is_describable(array)) [[unlikely]] {
    if (writes) {
      fail(PyExc_ValueError,
           label.text() + " is unaligned or byte-swapped; expected elements as the machine stores them");
    }
    const int flags = NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_ENSUREARRAY;
    PyArray_Descr* native = PyArray_DescrNewByteorder(PyArray_DESCR(array), NPY_NATIVE);
    if (native == nullptr) throw nb::python_error();
    return take_numpy(owned(PyArray_FromArray(array, native, flags)), label, false);
  }
  // Another thread may give the array a new shape during the call, so the tensor has its own.
  const int rank = PyArray_NDIM(array);
  int64_t* shape = new_integers(2 * static_cast<size_t>(rank));
  const int shift = std::countr_zero(type->bits) - 3;
  for (int axis = 0; axis < rank; ++axis) {
    shape[axis] = PyArray_DIM(array, axis);
    shape[rank + axis] = PyArray_STRIDE(array, axis) >> shift;
  }
  const DLTensor tensor = {.data = PyArray_DATA(array),
                           .device = {kDLCPU, 0},
                           .ndim = rank,
                           .dtype = *type,
                           .shape = shape,
                           .strides = PyArray_IS_C_CONTIGUOUS(array) ? nullptr : shape + rank,
                           .byte_offset = 0};
  kept_.push_back(nb::borrow(object));
  elements_ += extent_of(tensor);
  return tensor;
}

/// Whatever is unusual is left to take_dlpack, which has the words for it.
bool Exchange::take_directly(nb::handle array, bool writes, DLTensor& tensor) {
  const DirectAccess access = direct_access_to(array);
  if (access.api == nullptr || (access.is_torch && !is_plain_torch_tensor(array))) return false;
  const auto declined = [] {
    PyErr_Clear();
    return false;
  };
  DLManagedTensorVersioned* managed = nullptr;
  if (access.api->from_object(array.ptr(), &managed) != 0) return declined();
  Borrowed owner(managed, [](void* held) { tp_managed_free(static_cast<DLManagedTensorVersioned*>(held)); });
  if (tp_error* error = (writes ? tp_managed_as_output : tp_managed_as_input)(managed, &tensor)) {
    tp_error_free(error);
    return false;
  }
  if (access.is_torch && lacks_storage(array, tensor)) return false;
  void* stream = nullptr;
  if (is_gpu(tensor.device)) {
    if (access.api->current_stream(kDLCUDA, tensor.device.device_id, &stream) != 0) return declined();
    if (on_gpu() && stream != stream_) return false;
  } else if (tensor.device.device_type != kDLCPU) {
    return false;
  }
  borrowed_.push_back(std::move(owner));
  note_kind(array, access.api, tensor.device, stream);
  return true;
}

DLTensor Exchange::take_dlpack(nb::handle array, const Label& label, bool writes) {
  const nb::object stream =
      on_gpu() ? nb::object(nb::int_(reinterpret_cast<uintptr_t>(stream_))) : nb::none();
  const nb::object answer = framework("export")(array, label.text().c_str(), writes, stream);
  // The capsule is left unused, so it releases the tensor itself.
  const nb::object capsule = answer[0];
  kept_.push_back(capsule);
  DLTensor tensor{};
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0) {
    const auto* managed =
        static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
    check(tp_managed_as_input(managed, &tensor));
    if (tp_error* error = writes ? tp_managed_as_output(managed, &tensor) : nullptr) {
      tp_error_free(error);
      fail(PyExc_ValueError, label.text() + " is read-only");
    }
  } else if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
    if (writes && !nb::cast<bool>(framework("is_torch")(array))) {
      fail(PyExc_ValueError, label.text() + " counts as read-only: DLPack before 1.0 cannot say otherwise");
    }
    tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"))->dl_tensor;
  } else {
    fail(PyExc_TypeError, label.text() + " has a __dlpack__ that gave no unused DLPack capsule");
  }
  note_kind(array, nullptr, tensor.device, reinterpret_cast<void*>(nb::cast<uintptr_t>(answer[1])));
  must_wait_ |= nb::cast<bool>(answer[2]);
  return adopt(tensor, label);
}

void Exchange::note_kind(nb::handle array, const ExchangeApi* api, DLDevice device, void* stream) {
  if (on_gpu() || (kind_.is_valid() && !is_gpu(device))) return;
  if (api == nullptr && !is_gpu(device) && framework("importer_for")(array).is_none()) return;
  kind_ = nb::borrow(array);
  api_ = api;
  kind_is_torch_ =
      api != nullptr ? direct_access_to(array).is_torch : nb::cast<bool>(framework("is_torch")(array));
  if (!is_gpu(device)) return;
  device_ = {kDLCUDA, device.device_id};
  stream_ = stream;
}

/// A producer's shape and strides may be those of an array that another thread can change.
DLTensor Exchange::adopt(const DLTensor& tensor, const Label& label) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank || (tensor.ndim != 0 && tensor.shape == nullptr)) {
    fail(PyExc_ValueError, label.text() + " has rank " + std::to_string(tensor.ndim) +
                               "; expected a shape of rank 0 to " + std::to_string(kMaxRank));
  }
  const auto rank = static_cast<size_t>(tensor.ndim);
  DLTensor copy = tensor;
  copy.shape = new_integers(2 * rank);
  std::copy_n(tensor.shape, rank, copy.shape);
  if (tensor.strides != nullptr) copy.strides = std::copy_n(tensor.strides, rank, copy.shape + rank) - rank;
  elements_ += extent_of(copy);
  return copy;
}

DLTensor Exchange::take(const Literal& literal, DLDataType type) {
  void* data = new_integers(literal.size());
  literal.write(type, data);
  return adopt({.data = data,
                .device = {kDLCPU, 0},
                .ndim = static_cast<int>(literal.shape().size()),
                .dtype = type,
                .shape = const_cast<int64_t*>(literal.shape().data()),
                .strides = nullptr,
                .byte_offset = 0},
               literal.label());
}

int64_t* Exchange::new_integers(size_t count) {
  return static_cast<int64_t*>(
      arena_.allocate(std::max<size_t>(count, 1) * sizeof(int64_t), alignof(int64_t)));
}

DLTensor Exchange::upload(const DLTensor& tensor) {
  tp_result* copy = nullptr;
  check(without_gil([&] { return tp_copy(&tensor, device_, stream_, &copy); }));
  Borrowed owner(copy, [](void* held) { tp_result_free(static_cast<tp_result*>(held)); });
  borrowed_.push_back(std::move(owner));
  return *tp_result_tensor(copy, 0);
}

void Exchange::finish() {
  if (must_wait_) check(without_gil([&] { return tp_synchronize(device_, stream_); }));
  for (const nb::object& array : written_) framework("mark_written")(array);
}

}  // namespace tadpole::python
