// The classes Op and Spec.
#include <new>

#include "bindings/python/native/call.h"
#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/module.h"

namespace tadpole::python {
namespace {

using Values = std::span<PyObject* const>;

Values items_of(nb::handle tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()), static_cast<size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

const tp_op* find_op(const char* name) {
  const tp_op* op = nullptr;
  check(tp_op_find(name, &op));
  return op;
}

class Op {
 public:
  Op(const char* name, nb::handle type, bool keeps_layout)
      : op_(find_op(name)), result_type_(nb::borrow(type)), keeps_layout_(keeps_layout) {
    if (!type.is_none() && !(type.is_type() && PyType_IsSubtype(result_class(), &PyTuple_Type) != 0))
      fail(PyExc_TypeError, "result_type is " + quoted(type) + "; expected a subclass of tuple");
  }

  const char* name() const { return op_.name; }
  nb::object result_type() const { return result_type_; }

  nb::object call(nb::handle self, Values all) const {
    Call call(op_, values_of(all, true));
    const nb::handle out = all.back();
    if (const nb::object tracer = call.tracer(); tracer.is_valid()) {
      if (!out.is_none()) fail(PyExc_TypeError, name() + std::string(": a traced call cannot take out"));
      return tracer.attr("__tadpole_call__")(self, *call.by_name());
    }
    nb::object result = call.run(out, keeps_layout_);
    if (op_.outputs.size() == 1 || result_type_.is_none()) return result;
    return owned(PyTuple_Type.tp_new(result_class(), nb::make_tuple(result).ptr(), nullptr));
  }

  nb::tuple bind(const nb::args& all) const { return Call(op_, values_of(items_of(all), false)).by_name(); }

  nb::tuple infer(const nb::args& all, nb::handle count) const {
    std::optional<int64_t> assumed;
    if (!count.is_none()) assumed = integer_from(count, {name(), "argument", "count"});
    nb::list specs;
    for (Spec& spec : Call(op_, values_of(items_of(all), false)).infer(assumed))
      specs.append(std::move(spec));
    return nb::tuple(specs);
  }

 private:
  PyTypeObject* result_class() const { return reinterpret_cast<PyTypeObject*>(result_type_.ptr()); }

  /// Those of the inputs and arguments, without `out`.
  Values values_of(Values all, bool needs_out) const {
    const size_t count = op_.inputs.size() + op_.arguments.size();
    const size_t given = all.size();
    if (given != count + 1 && (needs_out || given != count)) {
      fail(PyExc_TypeError, name() + (": got " + std::to_string(given) + " values; expected " +
                                      std::to_string(count) + ", and then out"));
    }
    return all.first(count);
  }

  Declaration op_;
  nb::object result_type_;
  bool keeps_layout_;
};

/// A plain method of CPython's, since nanobind's dispatch and a tuple of the values slow a small call.
PyObject* call_op(PyObject* self, PyObject* const* values, Py_ssize_t count) {
  try {
    if (!nb::inst_ready(self)) fail(PyExc_TypeError, "the op is not initialised");
    return nb::inst_ptr<Op>(self)->call(self, {values, static_cast<size_t>(count)}).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_TypeError, error.what());  // A producer's answer could not be cast.
  }
  return nullptr;
}

void make_spec(Spec* self, nb::handle dtype, nb::handle shape) {
  std::pmr::vector<int64_t> lengths;
  append_integers(shape, {"Spec", "argument", "shape"}, lengths);
  new (self) Spec{dtype_from(dtype, {"Spec", "argument", "dtype"}), {lengths.begin(), lengths.end()}};
}

nb::tuple shape_of(const Spec& spec) {
  nb::list lengths;
  for (const int64_t length : spec.shape) lengths.append(length);
  return nb::tuple(lengths);
}

nb::str dtype_name_of(const Spec& spec) {
  return nb::str(dtype_name(spec.type).c_str());
}

}  // namespace

void bind_op(nb::module_& module) {
  nb::class_<Spec>(module, "Spec", "An array's type and shape, without its values.", nb::is_final())
      .def("__init__", make_spec, nb::arg("dtype"), nb::arg("shape"))
      .def_prop_ro("dtype", dtype_name_of)
      .def_prop_ro("shape", shape_of)
      .def("__repr__", [](const Spec& spec) {
        return nb::str("Spec({!r}, {})").format(dtype_name_of(spec), shape_of(spec));
      });

  static PyMethodDef methods[] = {{"run", _PyCFunction_CAST(call_op), METH_FASTCALL, nullptr}, {}};
  static const PyType_Slot kSlots[] = {{Py_tp_methods, methods}, {0, nullptr}};
  nb::class_<Op>(module, "Op", nb::type_slots(kSlots), nb::is_final())
      .def(nb::init<const char*, nb::handle, bool>(), nb::arg("name"), nb::arg("result_type") = nb::none(),
           nb::arg("keeps_layout") = true)
      .def_prop_ro("name", &Op::name)
      .def_prop_ro("result_type", &Op::result_type)
      .def("bind", &Op::bind)
      .def("infer", &Op::infer, nb::arg("values"), nb::arg("count") = nb::none());
}

}  // namespace tadpole::python
