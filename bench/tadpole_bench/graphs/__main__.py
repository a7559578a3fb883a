"""Time the graphs of examples/graphs beside the fastest of several forms for ONNX Runtime and for XLA."""

import argparse
import gc
from collections.abc import Callable, Iterator, Sequence
from statistics import geometric_mean

import graph_examples
import numpy as np
from graph_examples import Example

from .. import report
from ..case import Case, Graph, Program
from ..contender import Party
from ..measure import measure
from ..onnx_runtime import OnnxRuntime
from ..options import SEED, add_threads_option, exit_on_failure
from ..own import Tadpole
from ..xla import Xla
from . import onnx_forms, xla_forms

ROUNDS = 9
EXPERTS = 16

XlaForms = Callable[[Example], list[Program]]


def examples() -> Iterator[tuple[Example, Sequence[Graph], XlaForms]]:
    rng = np.random.default_rng(SEED)
    detection = graph_examples.detection(rng, batch=8, queries=100, threshold=0.5)
    yield detection, [Graph("the export", detection.path), *onnx_forms.DETECTION], xla_forms.detection
    logit_filter = graph_examples.logit_filter(rng, batch=32, vocabulary=128256)
    yield logit_filter, onnx_forms.LOGIT_FILTER, xla_forms.logit_filter
    routing = graph_examples.expert_routing(rng, count=2048, width=512, experts=EXPERTS)
    yield routing, onnx_forms.expert_routing(EXPERTS), xla_forms.expert_routing


def graph_case(example: Example, onnx: Sequence[Graph], xla: Sequence[Program]) -> Case:
    graph = example.load()
    return Case(
        inputs=example.inputs,
        tadpole=lambda *_: graph.run(example.inputs),
        expected=example.outputs,
        accepts=example.accepts,
        onnx=onnx,
        xla=xla,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run.sh graphs", description=__doc__)
    add_threads_option(parser)
    threads = parser.parse_args().threads

    parties: list[Party] = [Tadpole(threads), OnnxRuntime(threads), Xla(threads, has_64_bits=False)]
    peers = [OnnxRuntime.name, Xla.name]
    setup = {"CPU": report.cpu_name(), "Threads": threads, "Rounds": ROUNDS}
    versions = {party.name: party.version for party in parties}
    print(report.setup_line(setup | versions), end="\n\n")
    print("| Graph | Tadpole, ms | ONNX Runtime, ms | XLA, ms | Best peer / Tadpole | Fastest forms |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")

    gc.disable()  # a collection must not land in someone's turn
    rows = []
    for example, onnx, xla in examples():
        row = report.Row(example.path.stem, measure(graph_case(example, onnx, xla(example)), parties, ROUNDS))
        times = [f"{row.timings[party.name].ms:.3g}" for party in parties]
        forms = "; ".join(row.timings[peer].spelling for peer in peers)
        print(report.table_line([row.workload, *times, f"{row.speedup(peers):.2f}", forms]), flush=True)
        rows.append(row)
    ratios = [row.speedup(peers) for row in rows]
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f} over the best peer (lowest {min(ratios):.2f}).")
    print(*report.caveats(rows), sep="\n")


if __name__ == "__main__":
    exit_on_failure(main)
