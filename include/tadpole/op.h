// Finding, describing and running ops from C++.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tadpole/dtype.h"
#include "tadpole/export.h"
#include "tadpole/ndarray.h"

namespace tadpole {

using ArgumentValue = std::variant<int64_t, double, bool, DataType, std::vector<int64_t>>;

/// Arguments by name, such as {{"axis", 1}}. Those left out take their defaults.
using Arguments = std::vector<std::pair<std::string, ArgumentValue>>;

/// Inputs by name, such as {{"mask", mask}}. Optional ones that are left out are skipped, and the name of a
/// list may repeat.
using NamedInputs = std::vector<std::pair<std::string, NDArray>>;

/// kInt to kType are libnd4j's i, t, b and d argument lists.
enum class ParameterKind : uint8_t { kInput, kOutput, kInt, kFloat, kBool, kType };

enum class Presence : uint8_t {
  kRequired,
  kDefaulted,
  kOptional,  ///< May be left out, and has no default.

  /// An op's integer lists share the remaining integer arguments equally, one list after another. A list of
  /// inputs takes all the remaining inputs, and at least one.
  kList,
};

/// An input, output or argument, as its op declares it.
struct Parameter {
  std::string name;
  std::string help;
  Presence presence = Presence::kRequired;
  ArgumentValue default_value;  ///< Of a defaulted argument.
  TypeSet types;                ///< What an input accepts.
  bool read_on_cpu = false;     ///< An input that may be on the CPU when the others are on a GPU.
  bool broadcasts = false;      ///< An input of values that may be a scalar beside the others so marked.

  /// Of an integer argument that is a named choice: the word for each value from 0 on, and the name of its
  /// enum.
  std::vector<std::string> choices = {};
  std::string choice_type = {};

  /// Of an input: the input whose type a plain number or list takes here, or "".
  std::string numbers_like = {};
};

/// The value of a named choice for one of its words. The error for another word lists them.
TADPOLE_API int64_t choice_value(const Parameter& parameter, std::string_view word);

namespace detail {
struct OpDefinition;
}

/// A registered op. It is immutable, lives as long as the process, and may run on many threads at once.
class TADPOLE_API Op {
 public:
  explicit Op(const detail::OpDefinition& definition) : definition_(&definition) {}

  const std::string& name() const;
  const std::string& summary() const;
  uint64_t hash() const;
  std::vector<std::string> synonyms() const;
  const std::vector<Parameter>& parameters(ParameterKind kind) const;

  /// The results are new arrays in C order.
  std::vector<NDArray> run(const std::vector<NDArray>& inputs, const Arguments& arguments = {}) const;

  /// The same, but an element-wise op, pad or a slice lays its result's axes out in the order of its inputs'.
  /// That is faster if they are transposed.
  std::vector<NDArray> run_keeping_layout(const std::vector<NDArray>& inputs, const Arguments& arguments = {},
                                          const NamedInputs& named = {}) const;

  /// Outputs have the results' types and shapes, and any strides. They may overlap inputs.
  void run_into(const std::vector<NDArray>& inputs, const std::vector<NDArray>& outputs,
                const Arguments& arguments = {}) const;

  /// The results as placeholders. An input may be a placeholder too, unless a shape depends on its values.
  std::vector<NDArray> infer(const std::vector<NDArray>& inputs, const Arguments& arguments = {}) const;

  // The same as run, run_into and infer above, with further inputs by name.
  std::vector<NDArray> run(const std::vector<NDArray>& inputs, const Arguments& arguments,
                           const NamedInputs& named) const;
  void run_into(const std::vector<NDArray>& inputs, const std::vector<NDArray>& outputs,
                const Arguments& arguments, const NamedInputs& named) const;
  std::vector<NDArray> infer(const std::vector<NDArray>& inputs, const Arguments& arguments,
                             const NamedInputs& named) const;

 private:
  const detail::OpDefinition* definition_;
};

/// By name or synonym. The error for an unknown name gives the nearest ones.
TADPOLE_API Op find_op(std::string_view name);

/// By the op_hash of a name or synonym.
TADPOLE_API Op find_op(uint64_t hash);

/// In order of name.
TADPOLE_API std::vector<Op> all_ops();

/// Loads a shared library, which runs its code, and registers all the ops that it declares. If one is faulty
/// or its name is taken, it throws and registers none. The library stays loaded, and loading it again changes
/// nothing.
TADPOLE_API void load_ops(const std::string& path);

/// libnd4j's 64-bit hash of an op name.
TADPOLE_API uint64_t op_hash(std::string_view name);

}  // namespace tadpole
