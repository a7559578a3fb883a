// Macros that declare an op, in libnd4j's vocabulary. An op is DECLARE_TYPES, DECLARE_SHAPE_FN and
// CUSTOM_OP_IMPL in one source file, in any order; each is followed by an ordinary function body.
#pragma once

#include "tadpole/config.h"
#include "tadpole/error.h"
#include "tadpole/op_declaration.h"
#include "tadpole/type_boilerplate.h"

// A program's own op takes precedence over a built-in one of the same name, so a later release that adds the
// name does not change what the program runs.
#ifndef TADPOLE_BUILT_IN
#define TADPOLE_BUILT_IN false
#endif

/// For `#if NOT_EXCLUDED(OP_name)`. A selective build defines OP_name as -1 for each op that it leaves out.
#define NOT_EXCLUDED(OP) ((OP) >= 0)

/// Names the op's inputs, outputs and arguments through `op`, an OpBuilder.
#define DECLARE_TYPES(NAME) static void tadpole_declare_##NAME(::tadpole::OpBuilder& op)

/// Checks the call in `block`, a Context, and returns the outputs' types and shapes.
#define DECLARE_SHAPE_FN(NAME) \
  static ::tadpole::OutputShapes tadpole_shape_##NAME([[maybe_unused]] ::tadpole::Context& block)

/// Registers the op and opens its body, which fills the outputs of `block`. INPUTS, TARGS and IARGS count the
/// required inputs (or -1, with a list of them), float arguments and integer arguments. INPLACE says that the
/// body is right even when output 0 is input 0; any other overlap is removed before it runs.
#define CUSTOM_OP_IMPL(NAME, INPUTS, OUTPUTS, INPLACE, TARGS, IARGS)                                         \
  DECLARE_TYPES(NAME);                                                                                       \
  DECLARE_SHAPE_FN(NAME);                                                                                    \
  static void tadpole_body_##NAME(::tadpole::Context& block);                                                \
  [[maybe_unused]] static const bool tadpole_registered_##NAME =                                             \
      ::tadpole::detail::register_op({#NAME, INPUTS, OUTPUTS, INPLACE, TARGS, IARGS, tadpole_declare_##NAME, \
                                      tadpole_shape_##NAME, tadpole_body_##NAME, TADPOLE_BUILT_IN});         \
  static void tadpole_body_##NAME(::tadpole::Context& block)

#define DECLARE_SYN(SYNONYM, NAME)                               \
  [[maybe_unused]] static const bool tadpole_synonym_##SYNONYM = \
      ::tadpole::detail::register_synonym(#SYNONYM, #NAME, TADPOLE_BUILT_IN)

#define INPUT_VARIABLE(INDEX) block.input(INDEX)
#define OUTPUT_VARIABLE(INDEX) block.output(INDEX)

// An argument by position or by name, or its default.
#define INT_ARG(KEY) block.int_arg(KEY)
#define T_ARG(KEY) block.float_arg(KEY)
#define B_ARG(KEY) block.bool_arg(KEY)
#define D_ARG(KEY) block.type_arg(KEY)

/// Fails the call with the parts joined (strings, numbers, types, shapes), after the op's name.
#define REQUIRE_TRUE(CONDITION, ...) \
  ((CONDITION) ? void() : ::tadpole::fail(::tadpole::ErrorCode::kInvalidArgument, __VA_ARGS__))
