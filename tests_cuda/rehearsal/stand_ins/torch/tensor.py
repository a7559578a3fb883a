"""A tensor is a NumPy array, in the emulator's device memory if its device is "cuda"."""

from collections import namedtuple
from functools import wraps

import numpy as np

from . import cuda

Ranked = namedtuple("Ranked", ["values", "indices"])


def place(values, device):
    values = np.asarray(values)
    if device == "cpu":
        return Tensor(values, device)
    array = np.ndarray(values.shape, values.dtype, cuda.allocate(values.nbytes))
    array[...] = values
    return Tensor(array, device)


def unwrap(value, device):
    if isinstance(value, tuple):
        return tuple(unwrap(part, device) for part in value)
    if not isinstance(value, Tensor):
        return value
    if value.device != device:
        raise RuntimeError(f"expected a tensor on {device}, not on {value.device}")
    return value.array


def operation(compute):
    """Makes a function of tensors from one of arrays. A result that views the first operand stays a view."""

    @wraps(compute)
    def run(first, *others, **options):
        def wrap(result):
            if isinstance(result, Ranked):
                return Ranked(*map(wrap, result))
            if not isinstance(result, np.ndarray):
                return result
            if np.may_share_memory(result, first.array):
                return Tensor(result, first.device)
            return place(result, first.device)

        if first.is_cuda:
            cuda.wait()
        return wrap(compute(first.array, *unwrap(others, first.device), **options))

    return run


def along(axis, index):
    """The NumPy index that picks as `gather` and `scatter` do."""
    grid = list(np.indices(index.shape, sparse=True))
    grid[axis] = index
    return tuple(grid)


def assign(x, where, values):
    x[where] = values
    return x


def added(x, where, values):
    """Adds the last update first, as atomics may."""
    result = x.copy()
    np.add.at(result, tuple(index[::-1] for index in where), values[::-1])
    return result


def sort(x, dim=-1, descending=False, stable=False):
    """Unless the sort is stable, ties come last first."""
    keys = -x if descending else x
    if stable:
        indices = np.argsort(keys, dim, kind="stable")
    else:
        indices = x.shape[dim] - 1 - np.argsort(np.flip(keys, dim), dim, kind="stable")
    return Ranked(np.take_along_axis(x, indices, dim), indices)


def topk(x, k, dim=-1):
    return Ranked(*(part.take(range(k), dim) for part in sort(x, dim, descending=True)))


def index_put(x, where, values, accumulate=False):
    return added(x, where, values) if accumulate else assign(x.copy(), where, values)


class Tensor:
    layout, requires_grad, is_nested, is_meta, __torch_dispatch__ = "strided", False, False, False, None

    def __init__(self, array, device):
        self.array, self.device, self.is_cuda = array, device, device == "cuda"
        self.shape, self.ndim, self.dtype = array.shape, array.ndim, array.dtype
        self.itemsize, self.nbytes = array.itemsize, array.nbytes

    def __array__(self, *_, **__):
        raise TypeError("the benchmark must not hand a tensor to NumPy")

    def __len__(self):
        return len(self.array)

    def numel(self):
        return self.array.size

    def data_ptr(self):
        return self.array.ctypes.data

    def storage_offset(self):
        return 0

    def element_size(self):
        return self.itemsize

    def __dlpack_device__(self):
        return cuda.DLPACK_DEVICES[self.device], 0

    def __dlpack__(self, *, stream=None):
        if stream is not None and stream != cuda.current_stream().cuda_stream:
            raise RuntimeError("the work must follow the current stream")
        return cuda.relabel(self.array.__dlpack__(), self.device)

    def to(self, device):
        return place(self.array, device)

    detach = resolve_conj = resolve_neg = lambda self: self
    T = property(operation(np.transpose))
    __getitem__ = operation(np.ndarray.__getitem__)
    __setitem__ = operation(np.ndarray.__setitem__)
    __invert__ = operation(np.invert)
    __lt__ = operation(np.less)
    __sub__ = operation(np.subtract)
    __xor__ = operation(np.bitwise_xor)
    __imul__ = operation(np.ndarray.__imul__)
    __ixor__ = operation(np.ndarray.__ixor__)
    all = operation(np.all)
    argmax = operation(np.argmax)
    contiguous = operation(np.ascontiguousarray)
    copy_ = operation(lambda x, source: assign(x, ..., source))
    diff = operation(lambda x, dim: np.diff(x, axis=dim))
    expand = operation(np.broadcast_to)
    expand_as = operation(lambda x, other: np.broadcast_to(x, other.shape))
    float = operation(lambda x: x.astype(np.float32))
    gather = operation(lambda x, dim, index: x[along(dim, index)])
    half = operation(lambda x: x.astype(np.float16))
    index_add = operation(
        lambda x, dim, at, rows: added(x.swapaxes(0, dim), (at,), rows.swapaxes(0, dim)).swapaxes(0, dim)
    )
    index_copy = operation(lambda x, dim, at, rows: assign(x.copy(), (*[slice(None)] * dim, at), rows))
    index_put = operation(index_put)
    index_select = operation(lambda x, dim, at: x.take(at, dim))
    masked_fill = operation(lambda x, mask, value: np.where(mask, value, x))
    masked_select = operation(lambda x, mask: x[mask])
    max = operation(lambda x, dim: Ranked(x.max(dim), x.argmax(dim)))
    narrow = operation(lambda x, dim, start, length: x.take(range(start, start + length), dim))
    nonzero = operation(np.argwhere)
    scatter = operation(lambda x, dim, index, values: assign(x.copy(), along(dim, index), values))
    scatter_ = operation(lambda x, dim, index, values: assign(x, along(dim, index), values))
    scatter_add = operation(lambda x, dim, index, values: added(x, along(dim, index), values))
    sort = operation(sort)
    swapaxes = operation(np.swapaxes)
    topk = operation(topk)
    unsqueeze = operation(np.expand_dims)
    view = operation(lambda x, to: x.view(to) if isinstance(to, np.dtype) else x.reshape(to))
