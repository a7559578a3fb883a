"""Stand-ins for other array libraries, which offer DLPack over a NumPy array's memory."""

import ctypes

import numpy as np

CUDA = 2
_DEVICE_OFFSET = 40  # of dl_tensor.device in a DLManagedTensorVersioned

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_rename = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_SetName", ctypes.pythonapi)
)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_USED = b"used_dltensor_versioned"
_API_NAME = b"dlpack_exchange_api"


class Versioned:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class Legacy(Versioned):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class WithNamespace(Versioned):
    def __array_namespace__(self):
        return WithNamespace

    @staticmethod
    def from_dlpack(producer):
        return WithNamespace(np.from_dlpack(producer))


class OnGpu(Versioned):
    """Claims to lie on a GPU that no machine has, and records the streams that it is asked for."""

    DEVICE = (CUDA, 1000)

    def __init__(self, array, current_stream=None):
        super().__init__(array)
        self.__cuda_array_interface__ = {"stream": current_stream}
        self.asked = []

    def __dlpack_device__(self):
        return self.DEVICE

    def capsule(self):
        capsule = self.array.__dlpack__(max_version=(1, 0))
        device = _pointer_in(capsule, b"dltensor_versioned") + _DEVICE_OFFSET
        (ctypes.c_int32 * 2).from_address(device)[:] = self.DEVICE
        return capsule

    def __dlpack__(self, *, stream, **keywords):
        self.asked.append(stream)
        return self.capsule()


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(ctypes.c_void_p))
def _from_object(array, managed):
    capsule = array.capsule()
    managed[0] = _pointer_in(capsule, b"dltensor_versioned")
    return _rename(capsule, _USED)


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.POINTER(ctypes.c_void_p))
def _current_stream(kind, device, stream):
    stream[0] = OnGpuWithTable.STREAM if (kind, device) == OnGpu.DEVICE else 0
    return 0


def _address(function):
    return ctypes.cast(function, ctypes.c_void_p).value


_TABLE = (ctypes.c_uint64 * 7)(1 | 2 << 32, 0, 0, _address(_from_object), 0, 0, _address(_current_stream))


class OnGpuWithTable(OnGpu):
    """Offers DLPack 1.2's C functions, as PyTorch does."""

    STREAM = 0x7700
    __dlpack_c_exchange_api__ = _new_capsule(ctypes.addressof(_TABLE), _API_NAME, None)
