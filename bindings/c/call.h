// Reading a tp_call, and the other structs and lists that callers fill.
#pragma once

#include <cstddef>
#include <span>

#include "bindings/c/deferred.h"
#include "bindings/c/errors.h"
#include "ops/framework/execution.h"

namespace tadpole::c_api {

/// `first_size` is the struct's as first released. Callers built against it must keep working when fields are
/// appended.
template <typename Struct>
Struct& sized_struct(Struct* pointer, const char* name, const char* type,
                     size_t first_size = sizeof(Struct)) {
  if (non_null(pointer, name)->struct_size < first_size) {
    fail(ErrorCode::kInvalidArgument, "struct_size is ", pointer->struct_size, "; expected sizeof(", type,
         "), ", sizeof(Struct));
  }
  return *pointer;
}

inline void require_call(const tp_call* call) {
  sized_struct(call, "call", "tp_call", offsetof(tp_call, stream) + sizeof(void*));
}

inline detail::StreamChoice stream_of(const tp_call* call) {
  const bool has_deferred = call->struct_size >= offsetof(tp_call, deferred) + sizeof(void*);
  return {call->stream, has_deferred && call->deferred != nullptr ? &call->deferred->errors : nullptr};
}

inline size_t named_argument_count(const tp_call* call) {
  return call->struct_size >= offsetof(tp_call, num_arguments) + sizeof(size_t) ? call->num_arguments : 0;
}

inline const char* const* input_names_of(const tp_call* call) {
  return call->struct_size >= offsetof(tp_call, input_names) + sizeof(void*) ? call->input_names : nullptr;
}

/// A flag of a later release is refused, since its meaning would be lost.
inline bool keeps_layout(const tp_call* call) {
  const uint64_t flags = call->struct_size >= offsetof(tp_call, flags) + sizeof(uint64_t) ? call->flags : 0;
  if ((flags & ~uint64_t{TP_CALL_KEEP_LAYOUT}) != 0) {
    fail(ErrorCode::kInvalidArgument, "flags is ", flags, "; expected 0 or TP_CALL_KEEP_LAYOUT");
  }
  return flags != 0;
}

inline bool has_listed_arguments(const tp_call* call) {
  return call->num_iargs != 0 || call->num_targs != 0 || call->num_bargs != 0 || call->num_dargs != 0;
}

/// Starts any error of `work` with the noun and the name.
template <typename Work>
void naming(const char* noun, const char* name, Work work) {
  if (name == nullptr) fail(ErrorCode::kInvalidArgument, noun, ": its name is null");
  try {
    work();
  } catch (...) {
    detail::rethrow_prefixed(detail::join_text(noun, " '", detail::printable(name), "'"));
  }
}

template <typename T>
std::span<const T> list_of(const T* items, size_t count, const char* name) {
  return {count != 0 ? non_null(items, name) : nullptr, count};
}

}  // namespace tadpole::c_api
