// From a run-time DataType to a template argument.
#pragma once

#include <type_traits>

#include "tadpole/config.h"
#include "tadpole/dtype.h"
#include "tadpole/error.h"

namespace tadpole {

/// False for a type that a selective build leaves out.
constexpr bool is_built(DataType type) {
  return ((TADPOLE_BUILT_TYPE_BITS >> static_cast<int>(type)) & 1) != 0;
}

namespace detail {

[[noreturn]] TADPOLE_API void fail_dispatch(DataType type, TypeSet accepted);

template <typename T, typename Visitor>
bool visit_if_match(DataType type, Visitor& visitor) {
  if constexpr (is_built(dtype_of<T>())) {
    if (type == dtype_of<T>()) {
      visitor(std::type_identity<T>{});
      return true;
    }
  }
  return false;
}

}  // namespace detail

/// Calls visitor(std::type_identity<T>{}) for the T in the list that `type` stands for, or throws.
template <typename... Types, typename Visitor>
void visit_type(DataType type, TypeList<Types...> list, Visitor&& visitor) {
  if (!(detail::visit_if_match<Types>(type, visitor) || ...)) detail::fail_dispatch(type, list);
}

}  // namespace tadpole

#define ALL_TYPES (::tadpole::AllTypes{})
#define NUMERIC_TYPES (::tadpole::NumericTypes{})
#define INTEGER_TYPES (::tadpole::IntegerTypes{})
#define FLOAT_TYPES (::tadpole::FloatTypes{})
#define MASK_TYPES (::tadpole::MaskTypes{})

// NOLINTBEGIN(bugprone-macro-parentheses): FUNCTION is a template name and ARGUMENTS brings its own

/// BUILD_SINGLE_SELECTOR(x.dtype(), fill, (x, 1), FLOAT_TYPES) calls fill<T>(x, 1).
#define BUILD_SINGLE_SELECTOR(TYPE, FUNCTION, ARGUMENTS, TYPES) \
  ::tadpole::visit_type(                                        \
      TYPE, TYPES, [&]<typename TadpoleX>(std::type_identity<TadpoleX>) { FUNCTION<TadpoleX> ARGUMENTS; })

/// As BUILD_SINGLE_SELECTOR, for FUNCTION<X, Y>.
#define BUILD_DOUBLE_SELECTOR(X_TYPE, Y_TYPE, FUNCTION, ARGUMENTS, X_TYPES, Y_TYPES)              \
  ::tadpole::visit_type(X_TYPE, X_TYPES, [&]<typename TadpoleX>(std::type_identity<TadpoleX>) {   \
    ::tadpole::visit_type(Y_TYPE, Y_TYPES, [&]<typename TadpoleY>(std::type_identity<TadpoleY>) { \
      FUNCTION<TadpoleX, TadpoleY> ARGUMENTS;                                                     \
    });                                                                                           \
  })

// NOLINTEND(bugprone-macro-parentheses)
