// A tp_op* is the address of the op's definition.
#pragma once

#include "bindings/c/errors.h"
#include "ops/framework/definition.h"

namespace tadpole::c_api {

inline const tp_op* handle_of(const detail::OpDefinition& definition) {
  return reinterpret_cast<const tp_op*>(&definition);
}

inline const detail::OpDefinition& definition_of(const tp_op* op) {
  return *reinterpret_cast<const detail::OpDefinition*>(non_null(op, "op"));
}

}  // namespace tadpole::c_api
