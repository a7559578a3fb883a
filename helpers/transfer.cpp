#include "helpers/transfer.h"

#include "array/overlap.h"
#include "array/type_error.h"
#include "helpers/dispatch.h"
#include "runtime/device.h"

namespace tadpole {
namespace {

void require_copyable(const NDArray& from, Device device) {
  require_usable(from.device());
  require_usable(device);
  if (!from.has_values()) fail(ErrorCode::kNeedsValues, "a placeholder has no elements to copy");
  if (on_cuda(from) && device.type == DeviceType::kCuda && from.device() != device) {
    fail(ErrorCode::kUnsupported, "cannot copy from ", from.device(), " to ", device, "; go through the CPU");
  }
}

void require_destination(const NDArray& from, const NDArray& to) {
  if (from.dtype() != to.dtype() || from.shape() != to.shape()) {
    const std::string message = detail::join_text("'to' is ", to.dtype(), " ", to.shape(), "; expected ",
                                                  from.dtype(), " ", from.shape());
    if (from.dtype() != to.dtype()) fail_type(message);
    fail(ErrorCode::kInvalidArgument, message);
  }
  if (!to.has_values())
    fail(ErrorCode::kInvalidArgument, "'to' has null data, but its shape is ", to.shape());
  if (self_overlap(to) != Overlap::kNo) {
    fail(ErrorCode::kInvalidArgument, "'to' may overlap itself: shape ", to.shape(), " with strides ",
         to.strides());
  }
}

}  // namespace

void helpers::transfer(const NDArray& from, const NDArray& to) {
  require_copyable(from, to.device());
  require_destination(from, to);
  if (to.size() == 0) return;
  const DeviceScope scope(on_cuda(to) ? to.device() : from.device());
  require_on_device(from, "from");
  require_on_device(to, "to");
  if (on_cuda(from) == on_cuda(to)) return copy(overlap(from, to) == Overlap::kNo ? from : from.copy(), to);

  // Only C order crosses the bus; each side handles its own strides.
  const NDArray source = from.contiguous();
  const NDArray target = to.is_contiguous() ? to : NDArray::empty(to.dtype(), to.shape(), to.device());
  const auto send = on_cuda(to) ? cuda_runtime()->upload : cuda_runtime()->download;
  send(target.bytes(), source.bytes(), static_cast<size_t>(to.size() * to.item_size()));
  if (!to.is_contiguous()) copy(target, to);
}

// These two are defined here because array/ cannot depend on the kernels.

NDArray NDArray::copy() const {
  require_copyable(*this, device_);
  const DeviceScope scope(device_);
  require_on_device(*this, "from");
  NDArray result = empty(dtype_, shape_, device_);
  helpers::copy(*this, result);
  return result;
}

NDArray NDArray::to(Device device) const {
  if (device == device_) return *this;
  require_copyable(*this, device);
  NDArray result = empty(dtype_, shape_, device);
  helpers::transfer(*this, result);
  return result;
}

}  // namespace tadpole
