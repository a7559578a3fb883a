"""Importing this module registers every op as `torch.ops.tadpole.*`, which `torch.compile` can trace.

>>> import torch, tadpole.torch
>>> values, indices = torch.ops.tadpole.top_k(torch.tensor([1.0, 3.0, 2.0]), 2)
"""

import itertools
from collections.abc import Iterator
from typing import Any

import torch

from tadpole import _core
from tadpole._graph_values import decides_shapes
from tadpole._signatures import Parameter, Signature, signatures
from tadpole._torch_fake import FakeCall

__all__ = ["register_ops"]

_ARGUMENT_TYPES = {"int": "int", "float": "float", "bool": "bool", "type": "ScalarType"}

# An op may wait for the GPU to check its indices, which a captured CUDA graph cannot do.
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe)

_library = torch.library.Library("tadpole", "DEF")
_registered: set[str] = set()


def register_ops() -> None:
    """Registers the ops that `tadpole.load_ops` has added since this module was imported."""
    declarations = {declaration["name"]: declaration for declaration in _core.declarations()}
    for op, signature in signatures().items():
        if op not in _registered:
            _register(signature, {each["name"]: each for each in declarations[op]["inputs"]})
            _registered.add(op)


def _register(signature: Signature, inputs: "dict[str, _core.Parameter]") -> None:
    # Results must have the strides of the fake ones, even if the compiler gives an input another layout.
    op = _core.Op(signature.op, keeps_layout=False)
    names = [parameter.name for parameter in signature.parameters]
    slots = [names.index(name) if name else len(names) for name in signature.slots]
    declared = {each.name: inputs[each.input.name] for each in signature.parameters if each.input}
    shaping = {name for name, each in declared.items() if decides_shapes(each)}

    def run(*values: Any) -> Any:
        # PyTorch leaves off the defaults at the end.
        return op.run(*[values[slot] if slot < len(values) else None for slot in slots], None)

    def fake(*values: Any) -> Any:
        results = FakeCall(signature, shaping, dict(zip(names, values, strict=False))).results()
        return results[0] if len(results) == 1 else results

    schemas = list(_schemas(signature, declared))
    for name, (overload, schema) in itertools.product((signature.name, *signature.synonyms), schemas):
        _library.define(name + overload + schema, tags=_TAGS)
        _library.impl(name + overload, run, "CompositeExplicitAutograd")
        torch.library.register_fake(f"tadpole::{name}{overload}", fake, lib=_library)


def _schemas(signature: Signature, inputs: "dict[str, _core.Parameter]") -> Iterator[tuple[str, str]]:
    """Each overload's suffix and schema. A schema has no unions, so each mix of tensors and numbers is one.

    Tensors come first, because PyTorch takes the first overload that fits, and reads a tensor as a number.
    """
    parameters = signature.parameters
    choices = [_types(parameter, inputs.get(parameter.name)) for parameter in parameters]
    returns = ", ".join(f"Tensor {field}" for field in signature.fields)
    for types in itertools.product(*choices):
        typed = list(zip(parameters, types, strict=True))
        plain = [each.name for each, kind in typed if each.input and not kind.startswith("Tensor")]
        if plain and not any(each.required and kind.startswith("Tensor") for each, kind in typed):
            continue  # Nothing would say which device to run on.
        listed = (
            f"{kind} {each.name}" if each.required else f"{kind}? {each.name}=None" for each, kind in typed
        )
        yield (
            ".plain_" + "_".join(plain) if plain else "",
            f"({', '.join(listed)}) -> {'Tensor' if len(signature.outputs) == 1 else f'({returns})'}",
        )


def _types(parameter: Parameter, declared: "_core.Parameter | None") -> list[str]:
    argument = parameter.argument
    if declared is None:
        assert argument is not None
        return [
            "SymInt[]" if argument.is_list else "str" if argument.choices else _ARGUMENT_TYPES[argument.kind]
        ]
    if declared["presence"] == "list":
        return ["Tensor[]"]
    if decides_shapes(declared) and not declared["broadcasts"]:
        return ["Tensor", "int[][]" if argument is None else "SymInt[]" if argument.is_list else "SymInt"]
    if argument or declared["read_on_cpu"] or declared["broadcasts"] or declared["numbers_like"]:
        return ["Tensor", "Scalar"]
    return ["Tensor"]


register_ops()
