#include "bindings/c/errors.h"

#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>

#include "array/type_error.h"

struct tp_error {
  int32_t code;
  bool is_type_error;
  const char* message;  // in the same allocation
};

namespace tadpole::c_api {
namespace {

static_assert(static_cast<int>(ErrorCode::kInvalidArgument) == TP_ERROR_INVALID_ARGUMENT &&
              static_cast<int>(ErrorCode::kInternal) == TP_ERROR_INTERNAL);

tp_error out_of_memory{TP_ERROR_OUT_OF_MEMORY, false, "out of memory"};

tp_error* make_error(ErrorCode code, const char* message, bool is_type_error = false) {
  const size_t bytes = std::strlen(message) + 1;
  auto* block = static_cast<char*>(std::malloc(sizeof(tp_error) + bytes));
  if (block == nullptr) return &out_of_memory;
  std::memcpy(block + sizeof(tp_error), message, bytes);
  return new (block) tp_error{static_cast<int32_t>(code), is_type_error, block + sizeof(tp_error)};
}

}  // namespace

tp_error* current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return make_error(error.code(), error.what(), is_type_error(error));
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  } catch (const std::exception& error) {
    return make_error(ErrorCode::kInternal, error.what());
  } catch (...) {
    if (!std::current_exception()) throw;  // a cancelled thread is unwinding, and stopping that aborts
    return make_error(ErrorCode::kInternal, "an unknown exception was thrown");
  }
}

}  // namespace tadpole::c_api

int32_t tp_error_code(const tp_error* error) {
  return error != nullptr ? error->code : TP_OK;
}

int32_t tp_error_is_type_error(const tp_error* error) {
  return error != nullptr && error->is_type_error ? 1 : 0;
}

const char* tp_error_message(const tp_error* error) {
  return error != nullptr ? error->message : "";
}

void tp_error_free(tp_error* error) {
  if (error != &tadpole::c_api::out_of_memory) std::free(error);
}
