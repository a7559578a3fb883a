"""Runs the command named by $TADPOLE as a user would. NumPy writes its inputs and reads its outputs."""

import io
import json
import os
import resource
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

TYPE_CODES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
LIBRARIES = Path(os.environ["TADPOLE_OP_LIBRARIES"]).resolve()
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version=version)
    return stream.getvalue()


def safetensors_bytes(name):
    header = json.dumps({name: {"dtype": "F32", "shape": X.shape, "data_offsets": [0, X.nbytes]}}).encode()
    return len(header).to_bytes(8, "little") + header + X.tobytes()


def echo(word):
    """The words of a run whose result is the given input."""
    return "run", "where", "1", word, word


class CommandTest(unittest.TestCase):
    program = Path(os.environ["TADPOLE"]).resolve()

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.put("x.npy", X)

    def put(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else npy_bytes(content))
        return name

    def call(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([self.program, *words], cwd=self.folder, check=False, timeout=60, **options)

    def output(self, *words, **options):
        done = self.call(*words, **options)
        self.assertEqual((done.returncode, done.stderr), (0, b""), words)
        return done.stdout

    def assert_same(self, actual, expected, note=None):
        self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape), note)
        self.assertEqual(actual.tobytes(), expected.tobytes(), note)

    def assert_gives(self, words, expected, **options):
        saved = self.output(*words, "-o", "-", **options)
        self.assert_same(np.load(io.BytesIO(saved)), np.asarray(expected), words)

    def assert_fails(self, words, cause, status=1, **options):
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        done = self.call(*words, **options)
        self.assertIn(cause, done.stderr.decode(), words)
        self.assertEqual((done.returncode, done.stdout or b""), (status, b""), words)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)


class Declarations(CommandTest):
    def test_a_choice_is_a_word_or_its_number(self):
        for number, word in enumerate(["constant", "reflect", "symmetric", "edge", "wrap"]):
            for mode in [word, str(number)]:
                self.assert_gives(
                    ("run", "pad", "x.npy", "[[0,0],[2,1]]", "--mode", mode),
                    np.pad(X, [(0, 0), (2, 1)], word),
                )
        self.assertRegex(self.output("help", "pad"), rb"reflect \(1\).*\(default constant\)")
        self.assertIn(b"constant|reflect|symmetric|edge|wrap", self.output("run", "pad", "--help"))
        for mode in ["mirror", "5", ""]:
            self.assert_fails(("run", "pad", "[1]", "[[1,1]]", "--mode", mode), "1 (reflect)")

    def test_inputs_by_name(self):
        for words in [("y=-1", "x=x.npy", "cond=[1,0,1]"), ("x=x.npy", "[1,0,1]", "-1")]:
            self.assert_gives(("run", "where", *words), np.where([1, 0, 1], X, np.float32(-1)))
        self.assert_gives(("run", "onehot", "[1]", "off=5", "--depth", "3"), np.float32([[5, 1, 5]]))

    def test_an_input_and_a_flag_may_share_a_name(self):
        self.assert_gives(("run", "pad", "[1]", "[[1,0]]", "--value", "7"), [7, 1])
        self.assert_gives(
            ("run", "pad", "[1]", "[[1,0]]", f"value={2**63 - 1}", "--value", "7"), [2**63 - 1, 1]
        )
        self.assertEqual(
            self.output("run", "top_k", "k=2", "x.npy"), self.output("run", "top_k", "x.npy", "--k", "2")
        )

    def test_a_file_named_like_an_input_is_still_a_file(self):
        self.put("x=1", X)
        self.put("x=m.safetensors", safetensors_bytes("w"))
        self.put("m.safetensors", safetensors_bytes("a=b"))
        for word in ["x=1", "x=x=1", "x=m.safetensors:w", "m.safetensors:a=b"]:
            self.assert_gives(("run", "identity", word), X)

    def test_any_number_of_inputs(self):
        expected = np.hstack([X, np.float32([[0.1], [2]]), X])
        self.assert_gives(("run", "concat", "x.npy", "inputs=[[0.1],[2]]", "x.npy", "--axis", "1"), expected)
        self.assert_gives(("run", "concat", *(f"[{n}]" for n in range(500))), np.arange(500))
        self.assertIn(b"concat inputs... [--axis INT]", self.output("help", "concat"))

    def test_mistakes(self):
        for words, cause in [
            (("where", "1", "2", "z=3"), "'z=3' names neither a file nor an input (cond, x, y)"),
            (("gather", "x.npy", "0", "axis=1"), "its arguments are flags: --axis"),
            (("where", "1", "x=2", "x=3"), "input 'x' is given twice"),
            (("where", "1", "y=3"), "input 'x' is missing"),
            (("where", "1", "2", "3", "x=4"), "the first extra one is '3'"),
            (("where", "1", "2", "y="), "input y: "),
            (("concat",), "got 0 inputs"),
            (("concat", "[1]:uint8", "[2]", "[300]"), "input inputs[2]: 300 does not fit uint8"),
        ]:
            self.assert_fails(("run", *words), cause)


class Commands(CommandTest):
    def test_every_listed_op_has_help(self):
        names = [line.split()[0] for line in self.output("ops").decode().splitlines()]
        self.assertLessEqual({"where", "select", "nonzero", "Where", "boolean_mask"}, set(names))
        for name in names:
            self.assertIn(f"Usage: tadpole run {name} ", self.output("help", name).decode())

    def test_help_comes_from_the_declaration(self):
        self.assertRegex(self.output("help", "nonzero"), rb"--size INT .*\(default -1\)")
        self.assertIn(b"--fill INT", self.output("run", "nonzero", "--help"))
        for words in [(), ("help",), ("--help",), ("help", "ops")]:
            self.assertIn(b"List the ops", self.output(*words))

    def test_info(self):
        facts = dict(line.split(None, 1) for line in self.output("info", "--threads", "1").splitlines())
        self.assertEqual(list(facts), [b"version", b"simd", b"threads", b"devices", b"cuda"])
        self.assertEqual((facts[b"threads"], facts[b"version"]), (b"1", self.output("--version").strip()))

    def test_runs_on_every_device(self):
        facts = dict(line.split(None, 1) for line in self.output("info").decode().splitlines())
        for device in facts["devices"].split(", "):
            words = "run", "pad", "x.npy", "[[1,0],[0,2]]", "7", "--device", device
            self.assert_gives(words, np.pad(X, [[1, 0], [0, 2]], constant_values=7))

    def test_bad_devices(self):
        self.assert_fails([*echo("x.npy"), "--device", "cuda:999", "-o", "x.npy"], "cuda:999 cannot be used")
        for device in ["gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "cpu:0"]:
            self.assert_fails([*echo("x.npy"), "--device", device], f"cuda:N, but got '{device}'")

    def test_prints_without_an_output_file(self):
        printed = self.output("run", "where", "[[1,0,0],[0,1,1]]", "x.npy", "-.5")
        self.assertEqual(printed, b"float32 [2, 3]\n[[ 0.0, -0.5, -0.5],\n [-0.5,  4.0,  5.0]]\n")

    def test_a_literal_of_packed_bits_names_its_type(self):
        packed = "--packed", "true"
        self.assert_gives(("run", "boolean_mask", "[10,20,30,40]", "[10]:uint8", *packed), [20, 40])
        self.assert_gives(("run", "unpack_bits", "[2]:int16", "--length", "2"), [False, True])
        for words in (
            ("where", "[1]", "x.npy", "0", *packed),
            ("boolean_mask", "x.npy", "[1]", *packed),
            ("nonzero", "[1]", "--length", "1", *packed),
            ("top_k", "x.npy", "mask=[1]", *packed),
            ("unpack_bits", "[1]", "--length", "1"),
        ):
            self.assert_fails(("run", *words), "must name its type")

    def test_a_sampling_setting_is_not_rounded_to_the_type_of_another_input(self):
        for logits, uniform, token in (
            ("0:float16[50000]", "0.30001", 15000),
            ("0:bfloat16[10]", "0.999", 9),
            ("0:float32[10]", "0.99999999", 9),
            ("[2048,2049]", "0.3:float16", 1),
        ):
            saved = self.output("run", "sample", logits, uniform, "-o", "-", "-o", "/dev/null")
            self.assertEqual(np.load(io.BytesIO(saved)), token, logits)
        self.assert_gives(
            ("run", "filter_logits", "[0,0,0,0]", "temperature=1:bfloat16", "top_p=0.7501"), [0.0] * 4
        )
        self.assert_gives(("run", "penalize", "[1]", "[0]", "repetition=1:float16", "presence=0.1"), [0.9])

    def test_flags_go_anywhere(self):
        for words in [
            ("boolean_mask", "x.npy", "[1,0,1]", "--axis", "-1"),
            ("boolean_mask", "--axis=-1", "x.npy", "[1,0,1]"),
            ("--threads", "2", "boolean_mask", "x.npy", "--axis", "+1", "[1,0,1]"),
        ]:
            self.assert_gives(("run", *words), X[:, [0, 2]])
        self.assert_gives(("run", "nonzero", "[0,3]", "--size", "2", "--fill", "-7"), [[1], [-7]])

    def test_mistakes(self):
        for words, cause, status in [
            (("runn",), "runn", 2),
            (("top_k", "x.npy"), "unknown command 'top_k'; expected ops, help, info, run, graph", 2),
            (("run", "--k", "2", "top_k", "x.npy"), "--k comes before the op's name", 2),
            (("run", "nonzero", "1", "-o", "--size=1"), "expected a file, but got --size=1", 2),
            (("run", "nonzero", "1", "-o", "g.json"), "only .npy", 1),
            (("run",), "OP is required", 2),
            (("run", "nonzero", "1", "--axis", "0"), "tadpole help nonzero", 2),
            (("run", "nonzero", "1", "--size"), "--size", 2),
            (("run", "nonzero", "1", "--size", "1", "--size", "2"), "--size", 2),
            (("run", "nonzero", "1", "--size", "1.5"), "--size takes INT, but got '1.5'", 1),
            (("run", "nonzero", "1", "--size", "[1]"), "one value", 1),
            (("run", "nonzero", "1", "--threads", "-1"), "-1", 1),
            (("run", "wher", "1"), "where", 1),
            (("help", "selct"), "select", 1),
            (("run", "where", "1", "x.npy"), "where", 1),
            (("run", "nonzero", "[1,", "0]"), "quotes", 1),
        ]:
            self.assert_fails(words, cause, status)


class Ops(CommandTest):
    def test_lists_come_as_flags_or_inputs(self):
        for words, expected in [
            (("slice", "x.npy", "--begin", "0,1", "--size", "-1,2"), X[:, 1:]),
            (("slice", "x.npy", "[0,1]", "[-1,2]"), X[:, 1:]),
            (("strided_slice", "x.npy", "[-1]", "[0]", "[-1]", "--end-mask", "1"), X[::-1]),
            (("strided_slice", "x.npy", "--begin", "0,0", "--end", "9,9", "--strides", "1,2"), X[:, ::2]),
            (("reshape", "x.npy", "--shape", "-1"), X.ravel()),
            (("reshape", "[7]", "--shape", "[]"), 7),
            (("permute", "x.npy"), X.T),
        ]:
            self.assert_gives(("run", *words), expected)

    def test_literals_as_indices_updates_paddings_and_values(self):
        for words, expected in [
            (("gather", "x.npy", "[-1,0]", "--axis", "1"), X[:, [-1, 0]]),
            (("take", "x.npy", "[]"), X[:0]),
            (("scatter_add", "0:float32[2]", "[0,0]", "[1,2]"), np.float32([3, 0])),
            (("scatter_sub", "0:int8[2]", "1", "5"), np.int8([0, -5])),
            (("pad", "x.npy", "1:[2,2]", "--value", "-inf"), np.pad(X, 1, constant_values=-np.inf)),
            (("pad", "x.npy", "[[1,0],[0,2]]", "--mode", "1"), np.pad(X, [(1, 0), (0, 2)], "reflect")),
            (("pad", "[1]", "[[1,0]]", str(2**53 + 1)), [2**53 + 1, 1]),
            (("pad", "[1]", "[[1,0]]", "--value", str(2**62)), [2**62, 1]),
            (("greater", "x.npy", "2"), X > 2),
            (("equals", "[0.1]:float32", "0.1"), [True]),
            (("matmul", "x.npy", "[1,0,1]"), np.float32([2, 8])),
        ]:
            self.assert_gives(("run", *words), expected)

    def test_type_arguments(self):
        self.assert_gives(("run", "cast", "x.npy", "--dtype", "float16"), X.astype(np.float16))
        self.assert_gives(("run", "onehot", "[1]", "--depth", "2", "--dtype", "bool"), [[False, True]])

    def test_a_bool_flag_without_a_value_is_true(self):
        self.assert_gives(("run", "argmax", "x.npy", "--keep-dims", "--axis", "1"), [[2], [2]])
        self.assertEqual(self.output("run", "argmax", "[4,4]", "--last_tie"), b"int64 []\n1\n")

    def test_two_outputs(self):
        self.output("run", "top_k", "x.npy", "2", "--largest", "false", "-o", "v.npy", "-o", "i.npy")
        self.assert_same(np.load(self.folder / "v.npy"), X[:, :2])
        self.assert_same(np.load(self.folder / "i.npy"), np.array([[0, 1], [0, 1]]))
        self.assert_gives(("run", "top_k", "x.npy", "--k", "1", "-o", "/dev/null"), [[2], [2]])

    def test_mistakes(self):
        for words, cause in [
            (("cast", "x.npy"), "'dtype' is missing"),
            (("cast", "x.npy", "float16"), "its arguments are flags: --dtype"),
            (("top_k", "x.npy", "-k", "2"), "its arguments are flags: --k,"),
            (("argmax", "--keep-dims", "x.npy", "x.npy"), "--keep-dims takes true|false"),
            (("gather", "x.npy", "[true,false]"), "'indices' is bool"),
            (("gather", "x.npy", "[0.5]"), "'indices' is float64"),
            (("pad", "x.npy", "1:[2,2]", "--mode", "mirror"), "1 (reflect)"),
            (("pad", "[1]", "[[1,0]]", "--value", str(2**53 + 1)), "would round"),
            (("pad", "[1]:uint8", "[[1,0]]", "1000"), "1000 does not fit uint8"),
            (("slice", "x.npy", "--begin", "0,1"), "'size' has 0 values"),
        ]:
            self.assert_fails(("run", *words), cause)


class EveryKindOfParameter(CommandTest):
    def call(self, *words, **options):
        return super().call("--load-ops", LIBRARIES / "probe.so", *words, **options)

    def probe(self, *words):
        self.output("run", "probe", *words, "-o", "a.npy", "--output=b.npy")
        return np.load(self.folder / "a.npy").tolist(), np.load(self.folder / "b.npy").tolist()

    def test_lists(self):
        for word in ["-1,2", "[-1,2]", "[ -1, 2, ]", "-1 2"]:
            self.assertEqual(self.probe("--begin", word, "0")[0], [-1, 2])
        self.assertEqual(self.probe("0", "--begin=[3]")[0], [3])
        self.assertEqual(self.probe("0", "--begin", "[]")[0], [])

    def test_floats_bools_types_and_indices(self):
        self.assertEqual(self.probe("[]"), ([], [0.5, 0, 4, 8]))
        for flag in ["--keep-dims", "--keep_dims"]:
            words = "1:int16", "--scale", "-inf", flag, "True", "--type", "uint8"
            self.assertEqual(self.probe(*words)[1], [-np.inf, 1, 1, 2])

    def test_outputs_are_printed_by_name(self):
        printed = self.output("run", "probe", "0", "--begin", "7")
        self.assertEqual(printed, b"integers: int64 [1]\n[7]\nothers: float64 [4]\n[0.5, 0.0, 4.0, 8.0]\n")

    def test_mistakes(self):
        for words, cause in [
            (("--begin", "[[1]]"), "a flat list"),
            (("--begin", "1,x"), "'x' is not a number"),
            (("--keep-dims", "2"), "--keep-dims takes true|false"),
            (("--scale", "1e999"), "does not fit float64"),
            (("--type", "complex64"), "complex64"),
            (("-o", "x.npy"), "-o /dev/null drops one"),
            (("-o", "x.npy", "-o", "none/b.npy"), "cannot create"),
            (("-o", "x.npy", "-o", "./x.npy"), "two outputs"),
            (("-o", "x.npy", "-o", "/dev/fd/3"), "two outputs"),
        ]:
            self.assert_fails(("run", "probe", "0", *words), cause)


class Files(CommandTest):
    def test_every_type_byte_order_layout_and_version(self):
        random = np.random.default_rng(0)
        for code in TYPE_CODES:
            bits = random.integers(0, 2 if code == "b1" else 256, 24 * int(code[1]), dtype=np.uint8)
            array = bits.view(code).reshape(2, 3, 4)
            swapped = array.byteswap().view(">" + code)
            for stored, version in [(array, 1), (swapped, 2), (np.asfortranarray(swapped), 3)]:
                self.assert_gives(echo(self.put("a.npy", npy_bytes(stored, (version, 0)))), array)

    def test_scalars_empty_arrays_and_bfloat16(self):
        for array in [np.array(2.5), np.zeros((3, 0), np.int8), np.array([0x3FC0], np.uint16).view("V2")]:
            self.assert_gives(echo(self.put("a.npy", array)), array)
        self.assertEqual(self.output(*echo("a.npy")), b"bfloat16 [1]\n[1.5]\n")

    def test_pipes(self):
        array = np.arange(100_000) % 9973 == 0
        for word in ["-", "/dev/stdin"]:
            self.assert_gives(("run", "nonzero", word), np.argwhere(array), input=npy_bytes(array))
        self.assert_gives(("run", "nonzero", "/dev/stdin:w"), np.argwhere(X), input=safetensors_bytes("w"))

    def test_awkward_names(self):
        for name in ["[1].npy", "10:30.npy", "a b", "info", "-x.npy", "é.safetensors.npy"]:
            self.assert_gives(echo(self.put(name, X)), X)
        for name in ["m.safetensors", "a:b.safetensors", "blob"]:
            self.assert_gives(
                echo(self.put(name, safetensors_bytes("dense/kernel:0")) + ":dense/kernel:0"), X
            )

    def test_bad_files(self):
        self.put("m.safetensors", safetensors_bytes("weight"))
        for word, cause in [
            (self.put("cut.npy", npy_bytes(X)[:-4]), "cut.npy: truncated: expected 24 bytes"),
            (self.put("c.npy", np.zeros(1, complex)), "complex"),
            (self.put("o.npy", np.zeros(1, object)), "objects"),
            (self.put("s.npy", np.zeros(1, "i4,f4")), "structured"),
            ("none.npy", "none.npy: cannot open"),
            ("none.safetensors:w", "none.safetensors: cannot open"),
            (".", "directory"),
            ("m.safetensors", "weight  F32 [2, 3]"),
            ("m.safetensors:wieght", "weight  F32 [2, 3]"),
        ]:
            self.assert_fails((*echo(word), "-o", "x.npy"), cause)

    def test_an_equals_sign_is_no_part_of_an_outputs_name(self):
        self.output(*echo("x.npy"), "-o=y.npy")
        self.assert_same(np.load(self.folder / "y.npy"), X)

    def test_output_may_replace_an_input(self):
        self.assertEqual(self.output("run", "select", "[0,1]", "x.npy", "0:[2,3]", "-o", "x.npy"), b"")
        self.assert_same(np.load(self.folder / "x.npy"), X * np.float32([[0], [1]]))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["x.npy"])

    def test_failed_outputs_leave_everything_as_it_was(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        for name in ["x.npy", "new.npy"]:
            self.assert_fails((*echo("0:[999]"), "-o", name), "File too large", preexec_fn=limit_file_size)
        self.assert_fails((*echo("1"), "-o", "none/a.npy"), "none/a.npy: cannot create")
        self.assert_fails((*echo("1"), "-o", "a.npy", "-o", "b.npy"), "has 1 output(s), but got 2")
        self.assert_fails((*echo("1"), "-o", "m.safetensors"), "only .npy")

    def test_a_named_pipe_is_written_not_replaced(self):
        os.mkfifo(self.folder / "pipe")
        with os.fdopen(os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.output(*echo("x.npy"), "-o", "pipe")
            self.assert_same(np.load(io.BytesIO(reader.read())), X)
        self.assertTrue(stat.S_ISFIFO((self.folder / "pipe").stat().st_mode))

    def test_redirected_standard_output_is_appended_to(self):
        with (self.folder / self.put("log", b"start")).open("ab") as log:
            self.output(*echo("x.npy"), "-o", "/dev/stdout", stdout=log)
        self.assertEqual((self.folder / "log").read_bytes(), b"start" + npy_bytes(X))

    def test_a_closed_standard_output_is_an_error(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words in [("ops",), ("--help",), echo("1"), (*echo("1"), "-o", "-")]:
            self.assert_fails(words, "Broken pipe", stdout=writer)


class Literals(CommandTest):
    def test_spellings(self):
        for word, expected in [
            ("-1", -1),
            ("-inf", -np.inf),
            ("+Infinity", np.inf),
            ("NaN", np.nan),
            ("-.5", -0.5),
            ("1E3", 1000.0),
            ("-0.0", -0.0),
            ("5e-324", 5e-324),
            ("\u22122.5", -2.5),
            ("[True, false]", [True, False]),
            (" [ [1,\u00a02,],\r\n [3, 4] ] ", [[1, 2], [3, 4]]),
            ("[[1. 2.]\n [3. 4.]]", [[1.0, 2.0], [3.0, 4.0]]),
            ("[[],[]]", np.zeros((2, 0))),
            ("[]:int32", np.zeros(0, np.int32)),
            ("-9223372036854775808", -(2**63)),
            ("9007199254740993", 2**53 + 1),
            ("18446744073709551615", np.uint64(2**64 - 1)),
            ("1e3:int16", np.int16(1000)),
            ("65519:float16", np.float16(65504)),
            ("1.00048828126:float16", np.float16(1.001)),
            ("[1,2]:uint8[3, 2]", np.uint8([[1, 2]] * 3)),
        ]:
            self.assert_gives(echo(word), expected)

    def test_mistakes(self):
        for word, cause in [
            ("[[1,2],[3]]", "ragged"),
            ("[1,[2]]", "ragged"),
            ("[1,2", "']' is missing"),
            ("[1,2]]", "unexpected ']'"),
            ("[1,,2]", "expected a value"),
            ("[1;2]", "'1;2' is not a number"),
            ("[1,000]", "leading zero"),
            ("[0,5 1,5]", "mixes commas and spaces"),
            ("0,5", "neither a file nor a literal"),
            ("0x10", "neither a file nor a literal"),
            ("", "neither a file nor a literal"),
            ("[" * 5000, "nested"),
            ("256:uint8", "256 does not fit uint8"),
            ("-1:uint64", "-1 does not fit uint64"),
            ("2:bool", "2 does not fit bool"),
            ("0.5:int32", "0.5 does not fit int32"),
            ("nan:int32", "nan does not fit int32"),
            ("65520:float16", "does not fit float16"),
            ("1e-10:float16", "does not fit float16"),
            ("1e999", "does not fit float64"),
            ("18446744073709551616", "does not fit int64"),
            ("1:float33", "float33"),
            ("1:", "expected a type"),
            ("1:[-1]", "not a list of lengths"),
            ("[1,2]:[3]", "[3]"),
        ]:
            self.assert_fails(echo(word), cause)

    def test_a_literal_takes_the_type_of_the_data_beside_it(self):
        for code, word, expected in [
            ("f4", "0.1", np.float32(0.1)),
            ("f8", "0.1", np.float64(0.1)),
            ("f2", "-3", np.float16(-3)),
            ("u1", "255", np.uint8(255)),
            ("u8", "1", np.uint64(1)),
            ("i4", "0.1", np.float64(0.1)),
            ("b1", "2", np.int64(2)),
            ("f4", "0.1:float64", np.float64(0.1)),
        ]:
            data = self.put("a.npy", np.zeros((), code))
            self.assert_gives(("run", "where", "0", data, word), expected)
            self.assert_gives(("run", "Where", "1", word, data), expected)
        self.assert_gives(("run", "where", "[1,0]", "1", "0.5"), [1, 0.5])
        self.assert_gives(("run", "where", "[1,0]", "1", str(2**63)), np.uint64([1, 2**63]))
        self.assert_fails(("run", "where", "0", "0:uint8", "-1"), "-1 does not fit uint8")
        self.assert_fails(("run", "where", "0", "0:float16", "-1e9"), "such as :float64")

    def test_masks_take_an_accepted_type(self):
        self.assert_gives(("run", "where", "[2,0]", "1", "0"), [1, 0])
        self.assert_gives(("run", "boolean_mask", "[]:int8", "[]"), np.int8([]))
        self.assert_fails(("run", "where", "0.5", "1", "0"), "cond")
        self.assert_gives(("run", "where", "[256,0,-1]", "1", "0"), [1, 0, 1])
        self.assert_gives(("run", "boolean_and", "[2,0]:uint8", "true"), [True, False])
        self.assert_gives(("run", "boolean_or", "[256,0]", "false"), [True, False])
        self.assert_gives(("run", "top_k", "[9,8,7]", "mask=[0,1,0]", "--k", "2", "-o", "/dev/null"), [1, -1])

    def test_printed_float16_has_numpys_digits(self):
        values = np.arange(0, 0x7C00, 32, dtype=np.uint16).view(np.float16)
        printed = self.output(*echo(self.put("a.npy", values))).split(b"\n", 1)[1]
        self.assertEqual(json.loads(printed), [float(np.format_float_scientific(value)) for value in values])


if __name__ == "__main__":
    unittest.main()
