"""The graphs of examples/graphs beside ONNX Runtime, both node for node and rewritten to suit it."""

import argparse
import gc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import geometric_mean

import graph_examples
import numpy as np
import onnxruntime
import tadpole

from . import report
from .case import Array, Case, Graph
from .contender import Contender, Party
from .measure import measure
from .options import SEED, add_threads_option, exit_on_failure
from .own import Tadpole
from .peers import OnnxRuntime

ROUNDS = 9

# The first graph of each list has the nodes of the JSON file, and the others are rewrites.

NEVER = "never = Constant<value_float = -inf>()"
DETECTION = [
    Graph(
        "node for node",
        f"""{NEVER} room = Constant<value_ints = [0, 100]>() k = Constant<value_ints = [100]>()
        zero = Constant<value_int = 0>() one = Constant<value_int = 1>()
        confident = Greater(scores, threshold) columns = NonZero(confident) places = Transpose(columns)
        candidates = GatherND(scores, places) padded = Pad(candidates, room, never)
        best, order = TopK(padded, k) real = Greater(best, threshold) kept = Compress(order, real)
        out1 = Gather(candidates, kept) top = Gather(places, kept) anchors = Gather<axis = 1>(top, zero)
        out2 = Gather<axis = 1>(top, one) out0 = Gather(boxes, anchors)""",
    ),
    Graph(
        "TopK before the threshold",
        """k = Constant<value_ints = [100]>() all = Constant<value_ints = [-1]>()
        classes = Shape<start = 1>(scores) flat = Reshape(scores, all) best, order = TopK(flat, k)
        real = Greater(best, threshold) kept = Compress(order, real) out1 = Compress(best, real)
        anchors = Div(kept, classes) out2 = Mod(kept, classes) out0 = Gather(boxes, anchors)""",
    ),
]
TOP_50 = f"{NEVER} k = Constant<value_ints = [50]>() best, tokens = TopK(logits, k)"
LOGIT_FILTER = [
    Graph(
        "node for node",
        f"""{TOP_50} last = Constant<value_ints = [49]>() axis = Constant<value_ints = [1]>()
        cutoff = Slice(best, last, k, axis) unlikely = Less(logits, cutoff)
        out0 = Where(unlikely, never, logits)""",
    ),
    Graph(
        "scatter into -inf, which drops ties",
        f"""{TOP_50} shape = Shape(logits) blank = Expand(never, shape)
        out0 = ScatterElements<axis = 1>(blank, tokens, best)""",
    ),
]
GATED = """k = Constant<value_ints = [256]>() column = Constant<value_ints = [-1, 256, 1]>()
    affinity = Gemm<transB = 1>(router, tokens) gates, chosen = TopK(affinity, k)
    routed = Gather(tokens, chosen) answers = MatMul(routed, weights)
    gate_column = Reshape(gates, column) gated = Mul(answers, gate_column)"""
EXPERT_ROUTING = [
    # Its ScatterND races on duplicate indices; ScatterElements does not.
    Graph(
        "ScatterElements",
        f"""{GATED} flat = Flatten<axis = 2>(gated) shape = Shape(flat) tall = Flatten<axis = 2>(chosen)
        places = Expand(tall, shape) out0 = ScatterElements<reduction = "add">(tokens, places, flat)""",
    ),
    Graph(
        "ScatterND",
        f"""{GATED} places = Reshape(chosen, column)
        out0 = ScatterND<reduction = "add">(tokens, places, gated)""",
        may_race=True,
    ),
]


def expert_by_expert(experts: int) -> Graph:
    """An expert picks no token twice, so each can gather, add and assign."""
    nodes = f"{GATED} places = Reshape(chosen, column) sum0 = Identity(tokens)"
    for e in range(experts):
        total = "out0" if e + 1 == experts else f"sum{e + 1}"
        nodes += f""" e{e} = Constant<value_int = {e}>() at{e} = Gather(places, e{e})
            gated{e} = Gather(gated, e{e}) old{e} = GatherND(sum{e}, at{e}) new{e} = Add(old{e}, gated{e})
            {total} = ScatterND(sum{e}, at{e}, new{e})"""
    return Graph("gather, add and assign for each expert", nodes)


class OnnxGraphs(OnnxRuntime):
    def __init__(self, threads: int, name: str, graphs: slice) -> None:
        super().__init__(threads)
        self._options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        self.name, self._graphs = name, graphs

    def contenders(self, case: Case) -> list[Contender]:
        return super().contenders(replace(case, onnx=case.onnx[self._graphs]))


def graph_case(example: graph_examples.Example, onnx: Sequence[Graph]) -> Case:
    graph = tadpole.Graph.load(example.path)
    return Case(
        inputs=example.inputs,
        tadpole=lambda *inputs: graph.run(dict(zip(example.inputs, inputs, strict=True))),
        expected=example.outputs,
        onnx=onnx,
    )


def cases() -> Iterator[tuple[str, Case]]:
    def same_but_for_rounding(outputs: Sequence[Array]) -> bool:
        return np.allclose(outputs[0], routing.outputs[0], rtol=1e-5, atol=1e-3)

    rng = np.random.default_rng(SEED)
    detection = graph_examples.detection(rng, anchors=8400, classes=80)
    yield detection.name, graph_case(detection, DETECTION)
    logit_filter = graph_examples.logit_filter(rng, batch=32, vocabulary=128256)
    yield logit_filter.name, graph_case(logit_filter, LOGIT_FILTER)
    routing = graph_examples.expert_routing(rng, count=2048, width=512, experts=16)
    case = graph_case(routing, [*EXPERT_ROUTING, expert_by_expert(16)])
    yield routing.name, replace(case, accepts_from_peer=same_but_for_rounding)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run.sh graphs", description=__doc__)
    add_threads_option(parser)
    options = parser.parse_args()

    threads = options.threads
    own = Tadpole(threads)
    same = OnnxGraphs(threads, "ONNX Runtime", slice(1))
    rewritten = OnnxGraphs(threads, "Rewritten", slice(1, None))
    parties: list[Party] = [own, same, rewritten]
    setup = {"CPU": report.cpu_name(), "Threads": threads, "Rounds": ROUNDS}
    print(report.setup_line(setup | {party.name: party.version for party in (own, same)}), end="\n\n")
    print("| Graph | Tadpole, ms | ONNX Runtime, ms | Ratio | Rewritten, ms | Ratio | The rewrite |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | --- |")

    gc.disable()  # a collection must not land in someone's turn
    rows = []
    for name, case in cases():
        row = report.Row(name, measure(case, parties, ROUNDS))
        cells = [row.workload, f"{row.timings[own.name].ms:.3g}"]
        for peer in (same, rewritten):
            cells += [f"{row.timings[peer.name].ms:.3g}", f"{row.speedup([peer.name]):.2f}"]
        print(report.table_line([*cells, row.timings[rewritten.name].spelling]), flush=True)
        rows.append(row)
    print()
    for title, peers in [
        ("the same graphs", [same.name]),
        ("the faster form of each", [same.name, rewritten.name]),
    ]:
        ratios = [row.speedup(peers) for row in rows]
        print(f"Geometric mean, {title}: {geometric_mean(ratios):.2f} (lowest {min(ratios):.2f}).")
    print(*report.summary(rows, [same.name]), sep="\n")


if __name__ == "__main__":
    exit_on_failure(main)
