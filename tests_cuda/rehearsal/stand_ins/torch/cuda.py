"""Memory, streams and events, over the emulator in the library that LD_LIBRARY_PATH gives."""

import ctypes as ct
import time
import weakref
from functools import cache

DLPACK_DEVICES = {"cpu": 1, "cuda": 2}

_current_stream = None


@cache
def _runtime():
    return ct.CDLL("libtadpole.so.0")


def _check(status):
    if status:
        raise RuntimeError(f"CUDA error {status}")


def allocate(size):
    """A buffer in the emulator's device memory, which is freed with its last view."""
    address = ct.c_void_p()
    _check(_runtime().emulated_malloc(ct.byref(address), ct.c_size_t(size)))
    buffer = (ct.c_char * size).from_address(address.value)
    weakref.finalize(buffer, _runtime().emulated_free, address)
    return buffer


def relabel(capsule, device):
    """Makes a DLPack capsule say that its tensor is on the device."""
    pointer_in = ct.PYFUNCTYPE(ct.c_void_p, ct.py_object, ct.c_char_p)(("PyCapsule_GetPointer", ct.pythonapi))
    _runtime().emulated_relabel(ct.c_void_p(pointer_in(capsule, b"dltensor")), DLPACK_DEVICES[device])
    return capsule


def wait():
    """Runs only the current stream, so work that the benchmark queues on another gives a wrong result."""
    stream = _current_stream.cuda_stream if _current_stream else None
    _check(_runtime().emulated_stream_synchronize(ct.c_void_p(stream)))


def is_available():
    return True


def get_device_name():
    return "the CUDA emulator"


def empty_cache():
    wait()


class Stream:
    def __init__(self):
        handle = ct.c_void_p()
        _check(_runtime().emulated_stream_create(ct.byref(handle)))
        self.cuda_stream = handle.value


def set_stream(stream):
    global _current_stream
    _current_stream = stream


def current_stream(device=None):
    return _current_stream


class Event:
    def __init__(self, enable_timing=False):
        self._timed, self._complete = enable_timing, False

    def record(self):
        wait()
        self._seconds = time.perf_counter()

    def synchronize(self):
        self._complete = True

    def elapsed_time(self, end):
        if not (self._timed and end._timed and end._complete):
            raise RuntimeError("both events must be timed, and complete")
        return 1e3 * (end._seconds - self._seconds)
