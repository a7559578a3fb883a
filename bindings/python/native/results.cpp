// The half of Exchange that gives results back.
#include "bindings/python/native/arrays.h"
#include "bindings/python/native/exchange_api.h"
#include "bindings/python/native/module.h"
#include "bindings/python/native/numpy.h"

namespace tadpole::python {
namespace {

constexpr const char* kVersioned = "dltensor_versioned";
constexpr const char* kLegacy = "dltensor";

using Managed = std::unique_ptr<DLManagedTensorVersioned, void (*)(DLManagedTensorVersioned*)>;

Managed export_tensor(const tp_result* result, size_t index) {
  DLManagedTensorVersioned* managed = nullptr;
  check(tp_result_export(result, index, &managed));
  return {managed, tp_managed_free};
}

/// A consumer that takes the tensor renames the capsule, and then frees the tensor itself.
nb::object versioned_capsule(Managed managed, const char* name) {
  nb::object capsule = owned(PyCapsule_New(managed.get(), name, [](PyObject* self) {
    if (std::string_view(PyCapsule_GetName(self)).starts_with("used_")) return;
    tp_managed_free(
        static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(self, PyCapsule_GetName(self))));
  }));
  static_cast<void>(managed.release());
  return capsule;
}

nb::object legacy_capsule(Managed managed) {
  auto legacy = std::make_unique<DLManagedTensor>();
  check(tp_managed_as_output(managed.get(), &legacy->dl_tensor));
  legacy->manager_ctx = managed.get();
  legacy->deleter = [](DLManagedTensor* self) {
    tp_managed_free(static_cast<DLManagedTensorVersioned*>(self->manager_ctx));
    delete self;
  };
  nb::object capsule = owned(PyCapsule_New(legacy.get(), kLegacy, [](PyObject* self) {
    if (PyCapsule_IsValid(self, kLegacy) == 0) return;
    auto* unused = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(self, kLegacy));
    unused->deleter(unused);
  }));
  static_cast<void>(managed.release());
  static_cast<void>(legacy.release());
  return capsule;
}

/// One tensor of a result, as a DLPack producer for a framework's from_dlpack.
struct Exported {
  nb::tuple device() const {
    const DLDevice place = tp_result_tensor(result.get(), index)->device;
    return nb::make_tuple(static_cast<int>(place.device_type), place.device_id);
  }

  nb::object capsule(nb::handle reader, nb::handle max_version, nb::handle dl_device, nb::handle copy) const {
    if (copy.is(Py_True) || !(dl_device.is_none() || dl_device.equal(device())))
      fail(PyExc_BufferError, "a result can be exported only where it lies, with no copy");
    // DLPack numbers the default stream 1, and has -1 for a reader that needs no ordering.
    const intptr_t number = reader.is_none() ? 1 : nb::cast<intptr_t>(reader);
    void* other = number == 1 ? nullptr : reinterpret_cast<void*>(number);
    if (number != -1 && other != stream) check(tp_result_share_with_stream(result.get(), other));
    Managed managed = export_tensor(result.get(), index);
    if (max_version.is_none() || nb::cast<int>(max_version[0]) < 1) return legacy_capsule(std::move(managed));
    return versioned_capsule(std::move(managed), kVersioned);
  }

  std::shared_ptr<tp_result> result;
  size_t index;
  void* stream;
};

}  // namespace

nb::object Exchange::give_one(Result result) {
  if (kind_.is_valid()) return give(std::move(result), 0);
  const DLTensor& tensor = *tp_result_tensor(result.get(), 0);
  nb::object owner = owned(PyCapsule_New(result.get(), nullptr, [](PyObject* self) {
    tp_result_free(static_cast<tp_result*>(PyCapsule_GetPointer(self, nullptr)));
  }));
  static_cast<void>(result.release());
  return new_numpy_array(tensor, std::move(owner));
}

nb::tuple Exchange::give_all(Result result) {
  const std::shared_ptr<tp_result> shared = std::move(result);
  nb::list arrays;
  for (size_t index = 0; index < tp_result_count(shared.get()); ++index) arrays.append(give(shared, index));
  return nb::tuple(arrays);
}

nb::object Exchange::give(const std::shared_ptr<tp_result>& result, size_t index) {
  if (!kind_.is_valid()) {
    return new_numpy_array(*tp_result_tensor(result.get(), index),
                           versioned_capsule(export_tensor(result.get(), index), "tadpole.result"));
  }
  if (api_ == nullptr) return framework("give")(kind_, Exported{result, index, stream_});
  void* array = nullptr;
  if (api_->to_object(export_tensor(result.get(), index).release(), &array) != 0) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(array));
}

void bind_results(nb::module_& module) {
  nb::class_<Exported>(module, "Exported", "A result, for any library's from_dlpack.", nb::is_final())
      .def("__dlpack_device__", &Exported::device)
      .def("__dlpack__", &Exported::capsule, nb::kw_only(), nb::arg("stream") = nb::none(),
           nb::arg("max_version") = nb::none(), nb::arg("dl_device") = nb::none(),
           nb::arg("copy") = nb::none());
}

}  // namespace tadpole::python
