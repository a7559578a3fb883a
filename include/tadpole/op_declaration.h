// The classes behind the macros of op_boilerplate.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "tadpole/export.h"
#include "tadpole/inline_vector.h"
#include "tadpole/ndarray.h"
#include "tadpole/op.h"

namespace tadpole {

namespace detail {

inline constexpr size_t kMaxInputs = 16;  ///< That an op declares; a list counts as one.
inline constexpr size_t kMaxListedInputs = 65536;
inline constexpr size_t kMaxOutputs = 8;

}  // namespace detail

/// What an op's body can take beyond operands in C order. The rest is copied for it.
enum class Strides : uint8_t { kNone, kAnyOnInputs, kAny };

/// Names and documents an op's parameters, in the order of each list. It is `op` in DECLARE_TYPES.
class TADPOLE_API OpBuilder {
 public:
  OpBuilder& summary(std::string_view text);
  OpBuilder& input(std::string_view name, TypeSet types, std::string_view help);
  OpBuilder& optional_input(std::string_view name, TypeSet types, std::string_view help);

  /// One input or more, after all the others, which are required. CUSTOM_OP_IMPL then counts -1 inputs.
  OpBuilder& input_list(std::string_view name, TypeSet types, std::string_view help);

  OpBuilder& output(std::string_view name, std::string_view help);

  /// The input just declared is a parameter, such as a length: the op always sees it on the CPU.
  OpBuilder& read_on_cpu();

  /// The input just declared broadcasts and promotes with the others so marked: a binding may take a number.
  OpBuilder& broadcasts();

  /// A plain number or list that is given for the input just declared stands beside the input named, and so
  /// takes its type. Without this or broadcasts(), it takes the widest type of its kind that is accepted.
  OpBuilder& numbers_like(std::string_view input);

  OpBuilder& int_arg(std::string_view name, int64_t default_value, std::string_view help);
  OpBuilder& float_arg(std::string_view name, double default_value, std::string_view help);
  OpBuilder& bool_arg(std::string_view name, bool default_value, std::string_view help);
  OpBuilder& type_arg(std::string_view name, DataType default_value, std::string_view help);

  /// An integer argument whose values, from 0 on, have words. The first is the default, and a value without a
  /// word is refused. `type` names the enum that C++ and Java get for it.
  OpBuilder& choice_arg(std::string_view name, std::string_view type, const std::vector<std::string>& words,
                        std::string_view help);

  /// An argument without a default: required, optional, or a list of integers.
  OpBuilder& arg(ParameterKind kind, std::string_view name, Presence presence, std::string_view help);

  /// A call may skip an optional input and give a later one, so the op asks Context::has_input.
  OpBuilder& allows_skipped_inputs();

  OpBuilder& strides(Strides accepted);

  /// The body also takes operands on a GPU, which is then current, and queues its work on Context::stream().
  OpBuilder& runs_on_cuda();

  /// An in-place op's output may be its first input; after this, any input.
  OpBuilder& in_place_on_any_input();

 private:
  friend struct detail::OpDefinition;

  explicit OpBuilder(detail::OpDefinition& definition) : definition_(definition) {}

  OpBuilder& add(ParameterKind kind, Parameter parameter);
  Parameter& last_input(const char* marker);

  detail::OpDefinition& definition_;
};

struct OutputShape {
  DataType dtype;
  Shape shape;
};

/// What a shape function returns, such as {{x.dtype(), x.shape()}}.
using OutputShapes = detail::InlineVector<OutputShape, detail::kMaxOutputs>;

namespace detail {

struct Call;
class Execution;

/// A parameter's position in its list, or its name.
struct ParameterKey {
  // NOLINTBEGIN(google-explicit-constructor)
  ParameterKey(int position) : index(static_cast<size_t>(position)) {}
  ParameterKey(const char* text) : name(text) {}
  // NOLINTEND(google-explicit-constructor)

  size_t index = 0;
  const char* name = nullptr;
};

}  // namespace detail

/// One call of an op: `block` in the shape function and the body. Counts and input types are already checked.
/// An argument's key is its position in its list, or its name.
class TADPOLE_API Context {
  using Key = detail::ParameterKey;

 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() = default;

  /// Up to the last one that the call gives, so skipped ones count.
  size_t num_inputs() const { return inputs_.size(); }

  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index] != nullptr; }

  const NDArray& input(size_t index) const {
    if (!has_input(index)) fail_missing(ParameterKind::kInput, index);
    return *inputs_[index];
  }

  /// An input whose elements a shape function reads; during inference it may have none, which is an error.
  const NDArray& input_values(size_t index) const;

  const NDArray& output(size_t index) const {
    if (index >= outputs_.size()) fail_missing(ParameterKind::kOutput, index);
    return *outputs_[index];
  }

  /// Whether the caller gave the argument.
  bool has_arg(ParameterKind kind, Key key) const;

  int64_t int_arg(Key key) const;
  double float_arg(Key key) const;
  bool bool_arg(Key key) const;
  DataType type_arg(Key key) const;
  std::span<const int64_t> int_list(Key key) const;

  /// An integer argument as an axis in [0, rank). A scalar counts as having one axis.
  int axis_arg(Key key, int rank) const;

  /// The cudaStream_t of a call on a GPU.
  void* stream() const;

  /// What `make` returns, computed on first use, so that the shape function and the body can share work. A
  /// call holds one such value.
  template <typename Make>
  const auto& once(Make&& make) {
    using Value = decltype(make());
    // NOLINTNEXTLINE(modernize-make-shared): Value need not be movable
    if (!shared_) shared_ = std::shared_ptr<Value>(new Value(make()));
    return *static_cast<const Value*>(shared_.get());
  }

 private:
  friend class detail::Execution;

  Context(const detail::OpDefinition& op, const detail::Call& call) : op_(op), call_(call) {}

  size_t position_of(ParameterKind kind, Key key) const;
  const ArgumentValue& default_of(ParameterKind kind, size_t index) const;
  [[noreturn]] void fail_missing(ParameterKind kind, size_t index) const;

  const detail::OpDefinition& op_;
  const detail::Call& call_;
  std::span<const NDArray* const> inputs_;  ///< Null for a skipped one.
  detail::InlineVector<const NDArray*, detail::kMaxOutputs> outputs_;
  std::shared_ptr<void> shared_;
  bool owns_outputs_ = false;
};

namespace detail {

/// The arguments of CUSTOM_OP_IMPL, and the op's three functions.
struct OpSignature {
  const char* name;
  int required_inputs;
  int outputs;
  bool in_place;
  int required_float_args;
  int required_int_args;
  void (*declare)(OpBuilder&);
  OutputShapes (*shape)(Context&);
  void (*body)(Context&);
  bool built_in;
};

// These run before main, where an exception would end the process. A faulty declaration is kept instead, and
// reported when the op is looked up.
TADPOLE_API bool register_op(const OpSignature& signature) noexcept;
TADPOLE_API bool register_synonym(const char* synonym, const char* name, bool built_in) noexcept;

}  // namespace detail
}  // namespace tadpole
