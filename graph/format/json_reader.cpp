// Reads the JSON form into a Model.
#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "array/shape_math.h"
#include "array/type_error.h"
#include "graph/format/array_files.h"
#include "graph/format/json_document.h"
#include "graph/format/storage.h"
#include "io/read_number.h"
#include "ops/framework/definition.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::graph {
namespace {

using enum JsonKind;

std::string quote(std::string_view text) {
  return '"' + io::printable(text) + '"';
}

std::string shown(const JsonValue& value) {
  if (value.kind == kList) return "a list";
  if (value.kind == kObject) return "an object";
  return value.kind == kString ? quote(value.text) : io::printable(value.text);
}

[[noreturn]] void reject_as(const JsonValue& value, std::string_view what, std::string_view expected) {
  value.reject(what, " is ", shown(value), "; expected ", expected);
}

const JsonValue& require(const JsonValue& value, JsonKind kind, std::string_view what) {
  constexpr std::array kNouns = {"null", "true or false", "a number", "a string", "a list", "an object"};
  if (value.kind != kind) reject_as(value, what, kNouns[static_cast<size_t>(kind)]);
  return value;
}

void require_at_most(const JsonValue& container, size_t limit, std::string_view noun) {
  const size_t count = container.kind == kObject ? container.children / 2 : container.children;
  if (count > limit) container.reject("there are ", count, " ", noun, "; the limit is ", limit);
}

/// Adds the value's line to an error from elsewhere.
template <typename Action>
auto at_line(const JsonValue& value, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    fail_like(error, "line ", value.line, ": ", error.what());
  }
}

const JsonValue* next_key(const JsonValue* key) {
  return key->after()->after();
}

/// Returns the first key with that text, or null.
const JsonValue* find_key(const JsonValue& object, std::string_view text) {
  for (const JsonValue* key = &object + 1; key != object.after(); key = next_key(key)) {
    if (key->text == text) return key;
  }
  return nullptr;
}

/// Calls visit(key, value) in the written order.
template <typename Visit>
void for_each_member(const JsonValue& object, std::string_view what, Visit visit) {
  require(object, kObject, what);
  // A node's few keys are compared with each other, which allocates nothing.
  constexpr uint32_t kFewKeys = 8;
  std::set<std::string_view> seen;
  for (const JsonValue* key = &object + 1; key != object.after(); key = next_key(key)) {
    const bool is_new =
        object.children / 2 <= kFewKeys ? find_key(object, key->text) == key : seen.insert(key->text).second;
    if (!is_new) key->reject(quote(key->text), " appears twice in ", what);
    visit(*key, *key->after());
  }
}

/// Reads an object with a fixed set of keys.
class Fields {
 public:
  Fields(const JsonValue& object, std::string_view what, std::initializer_list<std::string_view> keys)
      : object_(object), what_(what) {
    for_each_member(object, what, [&](const JsonValue& key, const JsonValue& /*value*/) {
      if (std::ranges::count(keys, key.text) != 0) return;
      std::string known;
      for (const std::string_view name : keys) known += (known.empty() ? "" : ", ") + quote(name);
      key.reject("unknown key ", quote(key.text), " in ", what, "; the keys are ", known);
    });
  }

  const JsonValue* find(std::string_view name) const {
    const JsonValue* key = find_key(object_, name);
    return key != nullptr ? key->after() : nullptr;
  }

  const JsonValue& get(std::string_view name) const {
    const JsonValue* value = find(name);
    if (value == nullptr) object_.reject(what_, " has no ", quote(name));
    return *value;
  }

 private:
  const JsonValue& object_;
  std::string_view what_;
};

template <typename T>
std::optional<T> whole_number(const JsonValue& value) {
  return value.kind == kNumber ? io::read_whole<T>(value.text) : std::nullopt;
}

/// A string counts if it stands for a number that JSON cannot write.
bool is_number(const JsonValue& value) {
  return value.kind == kNumber ||
         (value.kind == kString && (value.text == "inf" || value.text == "-inf" || value.text == "nan"));
}

template <typename T>
T read_element(const JsonValue& value) {
  if (value.kind != kBool && !is_number(value)) {
    reject_as(value, "an element", R"(a number, true, false, "inf", "-inf" or "nan")");
  }
  const std::string_view bit = value.text == "true" ? "1" : "0";
  const std::optional<T> element = io::read_as<T>(value.kind == kBool ? bit : value.text);
  if (!element) value.reject(shown(value), " does not fit ", dtype_of<T>());
  return *element;
}

DataType read_type(const JsonValue& value) {
  require(value, kString, R"("type")");
  return at_line(value, [&] { return parse_dtype(value.text); });
}

int64_t read_length(const JsonValue& value) {
  const std::optional<int64_t> length = whole_number<int64_t>(value);
  if (!length || *length < 0) reject_as(value, "a length", "an integer from 0 to 2^63-1");
  return *length;
}

const JsonValue& axes_of(const JsonValue& shape) {
  require_at_most(require(shape, kList, R"("shape")"), kMaxRank, "axes");
  return shape;
}

std::vector<std::string> read_names(const JsonValue& list, std::string_view what) {
  require_at_most(require(list, kList, what), kMaxNodes, "names");
  std::vector<std::string> names;
  names.reserve(list.children);
  for (const JsonValue& name : list) names.emplace_back(require(name, kString, "a name").text);
  return names;
}

std::string_view read_input_name(const JsonValue& name) {
  return name.kind == kNull ? "" : require(name, kString, "a name").text;
}

/// A list gives a node's inputs by position, and an object by name.
void read_node_inputs(const JsonValue& inputs, Node& node) {
  if (inputs.kind != kList && inputs.kind != kObject) reject_as(inputs, R"("inputs")", "a list or an object");
  require_at_most(inputs, kMaxNodes, "names");
  if (inputs.kind == kList) {
    node.inputs.reserve(inputs.children);
    for (const JsonValue& name : inputs) node.inputs.emplace_back(read_input_name(name));
    return;
  }
  std::vector<std::string_view> names;
  for_each_member(inputs, R"("inputs")", [&](const JsonValue& key, const JsonValue& value) {
    const auto add = [&](const JsonValue& name) {
      names.push_back(key.text);
      node.inputs.emplace_back(read_input_name(name));
    };
    if (value.kind != kList) return add(value);
    if (value.children == 0) value.reject("input ", quote(key.text), " is an empty list");
    require_at_most(value, kMaxNodes, "names");
    for (const JsonValue& name : value) add(name);
  });
  at_line(inputs, [&] { arrange_inputs(node, names); });
}

Dimension read_dimension(const JsonValue& axis) {
  if (axis.kind != kString) return read_length(axis);
  // As a name, "4" would stand for any length.
  if (io::read_whole<int64_t>(axis.text)) reject_as(axis, "an axis", "a name, or a length without quotes");
  return std::string(axis.text);
}

GraphInput read_input(std::string_view name, const JsonValue& object) {
  const std::string what = "input " + quote(name);
  const Fields fields(object, what, {"type", "shape"});
  GraphInput input{std::string(name), read_type(fields.get("type")), {}};
  for (const JsonValue& axis : axes_of(fields.get("shape"))) {
    input.shape.push_back(read_dimension(axis));
  }
  return input;
}

/// Recursion ends at the shape's rank.
void require_rectangular(const JsonValue& value, const Shape& shape, int axis) {
  const bool is_leaf = axis == shape.rank();
  if (is_leaf ? value.kind == kList : (value.kind != kList || value.children != shape[axis])) {
    value.reject("ragged list: expected ",
                 is_leaf ? "a number" : detail::join_text("a list of length ", shape[axis]),
                 ", like the first");
  }
  if (is_leaf) return;
  for (const JsonValue& item : value) require_rectangular(item, shape, axis + 1);
}

Shape nested_shape(const JsonValue& value) {
  Shape shape;
  for (const JsonValue* first = &value; first != value.after() && first->kind == kList; ++first) {
    if (shape.rank() == kMaxRank) first->reject("lists are nested more than ", kMaxRank, " deep");
    shape.push_back(first->children);
    if (first->children == 0) break;
  }
  require_rectangular(value, shape, 0);
  return shape;
}

/// A stated shape arranges a flat list, or repeats what the nesting says.
Shape stated_shape(const JsonValue& stated, const Shape& nested) {
  Shape shape;
  for (const JsonValue& axis : axes_of(stated)) shape.push_back(read_length(axis));
  const auto count = [](const Shape& lengths) { return checked_element_count(lengths, 1); };
  if (at_line(stated, [&] { return count(shape); }) != count(nested) ||
      (nested.rank() > 1 && nested != shape)) {
    stated.reject(R"("shape" is )", shape, R"(, but "value" has shape )", nested);
  }
  return shape;
}

NDArray read_written_array(const Fields& fields) {
  const JsonValue& value = fields.get("value");
  const DataType dtype = read_type(fields.get("type"));
  Shape shape = nested_shape(value);
  if (const JsonValue* stated = fields.find("shape")) shape = stated_shape(*stated, shape);
  NDArray array = at_line(value, [&] {
    if (!is_built(dtype)) detail::fail_dispatch(dtype, AllTypes{});
    return NDArray::empty(dtype, shape);
  });
  visit_type(dtype, AllTypes{}, [&]<typename T>(std::type_identity<T>) {
    T* next = array.data<T>();
    for (const JsonValue& item : std::span(&value, value.after())) {
      if (item.kind == kList) continue;
      *next++ = read_element<T>(item);
    }
  });
  return array;
}

NDArray read_constant(std::string_view name, const JsonValue& object, std::optional<ArrayFiles>& files) {
  const std::string what = "constant " + quote(name);
  const Fields fields(object, what, {"type", "value", "shape", "file"});
  const JsonValue* file = fields.find("file");
  if (file == nullptr) return read_written_array(fields);
  if (object.children != 2) file->reject(what, R"( has a "file", so it takes no other key)");
  require(*file, kString, R"("file")");
  if (!files) file->reject(what, " names a file, which only a graph that is loaded from a file may do");
  return at_line(*file, [&] { return files->load(file->text); });
}

/// Returns the declaration of the node's argument if it is a named choice, and otherwise null.
const Parameter* find_choice(const Node& node, std::string_view name) {
  const std::vector<Parameter>& declared = op_of(node).parameters(ParameterKind::kInt);
  const auto found = std::ranges::find(declared, name, &Parameter::name);
  return found != declared.end() && !found->choices.empty() ? &*found : nullptr;
}

ArgumentValue read_argument(const Node& node, std::string_view name, const JsonValue& value) {
  // Only the op can tell what a string means, since a choice's word may be "nan" or a type's name.
  if (value.kind == kString) {
    if (const Parameter* choice = at_line(value, [&] { return find_choice(node, name); }))
      return at_line(value, [&] { return choice_value(*choice, value.text); });
  }
  if (value.kind == kBool) return value.text == "true";
  if (is_number(value)) {
    const bool is_integer = value.text.find_first_not_of("-0123456789") == std::string_view::npos;
    if (is_integer) return read_element<int64_t>(value);
    return read_element<double>(value);
  }
  const bool may_be_type = value.kind == kString && !io::read_whole<double>(value.text) &&
                           value.text != "true" && value.text != "false";
  if (may_be_type) return read_type(value);
  const std::string what = "argument " + quote(name);
  if (value.kind != kList)
    reject_as(value, what, "a number, true, false, a type's name, a choice's word or a list of integers");
  std::vector<int64_t> list;
  for (const JsonValue& item : value) {
    const std::optional<int64_t> integer = whole_number<int64_t>(item);
    if (!integer) reject_as(item, "an item of " + what, "an integer that fits int64");
    list.push_back(*integer);
  }
  return list;
}

/// Java and libnd4j write a hash as a signed number.
uint64_t read_hash(const JsonValue& value) {
  if (const auto hash = whole_number<uint64_t>(value)) return *hash;
  if (const auto hash = whole_number<int64_t>(value)) return static_cast<uint64_t>(*hash);
  reject_as(value, R"("op")", "a name or a 64-bit hash");
}

Node read_node(const JsonValue& object) {
  const Fields fields(object, "a node", {"op", "inputs", "outputs", "args"});
  Node node;
  node.line = object.line;
  const JsonValue& op = fields.get("op");
  if (op.kind == kString && !op.text.empty()) {
    node.op = op.text;
  } else {
    node.op_hash = read_hash(op);
  }
  if (const JsonValue* inputs = fields.find("inputs")) read_node_inputs(*inputs, node);
  node.outputs = read_names(fields.get("outputs"), R"("outputs")");
  if (const JsonValue* arguments = fields.find("args")) {
    for_each_member(*arguments, R"("args")", [&](const JsonValue& key, const JsonValue& value) {
      node.arguments.emplace_back(key.text, read_argument(node, key.text, value));
    });
  }
  return node;
}

}  // namespace

Model parse_graph_json(std::string_view text, const std::string* directory) {
  const JsonDocument document(text);
  const Fields fields(document.root(), "the graph", {"inputs", "constants", "nodes", "outputs"});
  Model model;
  if (const JsonValue* inputs = fields.find("inputs")) {
    require_at_most(*inputs, kMaxNodes, "inputs");
    for_each_member(*inputs, R"("inputs")", [&](const JsonValue& key, const JsonValue& value) {
      model.inputs.push_back(read_input(key.text, value));
    });
  }
  if (const JsonValue* constants = fields.find("constants")) {
    require_at_most(*constants, kMaxNodes, "constants");
    std::optional<ArrayFiles> files;
    if (directory != nullptr) files.emplace(*directory);
    for_each_member(*constants, R"("constants")", [&](const JsonValue& key, const JsonValue& value) {
      model.constants.push_back({std::string(key.text), read_constant(key.text, value, files)});
    });
  }
  if (const JsonValue* nodes = fields.find("nodes")) {
    require_at_most(require(*nodes, kList, R"("nodes")"), kMaxNodes, "nodes");
    model.nodes.reserve(nodes->children);
    for (const JsonValue& node : *nodes) model.nodes.push_back(read_node(node));
  }
  model.outputs = read_names(fields.get("outputs"), R"("outputs")");
  return model;
}

}  // namespace tadpole::graph
