"""The rule that makes a Python signature of an op's declaration."""

import keyword
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tadpole import _core
from tadpole._positional import ORDER

Kind = Literal["input", "output", "int", "float", "bool", "type"]


@dataclass(frozen=True)
class Declared:
    """An input, argument or output, as its op declares it."""

    name: str
    kind: Kind
    help: str
    required: bool
    is_list: bool
    default: int | float | bool | str | None  # a choice's is its word, and a type's is its name
    choices: tuple[str, ...]
    types: str


@dataclass(frozen=True)
class Parameter:
    """A parameter of the Python function: an input, an argument, or one of each that share a name."""

    name: str
    input: Declared | None
    argument: Declared | None

    @property
    def required(self) -> bool:
        return any(part.required for part in (self.input, self.argument) if part)

    @property
    def default(self) -> int | float | bool | str | None:
        """None also stands for a default type, which an input's type may override."""
        return self.argument.default if self.argument and self.argument.kind != "type" else None


@dataclass(frozen=True)
class Signature:
    op: str
    summary: str
    synonyms: tuple[str, ...]
    inputs: tuple[Declared, ...]
    arguments: tuple[Declared, ...]
    outputs: tuple[Declared, ...]

    @property
    def name(self) -> str:
        return _identifier(self.op)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """Required inputs, then arguments, then optional inputs. What a released op gains goes last."""
        inputs = {declared.name: declared for declared in self.inputs}
        arguments = {declared.name: declared for declared in self.arguments}
        by_need = sorted(
            self.arguments, key=lambda argument: (not argument.required, argument.default is not None)
        )
        ruled = [*(declared for declared in self.inputs if declared.required), *by_need, *self.inputs]
        parameters = {
            _parameter_name(declared): Parameter(
                _parameter_name(declared), inputs.get(declared.name), arguments.get(declared.name)
            )
            for declared in ruled
        }
        released = ORDER.get(self.op, "").split()
        # A user's op may have the name of a built-in one, and other parameters.
        if parameters.keys() >= set(released):
            parameters = {name: parameters[name] for name in [*released, *parameters]}
        return tuple(sorted(parameters.values(), key=lambda parameter: not parameter.required))

    @property
    def slots(self) -> tuple[str | None, ...]:
        """The parameter for each value of `_core.Op` but `out`; None for an argument given as its input."""
        inputs = tuple(map(_parameter_name, self.inputs))
        return inputs + tuple(
            None if name in inputs else name for name in map(_parameter_name, self.arguments)
        )

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(_identifier(output.name) for output in self.outputs)

    @property
    def result_class(self) -> str | None:
        """The name of the named tuple, if there are several outputs."""
        return self.name.title().replace("_", "") + "Result" if len(self.outputs) > 1 else None


def signatures() -> dict[str, Signature]:
    """Every registered op's, by the op's name."""
    return {signature.op: signature for signature in map(_signature, _core.declarations())}


def _identifier(name: str) -> str:
    name = re.sub(r"\W", "_", name, flags=re.ASCII).lstrip("_")
    if not name.isidentifier():
        return f"n{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


def _parameter_name(declared: Declared) -> str:
    name = _identifier(declared.name)
    return "out_" if name == "out" else name


def _signature(declaration: "_core.Declaration") -> Signature:
    return Signature(
        op=declaration["name"],
        summary=declaration["summary"],
        synonyms=tuple(map(_identifier, declaration["synonyms"])),
        inputs=_declared("input", declaration["inputs"]),
        arguments=_declared("int", declaration["iargs"])
        + _declared("float", declaration["targs"])
        + _declared("bool", declaration["bargs"])
        + _declared("type", declaration["dargs"]),
        outputs=_declared("output", declaration["outputs"]),
    )


def _declared(kind: Kind, parameters: "list[_core.Parameter]") -> tuple[Declared, ...]:
    return tuple(
        Declared(
            name=parameter["name"],
            kind=kind,
            help=parameter["help"],
            required=parameter["presence"] == "required"
            or (parameter["presence"], kind) == ("list", "input"),
            is_list=parameter["presence"] == "list",
            default=parameter["default"],
            choices=tuple(parameter["choices"]),
            types=parameter["types"],
        )
        for parameter in parameters
    )
