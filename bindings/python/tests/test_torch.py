"""torch.ops.tadpole, on the cases of tests_cpu/conformance, so a new op needs no test here."""

import subprocess
import sys
from collections import defaultdict

import ml_dtypes
import numpy as np
import pytest
import tadpole
import tadpole.torch
import torch
import torch._inductor.config
from op_cases import read_cases
from tadpole._signatures import signatures
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv, free_unbacked_symbols
from torch.utils._pytree import tree_leaves, tree_map_only

ops = torch.ops.tadpole
every_op = pytest.mark.parametrize("op", list(signatures()))


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def tensor(array):
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16).copy()).view(torch.bfloat16)
    return torch.from_numpy(array.copy())


def arrays_of(result):
    return [
        leaf.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        if leaf.dtype == torch.bfloat16
        else leaf.numpy()
        for leaf in tree_leaves(result)
    ]


def keywords_of(case):
    keywords = tree_map_only(np.ndarray, tensor, case.keywords)
    for parameter in case.signature.parameters:
        value = keywords.get(parameter.name)
        if isinstance(value, np.dtype):
            keywords[parameter.name] = getattr(torch, value.name)
        elif value is not None and parameter.argument and parameter.argument.choices:
            keywords[parameter.name] = parameter.argument.choices[value]
    return keywords


@pytest.fixture(scope="module")
def cases(build_dir):
    """Each op's calls, the one with the largest result first."""
    by_op = defaultdict(list)
    successes = [case for case in read_cases(build_dir / "tests_cpu/cases.bin") if not case.error_code]
    for case in sorted(successes, key=lambda case: -case.expected[0].size):
        by_op[case.signature.op].append((keywords_of(case), [tensor(array) for array in case.expected], case))
    return by_op


def some(calls, count):
    return calls[:: max(1, len(calls) // count)]


def largest_rank(call):
    return max(leaf.dim() for leaf in tree_leaves(call) if isinstance(leaf, torch.Tensor))


def bits(result):
    return result.flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8).numpy().tobytes()


def assert_same(result, expected):
    for actual, wanted in zip(tree_leaves(result), tree_leaves(expected), strict=True):
        if isinstance(wanted, torch.Tensor):
            assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
            actual, wanted = bits(actual), bits(wanted)
        assert actual == wanted


def sample(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@every_op
def test_calls_give_the_right_bits(op, cases):
    assert cases[op]
    for name in (op, *signatures()[op].synonyms):
        for keywords, _, case in some(cases[op], 30):
            case.check(arrays_of(getattr(ops, name)(**keywords)))


@every_op
def test_fake_tensors_get_the_real_types_and_shapes(op, cases):
    for keywords, expected, _ in some(cases[op], 30):
        with FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True) as mode:
            results = getattr(ops, op)(**tree_map_only(torch.Tensor, mode.from_tensor, keywords))
        for fake, real in zip(tree_leaves(results), expected, strict=True):
            assert fake.dtype == real.dtype
            for length, wanted in zip(fake.shape, real.shape, strict=True):
                assert isinstance(length, torch.SymInt) or length == wanted, keywords


@every_op
def test_every_op_compiles_whole_with_symbolic_lengths(op, cases):
    # PyTorch's own reasoning about strides takes minutes for dozens of symbolic axes.
    keywords, _, case = min(cases[op], key=lambda call: (not call[1][0].numel(), max(3, largest_rank(call))))
    function = getattr(ops, op)
    compiled = torch.compile(
        lambda given: function(**given), fullgraph=True, dynamic=True, backend="aot_eager"
    )
    case.check(arrays_of(compiled(keywords)))


@pytest.mark.parametrize(
    ("op", "values"),
    [
        (ops.identity.default, (sample(3, 4),)),
        (ops.reshape.plain_shape, (sample(3, 4), [-1])),
        (ops.permute.default, (sample(3, 4), [1, 0])),
        (ops.top_k.plain_k, (sample(3, 4).T, 2)),
        (ops.exp.default, (sample(3, 4).T,)),
        (ops.nonzero.default, (sample(3, 4) > 0,)),
    ],
    ids=str,
)
def test_pytorch_finds_results_fresh_and_as_promised(op, values):
    assert set(torch.library.opcheck(op, values).values()) == {"SUCCESS"}


FORMULAS = {
    "broadcast": lambda t, x, y: t.where(t.greater(x, 0.5), y, 0),
    "sum": lambda t, x, y: t.concat([x, y, x[1:]]),
    "product": lambda t, x, y: t.reshape(t.add(x, y), [-1]),
    "quotient": lambda t, x, y: t.reshape(t.concat([x, y, x, y]), [-1, 2]),
    "offset": lambda t, x, y: t.pad(x, [[1, 0], [0, 2]], mode="reflect"),
    "argument": lambda t, x, y: t.top_k(x, x.shape[1] - 1)[0],
    "contraction": lambda t, x, y: t.matmul(x, y, transpose_b=1),
    "counted_input": lambda t, x, y: t.top_k(t.boolean_mask(x.flatten(), y.flatten() > 0), 2)[1],
}

DATA_DEPENDENT = {
    "clamp": lambda t, x, y: t.strided_slice(x, [0], [8], [1]),
    "step": lambda t, x, y: t.strided_slice(x, [0], [2**40], [2]),
    "count": lambda t, x, y: t.nonzero(x > 0),
    "two_counts": lambda t, x, y: t.add(t.boolean_mask(x, x > 0), t.boolean_mask(y, x > 0)),
    "tensor_k": lambda t, x, y: t.top_k(x, (y[0] > 0).sum())[0],
    "tensor_paddings": lambda t, x, y: t.pad(x, (y[:2, :2] > 0).long()),
}


@pytest.mark.parametrize("name", FORMULAS | DATA_DEPENDENT)
def test_one_compilation_serves_all_lengths(name):
    def program(library, x, y):
        result = (FORMULAS | DATA_DEPENDENT)[name](library, x, y)
        # The compiled program takes this shape from the shape function.
        return result, torch.zeros(result.shape)

    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(program, fullgraph=True, dynamic=True, backend=counter)
    for shape in [(6, 5), (9, 4), (3, 11), (40, 7)]:
        x, y = sample(*shape), sample(*shape).flip(0) + 0.25
        assert_same(compiled(ops, x, y), program(tadpole, x, y))
    assert counter.frame_count == 1
    result = counter.graphs[0].graph.output_node().args[0][0].meta["example_value"]
    assert bool(free_unbacked_symbols(result.shape)) == (name in DATA_DEPENDENT)


def test_lengths_that_stop_matching_are_compiled_again():
    compiled = torch.compile(lambda x, y: ops.add(x, y).shape, fullgraph=True, backend="aot_eager")
    for left, right in [(4, 4), (5, 5), (1, 6), (7, 1), (0, 1), (8, 8)]:
        assert compiled(sample(left), sample(right)) == torch.broadcast_shapes([left], [right])


def test_a_length_that_decides_a_rank_is_compiled_again():
    compiled = torch.compile(
        lambda x, at: ops.gather_nd(x, at).shape, fullgraph=True, dynamic=True, backend="aot_eager"
    )
    for depth, shape in [(2, (7, 6)), (3, (7,))]:
        assert compiled(sample(4, 5, 6), torch.zeros(7, depth, dtype=torch.int64)) == shape


# Probing for vector instructions and precompiling headers would take Inductor minutes.
@torch._inductor.config.patch({"cpp.vec_isa_ok": False, "cpp_cache_precompile_headers": False})
def test_inductor_compiles_around_the_ops():
    def program(library, logits):
        values, indices = library.top_k(logits * 2, 3)
        return library.boolean_mask(indices, values > 1) + 1

    compiled = torch.compile(program, fullgraph=True, dynamic=True)
    for logits in (sample(4, 50), sample(7, 90)):
        assert_same(compiled(ops, logits), program(tadpole, logits))


def test_an_exported_program_keeps_its_symbolic_batch():
    class Best(torch.nn.Module):
        def forward(self, x):
            return ops.top_k(x, 2)

    exported = torch.export.export(Best(), (sample(4, 9),), dynamic_shapes=[{0: torch.export.Dim("batch")}])
    assert_same(exported.module()(sample(6, 9)), tuple(tadpole.top_k(sample(6, 9), 2)))


@pytest.mark.parametrize(
    ("x", "k", "message"),
    [(sample(3).requires_grad_(), 1, "requires gradients"), (sample(3), 4, "top_k: .*4")],
)
def test_refusals_keep_their_words(x, k, message):
    with pytest.raises(ValueError, match=message):
        ops.top_k(x, k)
    with pytest.raises(Exception, match=message):
        torch.compile(lambda: ops.top_k(x, k), fullgraph=True, backend="aot_eager")()


def test_a_parameter_is_read_without_gradients():
    weights = torch.nn.Parameter(torch.tensor([1.0, 3.0, 2.0]))
    with torch.no_grad():
        assert torch.compile(lambda: ops.argmax(weights), fullgraph=True, backend="aot_eager")() == 1


def test_a_users_ops_are_registered(user_ops_library):
    # In a process of its own, since loaded ops stay registered.
    program = """
import sys, torch, tadpole.torch
tadpole.load_ops(sys.argv[1])
tadpole.torch.register_ops()
print(torch.ops.tadpole.clip(torch.tensor([-5.0, 0.5, 5.0]), 2).tolist())
print(list(torch.ops.tadpole.clip(torch.empty(2, 3, device="meta")).shape))
"""
    output = subprocess.check_output([sys.executable, "-c", program, user_ops_library], text=True)
    assert output.splitlines() == ["[-2.0, 0.5, 2.0]", "[2, 3]"]
