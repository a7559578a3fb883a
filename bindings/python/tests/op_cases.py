"""Reads the conformance cases that tests_cpu/support/write_cases.cpp hands over."""

import struct
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from tadpole._signatures import Signature, signatures


@dataclass
class Case:
    signature: Signature
    keywords: dict
    expected: list
    error_code: int
    fragments: list
    relative_error: float
    absolute_error: float

    def check(self, outputs):
        """Every test of the cases compares its NumPy results here."""
        for output, expected in zip(outputs, self.expected, strict=True):
            assert type(output) is np.ndarray
            assert (output.dtype, output.shape) == (expected.dtype, expected.shape), self
            assert output.tobytes() == expected.tobytes() or self.is_close(output, expected), (output, self)

    def is_close(self, output, expected):
        if expected.dtype.kind in "biu" or not (self.relative_error or self.absolute_error):
            return False
        with np.errstate(all="ignore"):  # Signalling NaNs and the largest floats are among the values.
            pair = output.astype(np.float64), expected.astype(np.float64)
            return np.allclose(*pair, self.relative_error, self.absolute_error, equal_nan=True)


class Reader:
    def __init__(self, data):
        self.data = data
        self.offset = 0

    def take(self, size):
        self.offset += size
        return self.data[self.offset - size : self.offset]

    def word(self):
        return struct.unpack("q", self.take(8))[0]

    def real(self):
        return struct.unpack("d", self.take(8))[0]

    def several(self, item):
        return [item() for _ in range(self.word())]

    def text(self):
        length = self.word()
        return None if length < 0 else self.take(length + 8 - length % 8)[:length].decode()

    def dtype(self):
        code, bits = divmod(self.word(), 256)
        if code == 4:
            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(bool if code == 6 else f"{'iuf'[code]}{bits // 8}")

    def tensor(self):
        dtype, shape = self.dtype(), self.several(self.word)
        bits = np.frombuffer(self.take(8 * self.word()), np.uint64)
        return bits.astype(f"u{dtype.itemsize}").view(dtype).reshape(shape)


def by_name(declared, values):
    """Lists share equally what the other parameters leave. None if the values do not fit."""
    lists = sum(parameter.is_list for parameter in declared)
    length = max(0, len(values) - (len(declared) - lists)) // lists if lists else 0
    named = {}
    for parameter in declared:
        count = length if parameter.is_list else 1
        taken, values = values[:count], values[count:]
        if taken:
            named[parameter.name] = taken if parameter.is_list else taken[0]
    return None if values else named


def keywords_for(signature, inputs, arguments, is_faulty):
    """None for a faulty call that a Python function cannot be given, such as one with too many values."""
    tensors = by_name(signature.inputs, [tensor for name, tensor in inputs if not name])
    settings = [
        by_name([argument for argument in signature.arguments if argument.kind == kind], values)
        for kind, values in arguments.items()
    ]
    if tensors is None or None in settings:
        return None
    given = {name: value for named in settings for name, value in named.items()}
    tensors |= {name: tensor for name, tensor in inputs if name}
    if is_faulty and any(isinstance(given.get(name), list) for name in tensors):
        return None  # The fault is a list that is given both as an input and as arguments.
    given |= tensors  # An input overrides its argument.
    keywords = {}
    for parameter in signature.parameters:
        name = (parameter.input or parameter.argument).name
        if name in given:
            keywords[parameter.name] = given.pop(name)
        elif parameter.required:
            return None
    return None if given else keywords


def read_cases(path):
    reader = Reader(path.read_bytes())
    ops = {name: op for op in signatures().values() for name in (op.op, *op.synonyms)}
    cases = []
    while op := reader.text():
        inputs = reader.several(lambda: (reader.text(), reader.tensor()))
        arguments = {
            "int": reader.several(reader.word),
            "float": reader.several(reader.real),
            "bool": reader.several(lambda: reader.word() != 0),
            "type": reader.several(reader.dtype),
        }
        expected, error_code = reader.several(reader.tensor), reader.word()
        keywords = keywords_for(ops[op], inputs, arguments, error_code != 0)
        case = Case(
            ops[op], keywords, expected, error_code, reader.several(reader.text), reader.real(), reader.real()
        )
        assert keywords is not None or case.error_code, f"cannot name the values of {case}"
        if keywords is not None:
            cases.append(case)
    return cases
