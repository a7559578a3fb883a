"""Writes the ops' functions: ahead of time for the built-in ones, at run time for a user's."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from tadpole._signatures import Parameter, Signature

_WIDTH = 110

# Ops have the names of builtins, such as slice, so the functions' bodies use none.
_IMPORTS = """
from __future__ import annotations

import math as _math
from collections.abc import Sequence
from typing import Literal, NamedTuple, SupportsIndex

from tadpole._lookup import find as _find
from tadpole._types import Array, ArrayLike, DTypeLike, Flag, Integers, Out, Real
"""


def module_source(
    docstring: str, signatures: Iterable[Signature], examples: Mapping[str, Sequence[str]]
) -> str:
    """`examples` has a call and its result for some of the ops."""
    signatures = list(signatures)
    names = "".join(f'    "{name}",\n' for signature in signatures for name in _public_names(signature))
    parts = [f'"""{docstring}"""\n{_IMPORTS}\n__all__ = [\n{names}]\n']
    for signature in signatures:
        if signature.result_class:
            parts.append(_result_class(signature))
        parts += [_handle(signature), _function(signature, examples.get(signature.op, ()))]
        if signature.synonyms:
            parts.append("".join(f"{synonym} = {signature.name}\n" for synonym in signature.synonyms))
    return "\n\n".join(parts)


def _public_names(signature: Signature) -> list[str]:
    return [signature.name, *signature.synonyms, *filter(None, [signature.result_class])]


def _result_class(signature: Signature) -> str:
    lines = [
        f"class {signature.result_class}(NamedTuple):",
        f'    """The outputs of {signature.name}."""',
        "",
    ]
    lines += [f"    {field}: Array" for field in signature.fields]
    return "\n".join(lines) + "\n"


def _handle(signature: Signature) -> str:
    arguments = filter(None, [_literal(signature.op), signature.result_class])
    return f"_op_{signature.name} = _find({', '.join(arguments)})\n"


def _function(signature: Signature, example: Sequence[str]) -> str:
    result = signature.result_class or "Array"
    out = "Sequence[Out]" if signature.result_class else "Out"
    values = ", ".join([*(slot or "None" for slot in signature.slots), "out"])
    lines = [f"def {signature.name}("]
    lines += [f"    {_declaration(parameter)}," for parameter in signature.parameters]
    lines += ["    *,", f"    out: {out} | None = None,", f") -> {result}:", _docstring(signature, example)]
    if signature.result_class:
        lines += [f"    _result: {result} = _op_{signature.name}({values})", "    return _result"]
    else:
        lines.append(f"    return _op_{signature.name}({values})")
    return "\n".join(lines) + "\n"


def _declaration(parameter: Parameter) -> str:
    declaration = f"{parameter.name}: {_annotation(parameter)}"
    if parameter.required:
        return declaration
    if parameter.default is None:
        return f"{declaration} | None = None"
    return f"{declaration} = {_literal(parameter.default)}"


def _annotation(parameter: Parameter) -> str:
    types = []
    if parameter.input:
        types.append("Sequence[ArrayLike]" if parameter.input.is_list else "ArrayLike")
    if argument := parameter.argument:
        if argument.choices:
            types.append(f"Literal[{', '.join(map(_literal, argument.choices))}] | SupportsIndex")
        elif argument.is_list:
            types.append("Integers")
        else:
            types.append(
                {"int": "SupportsIndex", "float": "Real", "bool": "Flag", "type": "DTypeLike"}[argument.kind]
            )
    return " | ".join(types)


def _literal(value: object) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", "_math.inf").replace("nan", "_math.nan")
    if isinstance(value, str) and value.isidentifier():
        return f'"{value}"'
    return repr(value)


def _docstring(signature: Signature, example: Sequence[str]) -> str:
    lines = [*_wrapped(signature.summary), "", "Args:"]
    for parameter in signature.parameters:
        lines += _entry(_help(parameter))
    buffers = "An array for each output" if signature.result_class else "An array"
    lines += [*_entry(f"out: {buffers} to write into, of the result's type and shape."), "", "Returns:"]
    for field, output in zip(signature.fields, signature.outputs, strict=True):
        lines += _entry(f"{field}: {output.help}" if signature.result_class else output.help)
    if example:
        call, result = example
        lines += ["", "Example:", f"    >>> tadpole.{call}", f"    {result}"]
    # A user's help text must stay text.
    escaped = (line.encode("unicode_escape").decode().replace('"""', r"\"\"\"") for line in lines)
    return textwrap.indent('"""' + "\n".join(escaped) + '\n"""', "    ")


def _help(parameter: Parameter) -> str:
    argument = parameter.argument
    if argument is None:
        assert parameter.input is not None
        return f"{parameter.name} ({parameter.input.types}): {parameter.input.help}"
    sentences = [f"{parameter.name}: {argument.help}"]
    if argument.choices:
        sentences.append(f"It is one of {', '.join(map(_literal, argument.choices))}.")
    if argument.kind == "type" and argument.default is not None:
        sentences.append(f"The default is {argument.default}.")
    if parameter.input:
        sentences.append(f"It may also be an array of {parameter.input.types}.")
    return " ".join(sentences)


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH - 7, initial_indent=indent, subsequent_indent=2 * indent)


def _entry(text: str) -> list[str]:
    return _wrapped(text, "    ")
