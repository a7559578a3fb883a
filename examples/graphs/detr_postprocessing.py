"""DETR's post-processing in plain PyTorch, and its export. Run by itself, it writes detection.onnx."""

from pathlib import Path
from typing import Any

import onnx
import torch
from torchvision.ops import nms

IOU_THRESHOLD = 0.5
INPUTS = ["logits", "pred_boxes", "sizes", "threshold"]
OUTPUTS = ["images", "boxes", "scores", "labels"]


class Postprocessing(torch.nn.Module):  # type: ignore[misc]
    """Gives a batch's detections, best first. `sizes` has each image's height and width."""

    def forward(
        self, logits: torch.Tensor, pred_boxes: torch.Tensor, sizes: torch.Tensor, threshold: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        probabilities = logits.softmax(-1)[..., :-1]  # The last class is "no object".
        images, queries = torch.nonzero(probabilities.amax(-1) > threshold).unbind(1)
        scores, labels = probabilities[images, queries].max(-1)
        centres, extents = pred_boxes[images, queries].split(2, -1)
        corners = torch.cat([centres - 0.5 * extents, centres + 0.5 * extents], -1)

        # Corners lie between -0.5 and 1.5. Each image and class moves to a square of its own, so that one
        # call suppresses within them all.
        kept = nms(corners + 2 * torch.stack([images, labels, images, labels], 1), scores, IOU_THRESHOLD)
        images = images[kept]
        return images, corners[kept] * sizes[:, [1, 0, 1, 0]][images], scores[kept], labels[kept]


def export(path: Path) -> None:
    batch, queries = torch.export.Dim("batch"), torch.export.Dim("queries")
    program: Any = torch.onnx.export(
        Postprocessing().eval(),
        (torch.randn(2, 100, 92), torch.rand(2, 100, 4), torch.full((2, 2), 640.0), torch.tensor(0.05)),
        input_names=INPUTS,
        output_names=OUTPUTS,
        dynamic_shapes=({0: batch, 1: queries}, {0: batch, 1: queries}, {0: batch}, None),
        verbose=False,
    )
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # It holds tracebacks, with this computer's paths.
    onnx.save(model, path)


if __name__ == "__main__":
    export(Path(__file__).with_name("detection.onnx"))
