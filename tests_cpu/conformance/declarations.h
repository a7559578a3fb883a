// What the library declares about its ops, read through the C API.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "conformance/case.h"
#include "tadpole/tadpole.h"

namespace conformance {

/// The ops that were registered at the first call, but for the tests' own, whose names begin with "test_".
const std::vector<const tp_op*>& built_in_ops();

/// The names of the built-in ops that are not in `seen`.
std::vector<std::string> ops_missing_from(const std::set<const tp_op*>& seen);

/// Throws a Mismatch for an unknown name.
const tp_op* op_named(const std::string& name);

std::vector<tp_param> parameters_of(const tp_op* op, int32_t kind);

/// Where each of the case's inputs stands among the op's. A skipped input leaves a gap.
std::vector<size_t> input_positions(const Case& test);

/// The arguments in the call's four lists, by name. A list points into the call's iargs.
std::vector<tp_argument> named_arguments(const tp_op* op, const tp_call& call);

}  // namespace conformance
