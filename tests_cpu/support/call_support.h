// Short ways to describe a C API call and to expect an error, for tests.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "tadpole/error.h"
#include "tadpole/tadpole.h"

namespace support {

inline constexpr DLDataType kBool{TP_DL_BOOL, 8, 1};
inline constexpr DLDataType kInt8{kDLInt, 8, 1};
inline constexpr DLDataType kInt64{kDLInt, 64, 1};
inline constexpr DLDataType kFloat16{kDLFloat, 16, 1};
inline constexpr DLDataType kFloat32{kDLFloat, 32, 1};

using Fragments = std::initializer_list<std::string_view>;

inline DLTensor cpu_tensor(void* data, DLDataType type, std::span<int64_t> shape,
                           int64_t* strides = nullptr) {
  return {data, {kDLCPU, 0}, static_cast<int>(shape.size()), type, shape.data(), strides, 0};
}

inline tp_call call_of(std::span<const DLTensor> inputs, std::span<const int64_t> iargs = {}) {
  tp_call call{};
  call.struct_size = sizeof(tp_call);
  call.inputs = inputs.data();
  call.num_inputs = inputs.size();
  call.iargs = iargs.data();
  call.num_iargs = iargs.size();
  return call;
}

inline testing::AssertionResult is_error(int32_t code, std::string_view message, int32_t expected_code,
                                         Fragments fragments) {
  bool matches = code == expected_code;
  for (const std::string_view fragment : fragments)
    matches &= message.find(fragment) != std::string_view::npos;
  return testing::AssertionResult(matches) << "code " << code << ": " << message;
}

/// Frees the error.
inline testing::AssertionResult fails_with(tp_error* error, int32_t code, Fragments fragments = {}) {
  testing::AssertionResult result = is_error(tp_error_code(error), tp_error_message(error), code, fragments);
  tp_error_free(error);
  return result;
}

inline testing::AssertionResult is_invalid(tp_error* error, Fragments fragments = {}) {
  return fails_with(error, TP_ERROR_INVALID_ARGUMENT, fragments);
}

inline testing::AssertionResult succeeds(tp_error* error) {
  return fails_with(error, TP_OK);
}

template <typename Action>
testing::AssertionResult throws(const Action& action, Fragments fragments = {},
                                tadpole::ErrorCode code = tadpole::ErrorCode::kInvalidArgument) {
  try {
    action();
  } catch (const tadpole::Error& error) {
    return is_error(static_cast<int32_t>(error.code()), error.what(), static_cast<int32_t>(code), fragments);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

inline const tp_op* op_named(const char* name) {
  const tp_op* op = nullptr;
  EXPECT_TRUE(succeeds(tp_op_find(name, &op)));
  return op;
}

}  // namespace support
