from collections.abc import Sequence
from typing import Any

class CApiCall:
    """A call of an op, made ready for tp_op_run."""

    def __init__(self, op: str, inputs: dict[str, Any], arguments: dict[str, Any]) -> None: ...
    def defer(self, stream: int) -> None:
        """Later runs are in deferred mode, on that stream."""

    def time(self) -> float:
        """The seconds, by a native clock, of a run and of freeing its result."""

    def run_and_copy(self, outputs: Sequence[Any]) -> None: ...

def plain_copy(target: Any, source: Any, threads: int) -> None: ...
def plain_read(source: Any, threads: int, streams: int) -> int: ...
def fill_candidates(target: Any, logits: Any) -> None:
    """Writes a llama_token_data for each logit, as llama.cpp does before it runs a sampler."""
