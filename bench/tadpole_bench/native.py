"""Tadpole through its C API, and the plain copy, both by ctypes."""

import ctypes as ct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .case import Array, Case
from .contender import BenchError, Contender

DLPACK_CPU = 1
DLPACK_CUDA = 2
DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
NUMPY_KINDS = {code: kind for kind, code in DLPACK_CODES.items()}


class DLDataType(ct.Structure):
    _fields_ = (("code", ct.c_uint8), ("bits", ct.c_uint8), ("lanes", ct.c_uint16))


class DLTensor(ct.Structure):
    _fields_ = (
        ("data", ct.c_void_p),
        ("device_type", ct.c_int32),
        ("device_id", ct.c_int32),
        ("ndim", ct.c_int32),
        ("code", ct.c_uint8),
        ("bits", ct.c_uint8),
        ("lanes", ct.c_uint16),
        ("shape", ct.POINTER(ct.c_int64)),
        ("strides", ct.POINTER(ct.c_int64)),
        ("byte_offset", ct.c_uint64),
    )


class Call(ct.Structure):
    _fields_ = (
        ("struct_size", ct.c_size_t),
        ("inputs", ct.POINTER(DLTensor)),
        ("num_inputs", ct.c_size_t),
        ("iargs", ct.POINTER(ct.c_int64)),
        ("num_iargs", ct.c_size_t),
        ("targs", ct.POINTER(ct.c_double)),
        ("num_targs", ct.c_size_t),
        ("bargs", ct.POINTER(ct.c_uint8)),
        ("num_bargs", ct.c_size_t),
        ("dargs", ct.POINTER(DLDataType)),
        ("num_dargs", ct.c_size_t),
        ("stream", ct.c_void_p),
        ("deferred", ct.c_void_p),
    )


Signatures = dict[str, tuple[Any, list[Any]]]

SIGNATURES: Signatures = {
    "tp_version": (ct.c_char_p, []),
    "tp_simd_target": (ct.c_char_p, []),
    "tp_set_thread_limit": (ct.c_void_p, [ct.c_int32]),
    "tp_allocated_bytes": (ct.c_size_t, []),
    "tp_error_message": (ct.c_char_p, [ct.c_void_p]),
    "tp_error_free": (None, [ct.c_void_p]),
    "tp_op_find": (ct.c_void_p, [ct.c_char_p, ct.c_void_p]),
    "tp_op_run": (ct.c_void_p, [ct.c_void_p, ct.c_void_p, ct.c_void_p]),
    "tp_result_count": (ct.c_size_t, [ct.c_void_p]),
    "tp_result_tensor": (ct.POINTER(DLTensor), [ct.c_void_p, ct.c_size_t]),
    "tp_result_free": (None, [ct.c_void_p]),
}


def load_library(path: Path) -> ct.CDLL:
    try:
        return ct.CDLL(str(path.resolve()))
    except OSError as error:
        raise BenchError(str(error)) from error


def dl_tensor(
    data: int, device_type: int, dtype: np.dtype[Any], shape: Sequence[int], strides: Sequence[int]
) -> DLTensor:
    extents = ct.c_int64 * len(shape)
    return DLTensor(
        data=data,
        device_type=device_type,
        ndim=len(shape),
        code=DLPACK_CODES[dtype.kind],
        bits=8 * dtype.itemsize,
        lanes=1,
        shape=extents(*shape),
        strides=extents(*strides),
    )


def describe(array: Array) -> DLTensor:
    strides = [stride // array.itemsize for stride in array.strides]
    return dl_tensor(array.ctypes.data, DLPACK_CPU, array.dtype, array.shape, strides)


def dtype_of(tensor: DLTensor) -> np.dtype[Any]:
    return np.dtype(f"{NUMPY_KINDS[tensor.code]}{tensor.bits // 8}")


def copy_to_numpy(tensor: DLTensor) -> Array:
    array = np.empty(tensor.shape[: tensor.ndim], dtype_of(tensor))
    if array.size:
        ct.memmove(array.ctypes.data, tensor.data + tensor.byte_offset, array.nbytes)
    return array


def build_call(case: Case, describe: Callable[[Array], DLTensor] = describe) -> Call:
    call = Call(struct_size=ct.sizeof(Call))
    lists: dict[str, tuple[Any, Any]] = {
        "inputs": (DLTensor, [describe(array) for array in case.inputs.values()]),
        "iargs": (ct.c_int64, case.iargs),
        "targs": (ct.c_double, case.targs),
        "bargs": (ct.c_uint8, case.bargs),
        "dargs": (DLDataType, [DLDataType(DLPACK_CODES[t.kind], 8 * t.itemsize, 1) for t in case.dargs]),
    }
    for name, (element, values) in lists.items():
        setattr(call, name, (element * len(values))(*values))
        setattr(call, f"num_{name}", len(values))
    return call


class Tadpole:
    name = "Tadpole"

    def __init__(self, path: Path, threads: int) -> None:
        self._library = load_library(path)
        self._declare(SIGNATURES)
        self._check(self._library.tp_set_thread_limit(threads))
        self.version = f"{self._library.tp_version().decode()} ({self._library.tp_simd_target().decode()})"

    def allocated_bytes(self) -> int:
        return int(self._library.tp_allocated_bytes())

    def _declare(self, signatures: Signatures) -> None:
        for name, (result, arguments) in signatures.items():
            function = getattr(self._library, name)
            function.restype, function.argtypes = result, arguments

    def _find(self, name: str) -> tuple[Any, ct.c_void_p]:
        """The function that runs it, and that function's first argument."""
        op = ct.c_void_p()
        self._check(self._library.tp_op_find(name.encode(), ct.byref(op)))
        return self._library.tp_op_run, op

    def _build_call(self, case: Case) -> Call:
        return build_call(case)

    def _read_output(self, tensor: DLTensor) -> Array:
        return copy_to_numpy(tensor)

    def _check(self, error: int | None) -> None:
        if error:
            message = self._library.tp_error_message(error).decode()
            self._library.tp_error_free(error)
            raise BenchError(message)

    def contenders(self, case: Case) -> list[Contender]:
        library = self._library
        run, op = self._find(case.op)
        free, result = library.tp_result_free, ct.c_void_p()
        call, result_address = ct.byref(self._build_call(case)), ct.byref(result)

        def run_and_free() -> None:
            if error := run(op, call, result_address):
                self._check(error)
            free(result)

        def outputs() -> list[Array]:
            self._check(run(op, call, result_address))
            count = library.tp_result_count(result)
            arrays = [self._read_output(library.tp_result_tensor(result, i).contents) for i in range(count)]
            free(result)
            return arrays

        return [Contender(case.op, run_and_free, outputs)]


class PlainCopy:
    """Reads half of the bytes that the work must move, and writes the other half."""

    name = "Copy"
    version = "memcpy"

    def __init__(self, path: Path, threads: int) -> None:
        self._copy = load_library(path).plain_copy
        self._copy.restype = None
        self._copy.argtypes = [ct.c_void_p, ct.c_void_p, ct.c_size_t, ct.c_size_t]
        self._threads = threads

    def contenders(self, case: Case) -> list[Contender]:
        size = case.bytes_moved() // 2
        target, source = (np.ones(size, np.uint8).ctypes.data_as(ct.c_void_p) for _ in range(2))

        def on(threads: int) -> Contender:
            return Contender(f"threads={threads}", lambda: self._copy(target, source, size, threads), None)

        return [on(threads) for threads in sorted({1, self._threads})]
