#include <cstring>

#include "helpers/common/index_fault.h"
#include "helpers/transfer.h"
#include "tadpole/stream.h"

namespace tadpole {
namespace {

NDArray bytes_of(IndexFault& fault) {
  return NDArray::wrap(&fault, DataType::kBool, {sizeof(IndexFault)});
}

void reset(const NDArray& record) {
  IndexFault none{};
  helpers::transfer(bytes_of(none), record);
}

}  // namespace

DeferredErrors::DeferredErrors(Device device) {
  const StreamScope default_stream(nullptr);  // the record may outlive any other
  record_ = NDArray::empty(DataType::kBool, {sizeof(IndexFault)}, device);
  reset(record_);
}

void DeferredErrors::check() {
  IndexFault fault{};
  helpers::transfer(record_, bytes_of(fault));
  if (fault.described == 0) return;
  reset(record_);
  try {
    fail_for(fault);
  } catch (const Error& error) {
    fail(error.code(), std::string_view(fault.op, strnlen(fault.op, sizeof(fault.op))), ": ", error.what());
  }
}

}  // namespace tadpole
