"""The examples' work, written in the ways that suit ONNX Runtime."""

from graph_examples import IOU_THRESHOLD

from ..case import Graph

CONSTANTS = """zero = Constant<value_int = 0>() one = Constant<value_int = 1>()
    two = Constant<value_int = 2>()
    zeros = Constant<value_ints = [0]>() ones = Constant<value_ints = [1]>()
    twos = Constant<value_ints = [2]>()
    last = Constant<value_ints = [-1]>() never = Constant<value_float = -inf>()"""

CORNERS = f"""{CONSTANTS} half = Constant<value_float = 0.5>() xyxy = Constant<value_ints = [1, 0, 1, 0]>()
    centres, extents = Split<axis = 2, num_outputs = 2>(pred_boxes) reach = Mul(extents, half)
    low = Sub(centres, reach) high = Add(centres, reach) relative = Concat<axis = 2>(low, high)
    flat_scale = Gather<axis = 1>(sizes, xyxy) scale = Unsqueeze(flat_scale, ones)
    corners = Mul(relative, scale)
    all = Constant<value_ints = [1000000]>() iou = Constant<value_floats = [{IOU_THRESHOLD}]>()
    every = Softmax(logits) objects = Slice(every, zeros, last, twos)"""


def best_first(selected: str) -> str:
    """Gives the outputs from the rows of NonMaxSuppression, but for the labels."""
    return f"""ends = Constant<value_ints = [0, 2]>() pairs = Gather<axis = 1>({selected}, ends)
        found = GatherND(scores, pairs) count = Shape(found) out2, order = TopK(found, count)
        places = Gather(pairs, order) out0 = Gather<axis = 1>(places, zero)
        out1 = GatherND(corners, places)"""


DETECTION = [
    Graph(
        "NonMaxSuppression for each image",
        f"""{CORNERS} score_column, label_column = TopK(objects, ones) scores = Squeeze(score_column, twos)
        span = Constant<value_float = 4096.0>() regions = Cast<to = 1>(label_column)
        shift = Mul(regions, span)
        apart = Add(corners, shift) rows = Unsqueeze(scores, ones)
        selected = NonMaxSuppression(apart, rows, all, iou, threshold) {best_first("selected")}
        labels = Squeeze(label_column, twos) out3 = GatherND(labels, places)""",
    ),
    Graph(
        "labels only above the threshold",
        f"""{CORNERS} all_scores = ReduceMax<keepdims = 0>(objects, twos)
        above = Greater(all_scores, threshold)
        columns = NonZero(above) places = Transpose(columns) images = Gather(columns, zero)
        rows = GatherND(objects, places) labels = ArgMax<axis = 1, keepdims = 0>(rows)
        scores = GatherND(all_scores, places) boxes = GatherND(corners, places)
        origin = Concat<axis = 0>(images, labels) tall = Constant<value_ints = [2, -1]>()
        wide = Reshape(origin, tall) cells = Transpose(wide) regions = Cast<to = 1>(cells)
        span = Constant<value_float = 4096.0>() shift = Mul(regions, span)
        both = Concat<axis = 1>(shift, shift)
        apart = Add(boxes, both) batch = Unsqueeze(apart, zeros) lead = Constant<value_ints = [0, 1]>()
        row = Unsqueeze(scores, lead) selected = NonMaxSuppression(batch, row, all, iou)
        kept = Gather<axis = 1>(selected, two) out0 = Gather(images, kept) out1 = Gather(boxes, kept)
        out2 = Gather(scores, kept) out3 = Gather(labels, kept)""",
    ),
]

TOP_50 = f"{CONSTANTS} k = Constant<value_ints = [50]>() best, tokens = TopK(logits, k)"
LOGIT_FILTER = [
    Graph(
        "Where",
        f"""{TOP_50} cutoff = Gather<axis = 1>(best, last) unlikely = Less(logits, cutoff)
        out0 = Where(unlikely, never, logits)""",
    ),
    Graph(
        "scatter into -inf, which drops ties",
        f"""{TOP_50} shape = Shape(logits) blank = Expand(never, shape)
        out0 = ScatterElements<axis = 1>(blank, tokens, best)""",
    ),
]

# Between these two, `answers` gets a row for each choice, and `rows` says which.
CHOOSE = f"""{CONSTANTS} affinity = Gemm<transB = 1>(tokens, router) best, chosen = TopK(affinity, twos)
    gates = Softmax(best) choices = Reshape(chosen, last) total = Size(choices)
    each = Range(zero, total, one)"""
COMBINE = """shape = Shape(chosen) pairs = Reshape(rows, shape)
    row0 = Gather<axis = 1>(pairs, zero) row1 = Gather<axis = 1>(pairs, one)
    gate0, gate1 = Split<axis = 1, num_outputs = 2>(gates)
    answer0 = Gather(answers, row0) answer1 = Gather(answers, row1)
    gated0 = Mul(answer0, gate0) gated1 = Mul(answer1, gate1) both = Add(gated0, gated1)
    out0 = Add(tokens, both)"""


def expert_routing(experts: int) -> list[Graph]:
    padded = f"""experts = Constant<value_ints = [{experts}]>() levels = Constant<value_ints = [0, 1]>()
        marks = OneHot(choices, experts, levels) counts = CumSum(marks, zero)
        capacity = ReduceMax<keepdims = 0>(counts)
        column = Unsqueeze(choices, ones) own = GatherElements<axis = 1>(counts, column)
        place = Squeeze(own, ones) start = Mul(choices, capacity) after = Add(start, place)
        rows = Sub(after, one)
        room = Mul(experts, capacity) blank = Expand(zero, room) sender = Div(each, two)
        senders = ScatterElements(blank, rows, sender) grid = Concat<axis = 0>(experts, last)
        queues = Reshape(senders, grid) routed = Gather(tokens, queues) stacked = MatMul(routed, weights)
        answers = Flatten<axis = 2>(stacked)"""

    def listed(name: str) -> str:
        return ", ".join(f"{name}{e}" for e in range(experts))

    apart = " ".join(
        f"""e{e} = Constant<value_int = {e}>() is{e} = Equal(choices, e{e}) own{e} = Compress(each, is{e})
        senders{e} = Div(own{e}, two) routed{e} = Gather(tokens, senders{e})
        weights{e} = Gather(weights, e{e}) answers{e} = MatMul(routed{e}, weights{e})"""
        for e in range(experts)
    )
    apart += f""" answers = Concat<axis = 0>({listed("answers")}) order = Concat<axis = 0>({listed("own")})
        rows = ScatterElements(each, order, each)"""
    return [
        Graph("padded queues", f"{CHOOSE} {padded} {COMBINE}"),
        Graph("a MatMul for each expert", f"{CHOOSE} {apart} {COMBINE}"),
    ]
