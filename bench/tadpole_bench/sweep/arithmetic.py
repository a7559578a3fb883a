"""Element-wise functions, reductions, running sums and softmax."""

from functools import partial
from typing import Any

import tadpole

from ..case import Case
from .setting import MODEST, TYPES, Family, Setting, case, close_case, other, values, vary

# An element-wise op treats dense operands as one row, so their width is not varied.
FLAT = [*vary(size=(100, 10**4, 10**5, 10**7)), *vary(dtype=TYPES), *vary(layout=["strided"])]
LINES = [*MODEST, *vary(width=(2**14, 2**18))]
ONNX_NAMES = {"negative": "Neg", "subtract": "Sub", "divide": "Div", "minimum": "Min", "maximum": "Max"}


def of_floats(settings: list[Setting]) -> list[Setting]:
    return [setting for setting in settings if setting.is_float]


def function(setting: Setting, op: str) -> Case:
    def run(lib: Any, x: Any) -> Any:
        return getattr(lib, op)(x) if hasattr(lib, op) else 1 / (1 + lib.exp(-x))  # only PyTorch has sigmoid

    x = values(setting)
    if op in ("log", "sqrt"):
        x[...] = abs(x) + 0.125
    return close_case({"x": x}, getattr(tadpole, op), run, run, f"out0 = {ONNX_NAMES.get(op, op.title())}(x)")


def operation(setting: Setting, op: str) -> Case:
    def run(lib: Any, x: Any, y: Any) -> Any:
        # No integer here is negative, so rounding down is truncating.
        return x // y if op == "divide" and not setting.is_float else getattr(lib, op)(x, y)

    y = other(setting)
    y[abs(y) < 0.125] = 1
    node = ONNX_NAMES.get(op, "Mod<fmod = 1>" if op == "fmod" else "Mod")
    return case({"x": values(setting), "y": y}, getattr(tadpole, op), run, run, f"out0 = {node}(x, y)")


def reduction(setting: Setting, op: str, axes: tuple[int, ...]) -> Case:
    def run(lib: Any, x: Any) -> Any:
        if op in ("min", "max"):
            return getattr(lib, f"a{op}")(x, axes)
        wide = None if setting.is_float else lib.int64 if op == "sum" else lib.float64
        return getattr(x, op)(axes, dtype=wide)

    reduce = getattr(tadpole, f"reduce_{op}")
    nodes = f"a = Constant<value_ints = {list(axes)}>() out0 = Reduce{op.title()}<keepdims = 0>(x, a)"
    return close_case({"x": values(setting)}, lambda x: reduce(x, axes), run, run, nodes)


def cumsum(setting: Setting, axis: int) -> Case:
    def run(_: Any, x: Any) -> Any:
        return x.cumsum(axis, dtype=x.dtype)

    nodes = f"a = Constant<value_int = {axis}>() out0 = CumSum(x, a)"
    return close_case({"x": values(setting)}, lambda x: tadpole.cumsum(x, axis=axis), run, run, nodes)


def softmax(setting: Setting, axis: int, op: str = "softmax") -> Case:
    def by_hand(lib: Any, x: Any) -> Any:
        shifted = x - x.max(axis, keepdims=True)
        weights = lib.exp(shifted)
        total = weights.sum(axis, keepdims=True)
        return weights / total if op == "softmax" else shifted - lib.log(total)

    normalize = getattr(tadpole, op)
    return close_case(
        {"x": values(setting)},
        lambda x: normalize(x, axis=axis),
        by_hand,
        lambda _, x: getattr(x, op)(axis),
        f"out0 = {op.title().replace('_', '')}<axis = {axis}>(x)",
    )


FAMILIES = {
    **{op: Family(partial(function, op=op), of_floats(FLAT)) for op in ("exp", "log", "sqrt", "sigmoid")},
    **{op: Family(partial(function, op=op), FLAT) for op in ("abs", "negative")},
    **{
        op: Family(partial(operation, op=op), FLAT)
        for op in ("subtract", "divide", "remainder", "fmod", "minimum", "maximum")
    },
    **{
        f"reduce_{op}_{axis}": Family(partial(reduction, op=op, axes=(axis,)), settings)
        for op, settings in (("sum", LINES), ("max", LINES), ("mean", FLAT), ("min", FLAT))
        for axis in (1, 0)
    },
    **{f"reduce_{op}": Family(partial(reduction, op=op, axes=(0, 1)), FLAT) for op in ("sum", "max")},
    **{f"cumsum_{axis}": Family(partial(cumsum, axis=axis), LINES) for axis in (1, 0)},
    **{f"softmax_{axis}": Family(partial(softmax, axis=axis), of_floats(LINES)) for axis in (1, 0)},
    "log_softmax": Family(partial(softmax, axis=1, op="log_softmax"), of_floats(LINES)),
}
