"""Loads, describes and runs the example graphs, and checks their outputs against NumPy's, bit for bit."""

import numpy as np
import tadpole
from graph_examples import Array, Example, detection, expert_routing, logit_filter


def same_bits(a: Array, b: Array) -> bool:
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())


def run_and_check(*examples: Example) -> None:
    """The examples are of one graph."""
    name = examples[0].name
    graph = tadpole.Graph.load(examples[0].path)
    print(f"\n{name}\n{graph.describe()}")
    for example in examples:
        outputs = graph.run(example.inputs)
        if not all(same_bits(*pair) for pair in zip(outputs, example.outputs, strict=True)):
            raise SystemExit(f"{name}: an output differs from NumPy's")
        print("The same bits as NumPy's:", ", ".join(f"{x.dtype} {list(x.shape)}" for x in outputs))


def main() -> None:
    rng = np.random.default_rng(0)
    # More than 100 detections, fewer, and none.
    run_and_check(*(detection(rng, anchors=2100, classes=80, threshold=limit) for limit in (0.25, 0.6, 1)))
    run_and_check(logit_filter(rng, batch=4, vocabulary=32000))
    run_and_check(expert_routing(rng, count=512, width=64, experts=4))


if __name__ == "__main__":
    main()
