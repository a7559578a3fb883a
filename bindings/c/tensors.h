// Between DLPack's descriptions and NDArray.
#pragma once

#include <vector>

#include "array/function_ref.h"
#include "bindings/c/errors.h"
#include "tadpole/ndarray.h"
#include "tadpole/tadpole.h"

namespace tadpole::c_api {

DataType from_dlpack(DLDataType type);
DLDataType to_dlpack(DataType type);
Device from_dlpack(const DLDevice& device);
DLDevice to_dlpack(Device device);

/// A placeholder if the tensor has null data.
NDArray from_dlpack(const DLTensor& tensor);

/// Points at the array's own shape and strides.
DLTensor to_dlpack(const NDArray& array);

/// Takes shared ownership of the `count` arrays that `make` gives. Nothing can fail once it has returned.
tp_result* make_result(size_t count, FunctionRef<std::span<const NDArray>()> make);

inline tp_result* make_result(std::span<const NDArray> arrays) {
  return make_result(arrays.size(), [&] { return arrays; });
}

const NDArray& array_of(const tp_result* result, size_t index);

/// Sets `*result` to the one array that `make` returns, or to null on failure.
template <typename Make>
tp_error* give_result(tp_result** result, Make make) {
  if (result != nullptr) *result = nullptr;
  return guarded([&] {
    non_null(result, "result");
    const NDArray array = make();
    *result = make_result({&array, 1});
  });
}

}  // namespace tadpole::c_api
