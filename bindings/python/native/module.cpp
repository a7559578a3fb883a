#include "bindings/python/native/module.h"

#define TADPOLE_DEFINES_NUMPY_API
#include "bindings/python/native/arguments.h"
#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/numpy.h"

namespace tadpole::python {
namespace {

void load_ops(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), &encoded) == 0) throw nb::python_error();
  const nb::object owner = nb::steal(encoded);
  check(tp_load_ops(PyBytes_AS_STRING(encoded)));
}

void set_thread_limit(nb::handle threads) {
  const Label label{"set_thread_limit", "argument", "threads"};
  const int64_t count = integer_from(threads, label);
  if (count != static_cast<int32_t>(count))
    fail(PyExc_ValueError, label.text() + " is " + std::to_string(count) + ", which int32 cannot hold");
  check(tp_set_thread_limit(static_cast<int32_t>(count)));
}

}  // namespace

nb::object framework(const char* function) {
  static PyObject* module = nullptr;  // The GIL guards it, and an import may release the GIL.
  if (module == nullptr) module = nb::module_::import_("tadpole._frameworks").release().ptr();
  return nb::getattr(module, function);
}

}  // namespace tadpole::python

NB_MODULE(_core, module) {
  using namespace tadpole::python;  // NOLINT(google-build-using-namespace)
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
  nb::set_leak_warnings(false);  // A daemon thread may hold an op at exit.
  module.def("version", tp_version, "The library's version, as 'major.minor.patch'.");
  module.def("simd_target", tp_simd_target, "The instruction set that the kernels use on this CPU.");
  module.def("thread_limit", tp_thread_limit, "The most threads that one call uses, the caller's included.");
  module.def("set_thread_limit", set_thread_limit, nb::arg("threads"),
             "Sets the most threads that one call uses. 0 restores the default.");
  module.def("allocated_bytes", tp_allocated_bytes, "The host memory that results and scratch space hold.");
  module.def("release_cached_memory", tp_release_cached_memory,
             "Frees the large blocks that are kept for reuse, which are at most 256 MiB in all.");
  module.def("load_ops", load_ops, nb::arg("path"));
  module.def(
      "dtype_name",
      [](nb::handle dtype) {
        return nb::str(dtype_name(dtype_from(dtype, {"tadpole", "argument", "dtype"})).c_str());
      },
      nb::arg("dtype").none());
  bind_declarations(module);
  bind_graph(module);
  bind_graph_builder(module);
  bind_op(module);
  bind_results(module);
}
