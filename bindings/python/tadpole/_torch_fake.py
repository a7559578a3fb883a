"""An op's results for PyTorch's fake tensors, which have types and shapes but no values."""

import itertools
import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import torch

from tadpole import _core
from tadpole._positional import ORDER
from tadpole._signatures import Signature
from tadpole._torch_lengths import Lengths, Point, starts

_COUNT = "count"


class FakeCall:
    """`values` has the parameters by name, and `shaping` names the inputs whose values decide shapes."""

    def __init__(self, signature: Signature, shaping: set[str], values: Mapping[str, Any]) -> None:
        self._signature = signature
        self._op = _core.Op(signature.op)
        self._device = torch.device("cpu")
        self._symbols: dict[Hashable, Any] = {}
        self._known: list[int] = []
        self._hidden: dict[str, list[Hashable]] = {}
        self._real_types: dict[str, str] = {}
        numbers = {each.name for each in signature.parameters if each.input and each.name not in shaping}
        self._makers = {
            name: self._maker(name, _fixed(value) if name in numbers else value, name in shaping)
            for name, value in values.items()
        }

    def results(self) -> tuple[torch.Tensor, ...]:
        start = self._start()
        # A guess at a tensor's values shows the types and ranks, but vouches for no length.
        lengths = None if self._hidden else Lengths(self._infer, self._symbols, start)
        return tuple(
            torch.empty(
                [
                    lengths.length(output, axis) if lengths else torch.library.get_ctx().new_dynamic_size()
                    for axis in range(len(spec.shape))
                ],
                dtype=getattr(torch, self._real_types.get(spec.dtype, spec.dtype)),
                device=self._device,
            )
            for output, spec in enumerate(self._infer(start))
        )

    def _maker(self, name: str, value: Any, is_shaping: bool) -> Callable[[Point], Any]:
        """Gives the function that makes the value for `Op.infer` at a point."""
        if isinstance(value, list | tuple):
            members = [self._maker(name, member, is_shaping) for member in value]
            return lambda point: [member(point) for member in members]
        if isinstance(value, torch.Tensor):
            return self._tensor_maker(name, value, is_shaping)
        if isinstance(value, torch.SymInt):
            # PyTorch itself compiles apart for lengths below 2. Trials cannot vouch for a user's op.
            hint = value.node.hint
            if self._signature.op in ORDER and not value.node.expr.is_number and (hint is None or value >= 2):
                torch._check(value >= 0)
                key = value.node.expr
                self._symbols[key] = value
                return lambda point: point[key]
        value = _fixed(value)
        if type(value) is int and value > 1:
            self._known.append(value)
        return lambda point: value

    def _tensor_maker(self, name: str, tensor: torch.Tensor, is_shaping: bool) -> Callable[[Point], Any]:
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{self._signature.op}: input '{name}' requires gradients, which Tadpole does not compute; "
                "pass its .detach(), or call under torch.no_grad()"
            )
        if tensor.device.type != "cpu":
            self._device = tensor.device
        dtype = _core.dtype_name(tensor.dtype)
        if not is_shaping:
            lengths = self._maker(name, tuple(tensor.shape), False)
            return lambda point: _core.Spec(dtype, lengths(point))
        shape = [int(length) for length in tensor.shape]
        if name == "shape" and self._signature.op in ("broadcast_to", "reshape") and "int" in dtype:
            self._hidden[name] = []
            return lambda point: self._fitting_shape(point, math.prod(shape)).reshape(shape)
        if dtype == "bfloat16":
            dtype, self._real_types = "float16", {"float16": "bfloat16"}  # NumPy has no bfloat16 of its own.
        keys = self._hidden[name] = [(name, index) for index in range(math.prod(shape))]
        return lambda point: np.array([point[key] for key in keys]).astype(dtype).reshape(shape)

    def _fitting_shape(self, point: Point, rank: int) -> Any:
        """A new shape for x, since neither all ones nor all zeros would be one."""
        lengths = self._makers["x"](point).shape if self._signature.op == "broadcast_to" else (-1,)
        return np.array([*[1] * rank, *lengths][len(lengths) :], np.int64)

    def _infer(self, point: Point) -> tuple[_core.Spec, ...]:
        values = {name: make(point) for name, make in self._makers.items()}
        slots = (values.get(name) if name else None for name in self._signature.slots)
        return self._op.infer(*slots, count=point[_COUNT])

    def _start(self) -> Point:
        """A point that the op accepts, with guesses for what only the data holds."""
        errors = []
        for lengths in starts(self._symbols, self._known):
            for guesses in itertools.product((1, 0), repeat=len(self._hidden)):
                point = lengths | {_COUNT: 0}
                for keys, guess in zip(self._hidden.values(), guesses, strict=True):
                    point |= dict.fromkeys(keys, guess)
                try:
                    self._infer(point)
                except (ValueError, IndexError) as error:
                    errors.append(error)
                else:
                    return point
        raise errors[0]


def _fixed(value: Any) -> Any:
    """Makes PyTorch compile for this value of a symbolic number alone."""
    for symbolic, plain in ((torch.SymBool, bool), (torch.SymInt, int), (torch.SymFloat, float)):
        if isinstance(value, symbolic):
            return plain(value)
    return value
