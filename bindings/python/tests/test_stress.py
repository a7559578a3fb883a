"""A million good and bad calls on eight threads leave reference counts and memory where they began."""

import ctypes
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tadpole
import torch
from producers import Legacy, Versioned, WithNamespace

THREADS = 8
CALLS = 1_000_000

X = np.arange(8, dtype=np.float32)
MASK = X > 3
LARGE = np.arange(1 << 15, dtype=np.float32)
SWAPPED = X.astype(">f4")
TENSOR = torch.arange(8.0)
WEIGHT = torch.ones(8, requires_grad=True)
BUFFER = bytearray(8)
FROZEN = np.broadcast_to(X, (8,))
VERSIONED, LEGACY, OTHER_KIND = Versioned(X), Legacy(X), WithNamespace(X)
INDICES, RAGGED, PADDINGS = [7, 0], [[1], [1, 2]], [[1, 1]]
NUMBER, SCALAR, WORD = 0.25, np.float32(2), "reflect"

WATCHED = [X, MASK, LARGE, SWAPPED, TENSOR, WEIGHT, BUFFER, FROZEN, VERSIONED, LEGACY, OTHER_KIND, INDICES]
WATCHED += [
    RAGGED,
    PADDINGS,
    NUMBER,
    SCALAR,
    WORD,
    X.dtype,
    SWAPPED.dtype,
    np.dtype("int64"),
    tadpole.TopKResult,
]

COMMON = [
    (lambda out: tadpole.where(MASK, X, NUMBER)[0], 0.25),
    (lambda out: tadpole.add(X, SCALAR, out=out)[1], 3),
    (lambda out: tadpole.top_k(X, 2, mask=MASK).indices[1], 6),
    (lambda out: tadpole.gather(X, INDICES)[0], 7),
    (lambda out: tadpole.pad(X, PADDINGS, mode=WORD)[0], 1),
    (lambda out: tadpole.concat([X, SWAPPED, INDICES])[9], 1),
]
OTHERS = [
    (lambda out: tadpole.argmax(LARGE)[()], LARGE.size - 1),
    (lambda out: tadpole.top_k(TENSOR, 1).values.item(), 7),
    (lambda out: tadpole.add(TENSOR, 1, out=torch.from_numpy(out))[0].item(), 1),
    (lambda out: tadpole.add(VERSIONED, LEGACY)[2], 4),
    (lambda out: tadpole.add(OTHER_KIND, BUFFER).array[2], 2),
    (lambda out: tadpole.gather(LARGE, 1 << 20), IndexError),
    (lambda out: tadpole.gather(VERSIONED, TENSOR), TypeError),
    (lambda out: tadpole.add(BUFFER, INDICES, out=out), ValueError),
    (lambda out: tadpole.add(X, RAGGED), ValueError),
    (lambda out: tadpole.add(TENSOR, WEIGHT), ValueError),
    (lambda out: tadpole.add(SWAPPED, X, out=FROZEN), ValueError),
    (lambda out: tadpole.top_k(X, 1, out=(out, WORD)), TypeError),
    (lambda out: tadpole.top_k(X, NUMBER), TypeError),
    (lambda out: tadpole.onehot(INDICES, 1 << 55), MemoryError),
]
MIX = COMMON * 11 + OTHERS


class MallocInfo(ctypes.Structure):
    """glibc's struct mallinfo."""

    _fields_ = (("before", ctypes.c_int * 4), ("mapped", ctypes.c_int), ("between", ctypes.c_int * 2))
    _fields_ += (("used", ctypes.c_int), ("after", ctypes.c_int * 2))


def heap_bytes():
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = MallocInfo
    info = mallinfo()
    return info.used + info.mapped


def work(calls):
    out = np.empty_like(X)
    for number in range(calls):
        call, expected = MIX[number % len(MIX)]
        try:
            outcome = call(out)
        except (IndexError, MemoryError, TypeError, ValueError) as error:
            outcome = type(error)
        assert outcome == expected, number % len(MIX)


def state_after(calls):
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, [calls // THREADS] * THREADS))
    gc.collect()
    exact = [sys.getrefcount(value) for value in WATCHED], TENSOR._use_count(), tadpole.allocated_bytes()
    return exact, sys.getallocatedblocks(), heap_bytes()


def test_a_million_calls_leak_nothing():
    exact_before, blocks_before, heap_before = state_after(CALLS // 50)
    exact, blocks, heap = state_after(CALLS)
    assert exact == exact_before
    # The allocators' own state varies a little. A leak in even the rarest kind of call would be far more.
    rarest = CALLS // len(MIX)
    assert blocks - blocks_before < rarest // 10
    assert heap - heap_before < rarest * 16
    BUFFER.append(0)  # fails while a view of it is held
