"""What the core must know of particular array libraries. It finds them in `sys.modules`, and imports none."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

_DLPACK_GPUS = (2, 13)  # kDLCUDA and kDLCUDAManaged
_DLPACK_DEFAULT_STREAM = 1


def _is_instance(array: object, module: str, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def is_torch(array: object) -> bool:
    return _is_instance(array, "torch", "Tensor")


def numpy_bfloat16() -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    except ImportError:
        raise TypeError("NumPy has no bfloat16 without the package ml_dtypes; install that") from None
    return dtype


def as_numpy(value: Any, label: str, writes: bool) -> np.ndarray[Any, Any]:
    """Views a subclass of ndarray or a buffer, or converts what NumPy can."""
    if _is_instance(value, "numpy.ma", "MaskedArray"):
        raise TypeError(
            f"{label} is a masked array, whose mask would be ignored; pass its .filled() or .data"
        )
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if not isinstance(value, np.generic):
        try:
            view = memoryview(value)
        except TypeError:
            pass
        except (BufferError, ValueError) as error:
            raise ValueError(f"{label} cannot share its buffer: {error}") from error
        else:
            try:
                return np.asarray(view)
            except (NotImplementedError, ValueError) as error:
                raise TypeError(f"{label} is a buffer of format {view.format!r}; expected numbers") from error
    if not writes and (isinstance(value, list | tuple) or hasattr(value, "__array__")):
        try:
            return np.asarray(value)
        except ValueError as error:
            raise ValueError(f"{label} does not make an array: {error}") from error
        except (TypeError, RuntimeError) as error:
            raise TypeError(f"{label} does not make an array: {error}") from error
    expected = "an array that can be written" if writes else "an array, a list or a number"
    raise TypeError(f"{label} is of type {type(value).__name__!r}; expected {expected}")


def direct_access(kind: Any) -> tuple[object, bool]:
    """The type's table of C functions if it may be used, and whether the type is PyTorch's."""
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    if kind is not tensor and issubclass(kind, tensor):
        return None, True
    return kind.__dlpack_c_exchange_api__, kind is tensor


def _plain_tensor(tensor: Any, label: str, writes: bool) -> Any:
    """A PyTorch tensor whose memory holds its values."""
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(
            f"{label} requires gradients, which Tadpole does not compute; "
            "pass its .detach(), or call under torch.no_grad()"
        )
    if tensor.layout != torch.strided or tensor.is_nested:
        layout = "nested" if tensor.is_nested else tensor.layout
        raise TypeError(f"{label} is a {layout} tensor; expected a dense one")
    if tensor.is_meta:
        raise ValueError(f"{label} is on the meta device, so it has no values")
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"{label} is a {type(tensor).__name__}, whose memory need not hold its values")
    if writes and tensor.is_neg():
        raise ValueError(f"{label} is a negated view, which cannot be written")
    return tensor.detach().resolve_conj().resolve_neg()


def _current_stream(array: Any, device: int) -> int | None:
    """The cudaStream_t on which the array's framework queues work now, if that can be known."""
    if is_torch(array):
        return int(sys.modules["torch"].cuda.current_stream(device).cuda_stream)
    if _is_instance(array, "cupy", "ndarray"):
        return int(sys.modules["cupy"].cuda.get_current_stream(device).ptr)
    if _is_instance(array, "jax", "Array"):
        return None
    stream = getattr(array, "__cuda_array_interface__", {}).get("stream")
    return None if stream is None else 0 if stream == _DLPACK_DEFAULT_STREAM else int(stream)


def export(array: Any, label: str, writes: bool, stream: int | None) -> tuple[object, int, bool]:
    """Gives a DLPack capsule, the stream on which it is ready, and whether the call must wait for it.

    `stream` is that of an earlier operand on a GPU.
    """
    if is_torch(array):
        array = _plain_tensor(array, label, writes)
    elif writes and _is_instance(array, "jax", "Array"):
        raise ValueError(f"{label} is a JAX array, and those are immutable")
    try:
        kind, device = array.__dlpack_device__()
        keywords: dict[str, object] = {}
        must_wait = False
        if kind in _DLPACK_GPUS:
            current = _current_stream(array, device)
            stream = (current or 0) if stream is None else stream
            must_wait = current != stream
            keywords["stream"] = stream or _DLPACK_DEFAULT_STREAM
        try:
            # A copy would take the results in place of the array.
            capsule = array.__dlpack__(**keywords, max_version=(1, 0), **({"copy": False} if writes else {}))
        except TypeError:  # The protocol's way to tell a producer from before DLPack 1.0.
            capsule = array.__dlpack__(**keywords)
    except (AttributeError, BufferError, RuntimeError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise TypeError(f"{label} cannot be shared through DLPack: {cause}") from error
    if (
        is_torch(array)
        and array.numel()
        and array.data_ptr() == array.storage_offset() * array.element_size()
    ):
        raise ValueError(f"{label} has no memory: its storage was freed, or it is being transformed")
    return capsule, stream or 0, must_wait


def importer_for(array: Any) -> Callable[[object], object] | None:
    """The `from_dlpack` of the array's library."""
    if is_torch(array):
        library = sys.modules["torch"]
    elif hasattr(array, "__array_namespace__"):
        library = array.__array_namespace__()
    else:
        library = sys.modules.get(type(array).__module__.partition(".")[0], sys)
    return getattr(library, "from_dlpack", None)


def give(like: object, result: object) -> object:
    """Makes an array of the same kind as `like` from a DLPack producer."""
    importer = importer_for(like)
    if importer is None:
        return result
    if _is_instance(like, "jax", "Array"):
        # JAX would otherwise copy 64-bit results into 32 bits, and wrap or round them.
        jax = sys.modules["jax"]
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(
            True
        ):  # It moved in JAX 0.8.
            return importer(result)
    return importer(result)


def mark_written(array: object) -> None:
    """Lets autograd notice that a tensor which it saved has changed."""
    if is_torch(array):
        sys.modules["torch"].autograd.graph.increment_version(array)
