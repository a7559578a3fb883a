#include "bindings/c/tensors.h"

#include <bit>
#include <cstring>
#include <memory>

#include "array/type_error.h"
#include "bindings/c/errors.h"

struct tp_result {
  struct Output {
    explicit Output(const tadpole::NDArray& made) : array(made), tensor(tadpole::c_api::to_dlpack(array)) {}

    tadpole::NDArray array;
    DLTensor tensor;
  };

  std::vector<Output> outputs;
};

namespace tadpole::c_api {

Device from_dlpack(const DLDevice& device) {
  // Read as an integer: a newer DLPack has device types that this header's enum cannot hold.
  int32_t type = 0;
  static_assert(sizeof(type) == sizeof(device.device_type));
  std::memcpy(&type, &device.device_type, sizeof(type));
  if (type == kDLCPU || type == kDLCUDAHost) return {};
  if (type == kDLCUDA || type == kDLCUDAManaged) return {DeviceType::kCuda, device.device_id};
  fail(ErrorCode::kUnsupported, "DLPack device type ", type,
       " is not supported; expected CPU or CUDA memory");
}

DataType from_dlpack(DLDataType type) {
  if (type.lanes == 1 && (type.bits == 8 || type.bits == 16 || type.bits == 32 || type.bits == 64)) {
    const auto widened = [&](DataType narrowest) {
      return static_cast<DataType>(static_cast<int>(narrowest) + std::countr_zero(type.bits) - 3);
    };
    if (type.code == kDLFloat && type.bits == 32) return DataType::kFloat32;
    if (type.code == TP_DL_BOOL && type.bits == 8) return DataType::kBool;
    if (type.code == kDLInt) return widened(DataType::kInt8);
    if (type.code == kDLUInt) return widened(DataType::kUInt8);
    if (type.code == kDLFloat && type.bits == 64) return DataType::kFloat64;
    if (type.code == kDLFloat && type.bits == 16) return DataType::kFloat16;
    if (type.code == kDLBfloat && type.bits == 16) return DataType::kBFloat16;
  }
  fail_type(
      "unknown type (DLPack code ", type.code, ", ", type.bits, " bits, ", type.lanes,
      " lanes); expected bool, an integer of 8 to 64 bits, bfloat16 or a float of 16 to 64 bits, in one "
      "lane");
}

DLDataType to_dlpack(DataType type) {
  uint8_t code = kDLFloat;
  if (type == DataType::kBool) code = TP_DL_BOOL;
  if (type == DataType::kBFloat16) code = kDLBfloat;
  if (is_signed_integer(type)) code = kDLInt;
  if (is_unsigned_integer(type)) code = kDLUInt;
  return {code, static_cast<uint8_t>(8 * size_of(type)), 1};
}

DLDevice to_dlpack(Device device) {
  return {static_cast<DLDeviceType>(device.type), device.id};
}

[[gnu::flatten]] NDArray from_dlpack(const DLTensor& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) {
    fail(ErrorCode::kInvalidArgument, "the rank is ", tensor.ndim, "; expected 0 to ", kMaxRank);
  }
  const auto rank = static_cast<size_t>(tensor.ndim);
  const Shape shape(std::span(rank != 0 ? non_null(tensor.shape, "shape") : nullptr, rank));
  const DataType dtype = from_dlpack(tensor.dtype);
  const Device device = from_dlpack(tensor.device);
  if (tensor.data == nullptr) return NDArray::placeholder(dtype, shape, device);
  if (tensor.byte_offset > PTRDIFF_MAX || tensor.byte_offset > ~reinterpret_cast<uintptr_t>(tensor.data)) {
    fail(ErrorCode::kInvalidArgument, "byte_offset ", tensor.byte_offset, " overflows the address space");
  }
  const Shape strides(std::span(tensor.strides, tensor.strides != nullptr ? rank : 0));
  return NDArray::wrap(static_cast<std::byte*>(tensor.data) + tensor.byte_offset, dtype, shape, strides,
                       device);
}

DLTensor to_dlpack(const NDArray& array) {
  DLTensor tensor{};
  tensor.data = array.bytes();
  tensor.device = to_dlpack(array.device());
  tensor.ndim = array.rank();
  tensor.dtype = to_dlpack(array.dtype());
  tensor.shape = const_cast<int64_t*>(array.shape().data());
  tensor.strides = const_cast<int64_t*>(array.strides().data());
  return tensor;
}

tp_result* make_result(size_t count, FunctionRef<std::span<const NDArray>()> make) {
  auto result = std::make_unique<tp_result>();
  result->outputs.reserve(count);
  for (const NDArray& array : make()) result->outputs.emplace_back(array);
  return result.release();
}

const NDArray& array_of(const tp_result* result, size_t index) {
  if (index >= non_null(result, "result")->outputs.size()) {
    fail(ErrorCode::kInvalidArgument, "index is ", index, ", but the result has ", result->outputs.size(),
         " tensor(s)");
  }
  return result->outputs[index].array;
}

}  // namespace tadpole::c_api

size_t tp_result_count(const tp_result* result) {
  return result != nullptr ? result->outputs.size() : 0;
}

const DLTensor* tp_result_tensor(const tp_result* result, size_t index) {
  return index < tp_result_count(result) ? &result->outputs[index].tensor : nullptr;
}

tp_error* tp_result_share_with_stream(const tp_result* result, void* stream) {
  using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)
  return guarded([&] {
    for (const tp_result::Output& output : non_null(result, "result")->outputs)
      output.array.share_with_stream(stream);
  });
}

void tp_result_free(tp_result* result) {
  delete result;
}
