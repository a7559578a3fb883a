// Every op in the process, by name, synonym and hash. Definitions never move or go away.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "array/function_ref.h"
#include "ops/framework/definition.h"

namespace tadpole::detail {

/// Registers the ops and synonyms that this thread declares during `declare`, and returns their number. If
/// one is faulty or its name is taken, it throws and registers none.
size_t register_all_or_none(FunctionRef<void()> declare);

const OpDefinition& lookup_op(std::string_view name);
const OpDefinition& lookup_op(uint64_t hash);

/// Passes over a program's own ops. Only a selective build lacks a name that the library asks for.
const OpDefinition& lookup_built_in_op(std::string_view name);

/// In order of name; null past the end. They cannot fail, since the C API has no way to say so.
const OpDefinition* registered_op(size_t index) noexcept;
const char* synonym_of(const OpDefinition& op, size_t index) noexcept;

std::vector<const OpDefinition*> registered_ops();

}  // namespace tadpole::detail
