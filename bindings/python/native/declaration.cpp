#include "bindings/python/native/declaration.h"

#include <algorithm>
#include <cstring>

#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/module.h"

namespace tadpole::python {
namespace {

void read_parameters(const tp_op* op, int32_t kind, std::vector<Parameter>& parameters) {
  for (size_t index = 0; index < tp_op_param_count(op, kind); ++index) {
    Parameter& parameter = parameters.emplace_back();
    parameter.struct_size = sizeof(tp_param);
    check(tp_op_param(op, kind, index, &parameter));
    parameter.kind = kind;
    parameter.index = index;
    if (parameter.presence == TP_PARAM_DEFAULTED) {
      if (kind == TP_PARAM_IARG) parameter.default_object = nb::int_(parameter.default_iarg);
      if (kind == TP_PARAM_BARG) parameter.default_object = nb::bool_(parameter.default_barg != 0);
    }
    while (const char* word =
               kind == TP_PARAM_IARG ? tp_op_choice(op, index, std::ssize(parameter.choices)) : nullptr) {
      parameter.choices.push_back(word);
    }
    for (const DLDataType type : kDataTypes) {
      if (kind == TP_PARAM_INPUT && tp_op_accepts(op, index, type) != 0) parameter.accepts.push_back(type);
    }
  }
}

std::optional<size_t> index_of(const std::vector<Parameter>& parameters, int32_t kind,
                               std::string_view name) {
  const auto found = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
    return parameter.kind == kind && parameter.name == name;
  });
  return found != parameters.end() ? std::optional(found->index) : std::nullopt;
}

/// A user's declaration need not be UTF-8.
nb::object text(const char* bytes) {
  return owned(PyUnicode_DecodeUTF8(bytes, static_cast<Py_ssize_t>(std::strlen(bytes)), "backslashreplace"));
}

nb::object default_of(const Parameter& parameter) {
  if (parameter.presence != TP_PARAM_DEFAULTED) return nb::none();
  if (!parameter.choices.empty()) return text(parameter.choices[static_cast<size_t>(parameter.default_iarg)]);
  if (parameter.kind == TP_PARAM_IARG) return nb::int_(parameter.default_iarg);
  if (parameter.kind == TP_PARAM_TARG) return nb::float_(parameter.default_targ);
  if (parameter.kind == TP_PARAM_BARG) return nb::bool_(parameter.default_barg != 0);
  return text(dtype_name(parameter.default_darg).c_str());
}

nb::dict describe(const Parameter& parameter) {
  constexpr const char* kPresences[] = {"required", "defaulted", "optional", "list"};
  nb::list accepts;
  for (const DLDataType type : parameter.accepts) accepts.append(dtype_name(type).c_str());
  nb::list choices;
  for (const char* word : parameter.choices) choices.append(text(word));
  nb::dict fields;
  fields["name"] = text(parameter.name);
  fields["help"] = text(parameter.help);
  fields["presence"] = kPresences[parameter.presence];
  fields["default"] = default_of(parameter);
  fields["types"] = parameter.types;
  fields["accepts"] = accepts;
  fields["read_on_cpu"] = parameter.read_on_cpu != 0;
  fields["broadcasts"] = parameter.broadcasts != 0;
  fields["numbers_like"] = text(parameter.numbers_like);
  fields["choice_type"] = text(parameter.choice_type);
  fields["choices"] = choices;
  return fields;
}

nb::dict describe(const tp_op* op) {
  constexpr const char* kLists[] = {"inputs", "outputs", "iargs", "targs", "bargs", "dargs"};
  nb::list synonyms;
  while (const char* synonym = tp_op_synonym(op, synonyms.size())) synonyms.append(text(synonym));
  nb::dict fields;
  fields["name"] = text(tp_op_name(op));
  fields["summary"] = text(tp_op_summary(op));
  fields["synonyms"] = synonyms;
  for (int32_t kind = TP_PARAM_INPUT; kind <= TP_PARAM_DARG; ++kind) {
    std::vector<Parameter> parameters;
    read_parameters(op, kind, parameters);
    nb::list described;
    for (const Parameter& parameter : parameters) described.append(describe(parameter));
    fields[kLists[kind]] = described;
  }
  return fields;
}

}  // namespace

Declaration::Declaration(const tp_op* handle) : op(handle), name(tp_op_name(handle)) {
  read_parameters(op, TP_PARAM_INPUT, inputs);
  read_parameters(op, TP_PARAM_OUTPUT, outputs);
  for (int32_t kind = TP_PARAM_IARG; kind <= TP_PARAM_DARG; ++kind) read_parameters(op, kind, arguments);
  for (Parameter& input : inputs) {
    for (size_t position = 0; position < arguments.size(); ++position) {
      if (std::strcmp(input.name, arguments[position].name) == 0) input.namesake = position;
    }
  }
  if (!index_of(arguments, TP_PARAM_IARG, "bit_offset")) return;
  packed_barg = index_of(arguments, TP_PARAM_BARG, "packed");
  bits_input = packed_barg ? index_of(inputs, TP_PARAM_INPUT, "mask").value_or(0)
                           : index_of(inputs, TP_PARAM_INPUT, "bits");
}

Label Declaration::label(const Parameter& parameter, Py_ssize_t member) const {
  const char* noun = parameter.kind == TP_PARAM_INPUT    ? "input"
                     : parameter.kind == TP_PARAM_OUTPUT ? "output"
                                                         : "argument";
  return {name, noun, parameter.name, member};
}

void bind_declarations(nb::module_& module) {
  module.def("declarations", [] {
    nb::list all;
    while (const tp_op* op = tp_op_at(all.size())) all.append(describe(op));
    return all;
  });
}

}  // namespace tadpole::python
