"""What a workload is: its inputs, Tadpole's call, the right result, and the ways each peer can spell it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Calls = Mapping[str, Callable[[], Any]]  # a peer's spellings by name, each with its inputs bound


@dataclass(frozen=True)
class Spelling:
    """One way to do the work in NumPy or PyTorch.

    `run` takes the peer's module and then the inputs. A peer may answer in a layout of its own: `arrange`
    turns that into Tadpole's for the check, and is not timed.
    """

    name: str
    run: Callable[..., Any]
    arrange: Callable[[list[Array]], list[Array]] = list


@dataclass(frozen=True)
class Graph:
    """One way to do the work in ONNX Runtime: nodes in ONNX's text syntax that give out0, out1 and so on."""

    name: str
    nodes: str | Path  # or the file of a whole model
    arrange: Callable[[list[Array]], list[Array]] = list
    inputs: Mapping[str, Array] | None = None  # other views of the case's inputs, where ONNX needs them
    output_dtype: str | None = None  # where the nodes give a view of the result
    may_race: bool = False  # a wrong result drops the graph instead of ending the run


@dataclass(frozen=True)
class Program:
    """One way to do the work in XLA. `run` takes the module `jax` and then the inputs, and is compiled whole.

    XLA needs fixed shapes, so a program is told beforehand any length that the data would decide.
    """

    name: str
    run: Callable[..., Any]
    arrange: Callable[[list[Array]], list[Array]] = list
    inputs: Mapping[str, Array] | None = None  # other views of the case's inputs, where XLA needs them


@dataclass(frozen=True)
class Case:
    inputs: Mapping[str, Array]
    tadpole: Callable[..., Any]  # takes the inputs, and gives an array or a tuple of them
    expected: Sequence[Array]
    numpy: Sequence[Spelling] = ()
    torch: Sequence[Spelling] = ()
    onnx: Sequence[Graph] = ()
    xla: Sequence[Program] = ()
    # By a peer's name, what builds its index or its own arrays, which is not timed, and gives its spellings.
    prepared: Mapping[str, Callable[[], Calls]] = field(default_factory=dict)
    bytes_read: int | None = None  # where the work needs less than every input
    # Where nobody's result has the bits of `expected`, as after an exponential.
    accepts: Callable[[Sequence[Array]], bool] | None = None
    # Where a peer may differ from `expected`, as in the order of ties or of a sum.
    accepts_from_peer: Callable[[Sequence[Array]], bool] | None = None

    def bytes_moved(self) -> int:
        read = sum(x.nbytes for x in self.inputs.values()) if self.bytes_read is None else self.bytes_read
        return read + sum(x.nbytes for x in self.expected)
