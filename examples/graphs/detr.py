"""Exports DETR's post-processing from PyTorch, imports it, and checks it on the real model's outputs.

The photographs come with scikit-image. The astronaut (NASA) and the rocket (SpaceX) are in the public domain,
and the cat (Stefan van der Walt) and the coffee (Rachel Michetti) are CC0.
"""

import argparse
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tadpole
import torch
from detr_postprocessing import INPUTS, OUTPUTS, Postprocessing, export
from skimage import data
from transformers import AutoImageProcessor, DetrForObjectDetection

REPOSITORY = "facebook/detr-resnet-50"
PHOTOGRAPHS = ["astronaut", "chelsea", "coffee", "rocket"]
THRESHOLDS = [1.0, 0.9, 0.5, 0.1, 0.0]  # from no box to all of them
SCORE_TOLERANCE = 1e-5  # relative; every other output must be equal


class Detector(torch.nn.Module):  # type: ignore[misc]
    """The model and its post-processing as one. The values between them are outputs, so they have names."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model, self.postprocessing = model, Postprocessing()

    def forward(self, pixels: torch.Tensor, sizes: torch.Tensor, threshold: torch.Tensor) -> Any:
        raw = self.model(pixels)
        return raw.logits, raw.pred_boxes, *self.postprocessing(raw.logits, raw.pred_boxes, sizes, threshold)


def import_onnx(model: Path, *options: str) -> tadpole.Graph:
    print(f"\n$ python -m tadpole import-onnx {model.name} -o {model.stem}.tpg", *options, flush=True)
    stored = model.with_suffix(".tpg")
    subprocess.run(
        [sys.executable, "-m", "tadpole", "import-onnx", model, "-o", stored, *options], check=True
    )
    return tadpole.Graph.load(stored)


def check(graph: tadpole.Graph, raw: Mapping[str, torch.Tensor]) -> None:
    for threshold in THRESHOLDS:
        inputs = {**raw, "threshold": torch.tensor(threshold)}
        for name, found, expected in zip(OUTPUTS, graph.run(inputs), Postprocessing()(**inputs), strict=True):
            torch.testing.assert_close(found, expected, rtol=SCORE_TOLERANCE * (name == "scores"), atol=0)
        above = (raw["logits"].softmax(-1)[..., :-1].amax(-1) > threshold).sum()
        print(f"Above {threshold}: {above} boxes, of which {len(found)} are kept, as in PyTorch.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/graphs/detr.sh", description=__doc__)
    parser.add_argument(
        "--whole", action="store_true", help="also export the whole model, and cut the post-processing off it"
    )
    options = parser.parse_args()

    torch.set_grad_enabled(False)
    photographs = [getattr(data, name)() for name in PHOTOGRAPHS]
    processor = AutoImageProcessor.from_pretrained(REPOSITORY)
    model = DetrForObjectDetection.from_pretrained(REPOSITORY).eval()
    pixels = [processor(each, return_tensors="pt").pixel_values for each in photographs]
    results = [model(each) for each in pixels]
    raw = {name: torch.cat([result[name] for result in results]) for name in ("logits", "pred_boxes")}
    raw["sizes"] = torch.tensor([each.shape[:2] for each in photographs], dtype=torch.float32)

    with TemporaryDirectory() as folder:
        export(Path(folder, "detection.onnx"))
        graph = import_onnx(Path(folder, "detection.onnx"))
        check(graph, raw)
        for image, box, score, label in zip(*graph.run({**raw, "threshold": 0.9}), strict=True):
            name = model.config.id2label[int(label)]
            print(f"  {PHOTOGRAPHS[image]}: {name}, {score:.3f}, at {box.round().int().tolist()}")

        if options.whole:
            torch.onnx.export(
                Detector(model).eval(),
                (pixels[0], raw["sizes"][:1], torch.tensor(0.9)),
                Path(folder, "detr.onnx"),
                input_names=["pixels", *INPUTS[2:]],
                output_names=[*INPUTS[:2], *OUTPUTS],
                verbose=False,
            )
            cut = import_onnx(Path(folder, "detr.onnx"), "--inputs", *INPUTS, "--outputs", *OUTPUTS)
            check(cut, {name: batch[:1] for name, batch in raw.items()})


if __name__ == "__main__":
    main()
