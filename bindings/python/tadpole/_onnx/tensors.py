"""Reads ONNX's domains, types, tensors and attributes."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tadpole._onnx.emitter import Array

_DTYPES = {
    "BOOL": "bool",
    "FLOAT16": "float16",
    "BFLOAT16": "bfloat16",
    "FLOAT": "float32",
    "DOUBLE": "float64",
} | {f"{kind}{bits}".upper(): f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)}

# A few bytes can describe a sparse tensor of any size.
_MAX_SPARSE_SIZE = 1 << 28


def domain_of(owner: onnx.NodeProto | onnx.FunctionProto | onnx.OperatorSetIdProto) -> str:
    return "" if owner.domain == "ai.onnx" else str(owner.domain)


def dtype_of(element_type: int) -> str:
    names = onnx.TensorProto.DataType
    name = names.Name(element_type) if element_type in names.values() else f"number {element_type}"
    if name not in _DTYPES:
        raise ValueError(f"Tadpole has no type for {name}")
    return _DTYPES[name]


def has_rank(declared: onnx.TypeProto) -> bool:
    return bool(declared.tensor_type.elem_type and declared.tensor_type.HasField("shape"))


def type_of(declared: onnx.TypeProto) -> tuple[str, list[int | str | None]]:
    """Gives the element type, and for each axis its length, its symbol or None."""
    kind = declared.WhichOneof("value")
    if kind not in ("tensor_type", None):
        raise ValueError(f"it is of {kind.replace('_', ' ')}; expected a tensor")
    if not has_rank(declared):
        raise ValueError("its type or its rank is unknown; declare both in the model's value_info")
    return dtype_of(declared.tensor_type.elem_type), [
        _length_of(dim) for dim in declared.tensor_type.shape.dim
    ]


def _length_of(dim: onnx.TensorShapeProto.Dimension) -> int | str | None:
    # Exporters also write -1 or "?" for a length with no name.
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None
    return dim.dim_param if isinstance(dim.dim_param, str) and dim.dim_param not in ("", "?", "-1") else None


def array_of(tensor: onnx.TensorProto | onnx.SparseTensorProto, folder: Path | None) -> Array:
    """`folder` is the model's, outside of which onnx reads no external data."""
    if any(length < 0 for length in tensor.dims):
        raise ValueError(f"a tensor has the shape {list(tensor.dims)}")
    if isinstance(tensor, onnx.SparseTensorProto):
        return _dense(array_of(tensor.values, folder), array_of(tensor.indices, folder), list(tensor.dims))
    dtype = dtype_of(tensor.data_type)
    if onnx.external_data_helper.uses_external_data(tensor):
        _require_data_file(tensor, folder)
    try:
        array: Array = onnx.numpy_helper.to_array(tensor, str(folder))
    except (ValueError, TypeError) as error:
        raise ValueError(f"its data cannot be read as {dtype} {list(tensor.dims)}: {error}") from None
    return array


def _require_data_file(tensor: onnx.TensorProto, folder: Path | None) -> None:
    if folder is None:
        raise ValueError(
            "its data is in another file; pass the model's path, or load the model with its data"
        )
    entries = {entry.key: entry.value for entry in tensor.external_data}
    for key, value in entries.items():
        if not isinstance(key, str) or not isinstance(value, str):
            raise ValueError(f"its external data has the entry {key!r}: {value!r}, which is not UTF-8")
        if key in ("offset", "length") and not value.isdecimal():
            raise ValueError(f"the {key} of its external data is {value!r}; expected a number of bytes")
    # Of a missing file, onnx says only that it is not a regular one.
    path = folder / entries.get("location", "")
    if not os.path.lexists(path):
        raise ValueError(f"its data belongs in {str(path)!r}, which is missing")


def _dense(values: Array, indices: Array, shape: list[int]) -> Array:
    if math.prod(shape) > _MAX_SPARSE_SIZE:
        raise ValueError(
            f"a sparse tensor has the shape {shape}; expected at most {_MAX_SPARSE_SIZE} elements"
        )
    count = values.size
    if values.ndim != 1 or indices.dtype != np.int64 or indices.shape not in [(count,), (count, len(shape))]:
        raise ValueError(
            f"a sparse tensor of rank {len(shape)} has values of shape {list(values.shape)} and "
            f"{indices.dtype} indices of shape {list(indices.shape)}; "
            "expected [n], and int64 [n] or [n, rank]"
        )
    dense = np.zeros(shape, values.dtype)
    target, coordinates = (dense.reshape(-1), indices[:, None]) if indices.ndim == 1 else (dense, indices)
    if ((coordinates < 0) | (coordinates >= target.shape)).any():
        raise ValueError(f"a sparse tensor has an index outside its shape, {shape}")
    target[tuple(coordinates.T)] = values
    return dense


def attribute_value(attribute: onnx.AttributeProto, folder: Path | None) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    if isinstance(value, onnx.TensorProto | onnx.SparseTensorProto):
        return array_of(value, folder)
    return value.decode(errors="replace") if isinstance(value, bytes) else value
