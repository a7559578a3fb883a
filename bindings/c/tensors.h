// Between DLPack's descriptions and NDArray.
#pragma once

#include <vector>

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

/// Takes shared ownership of the arrays.
tp_result* make_result(std::span<const NDArray> arrays);

}  // namespace tadpole::c_api
