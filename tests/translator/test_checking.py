"""Faults are found, placed, and all reported at once."""

import numpy as np
import pytest

import pirtool
from pirtool.translator.ir.verification import verify
from tests.programs import FIXTURES, chain, op, program, write

DATA = 'pir 1\n(%x) = pd_op.data () {name: "x", shape: [2], dtype: "float32"} : (tensor<2xf32>)\n'
FLAG = '(%c) = pd_op.full () {shape: [], value: 1, dtype: "bool"} : (tensor<bool>)\n'
YIELD = "{\n() = cf.yield (%x) : ()\n}"


@pytest.mark.parametrize(
    ("ops", "exit_code", "message"),
    [
        ([op("relu", "y", X="xx")], 1, "block 0, op 0 (relu): variable 'xx' is undefined"),
        ([op("relu", "y", X="h"), op("relu", "h", X="x")], 1, "variable 'h' is read before it is written"),
        ([op("rleu", "y", X="x")], 3, "op 'rleu' is not supported (did you mean 'relu'?)"),
        ([op("scale", "y", X="x", bais=1)], 3, "unknown attribute 'bais' (did you mean 'bias'?)"),
        ([op("scale", "y", X="x", bias="lots")], 1, "attribute 'bias' must be of kind float"),
        ([op("cast", "y", X="x")], 1, "attribute 'out_dtype' is missing"),
        ([op("relu", "y", Input="x")], 1, "unknown input slot 'Input'"),
        ([op("relu", "y", X=["x", "x"])], 1, "takes one variable, found 2"),
        ([op("relu", "y", X="x", fuse_activation="relu")], 3, "'fuse_activation' is supported only as ''"),
        ([op("matmul_v2", "y", X="x", Y="x")], 1, "block 0, op 0 (matmul_v2)"),
        ([op("relu", "declared", X="x")], 1, "declared float32[3, 2], but the op gives float32[2, 3]"),
    ],
)
def test_legacy_faults(ops, exit_code, message, tmp_path):
    variables = {"x": [2, 3]} | ({"declared": [3, 2]} if "declared" in message else {})
    report = pirtool.check(write(tmp_path / "m.json", ops, **variables))
    assert (report.exit_code, report.ok) == (exit_code, False)
    assert message in "\n".join(report.problems)


def test_every_mismatch_is_reported_and_none_twice(tmp_path):
    ops = [op("matmul_v2", "a", X="x", Y="x"), op("relu", "b", X="a"), op("reshape2", "c", X="x", shape=[7])]
    problems = pirtool.check(write(tmp_path / "m.json", ops, ["b", "c"], x=[2, 3])).problems
    assert [problem.partition(":")[0] for problem in problems] == [
        "block 0, op 0 (matmul_v2)",
        "block 0, op 2 (reshape2)",
    ]


def test_unsupported_ops_come_in_one_message_with_counts_and_places():
    with pytest.raises(pirtool.UnsupportedError) as caught:
        program(chain("c_allgather", "relu", "c_allgather", "my_op"), x=[2])
    assert "2 times: block 0, op 0 (c_allgather); block 0, op 2 (c_allgather)" in str(caught.value)
    assert "block 0, op 3 (my_op)" in str(caught.value)


def test_an_unknown_attribute_can_be_let_through(tmp_path):
    path = write(tmp_path / "m.json", [op("relu", "y", X="x", vendor_hint=3)], x=[2])
    assert pirtool.run(pirtool.load(path, ignore_attrs="vendor_hint"), {"x": np.float32([-1, 2])})[
        "y"
    ].tolist() == [0, 2]


def test_a_stale_declaration_in_paddles_own_format_only_warns(tmp_path):
    with pytest.warns(pirtool.PirtoolWarning, match=r"declared float32\[5\]"):
        pirtool.translate(source := program([op("relu", "y", X="x")], x=[2], y=[5]))
    pirtool.save(source, tmp_path / "m.pdmodel")
    with pytest.warns(pirtool.PirtoolWarning, match="--strict"):
        assert pirtool.check(tmp_path / "m.pdmodel").ok
    assert pirtool.check(tmp_path / "m.pdmodel", strict=True).exit_code == 1


def test_shapes_built_at_run_time_are_followed():
    ops = [
        op("shape", "sizes", Input="x"),
        op("slice", "batch", Input="sizes", axes=[0], starts=[0], ends=[1]),
        op("slice", "rows", Input="sizes", axes=[0], starts=[1], ends=[2]),
        op("scale", "twice", X="rows", scale=2),
        op("fill_constant", "y", ShapeTensorList=["batch", "twice"]),
    ]
    assert str(pirtool.translate(program(ops, x=[-1, 3]))).endswith("(tensor<-1x6xf32>)\n")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("(%y) = pd_op.add (%x) : (tensor<2xf32>)", "takes 2 operands, found 1"),
        ("(%y) = pd_op.add (%x, _) : (tensor<2xf32>)", "operand 'y' is missing"),
        ("(%y, %z) = pd_op.relu (%x) : (tensor<2xf32>, none)", "has 1 results, found 2"),
        ("(%y) = pd_op.cast (%x) : (tensor<2xf32>)", "attribute 'dtype' is missing"),
        ("() = cf.yield (%x) : ()", "can only end the body"),
        (f"{FLAG}(%y) = pd_op.if (%c) : (tensor<2xf32>) {YIELD}", "needs 2 regions"),
        (f"{FLAG}(%y) = pd_op.if (%c) : (tensor<2xf32>) {YIELD} else {{\n}}", "must end in cf.yield"),
        (f"{FLAG}() = pd_op.if (%c) : () {YIELD} else {YIELD}", "yields 1 values, expected 0"),
        (f"(%y) = pd_op.if (%x) : (tensor<2xf32>) {YIELD} else {YIELD}", "the condition must be one bool"),
        (
            f"{FLAG}(%y) = pd_op.if (%c) : (tensor<2xf32>) {{\n(%in) = pd_op.relu (%x) : (tensor<2xf32>)\n"
            f"() = cf.yield (%in) : ()\n}} else {YIELD}\n(%z) = pd_op.relu (%in) : (tensor<2xf32>)",
            "outside its block",
        ),
        (
            "(%y) = pd_op.relu (%x) : (tensor<3xf32>)\n"
            '(%0) = pd_op.fetch (%y) {name: "y", col: 0} : (tensor<3xf32>)',
            "declared float32[3], but the op gives float32[2]",
        ),
    ],
)
def test_pir_faults(body, message, tmp_path):
    (tmp_path / "m.pir").write_text(DATA + body)
    report = pirtool.check(tmp_path / "m.pir")
    assert report.exit_code == 1
    assert message in "\n".join(report.problems)


def test_values_know_their_uses_and_their_origin():
    pir = pirtool.translate(FIXTURES / "prog.json")._model.program
    matmul, add, tanh = (op for op in pir.block.ops if op.origin)
    assert [(op.origin.type, op.results[0].name) for op in (matmul, add)] == [
        ("matmul_v2", "h"),
        ("elementwise_add", "z"),
    ]
    add.results[0].replace_uses(matmul.results[0])
    assert list(matmul.results[0].uses) == [(add, 0), (tanh, 0)]
    assert not add.results[0].uses
    verify(pir)
    pir.block.ops.reverse()
    with pytest.raises(pirtool.CheckError, match="used before its definition"):
        verify(pir)


def test_a_long_chain_needs_no_recursion():
    long = program(chain(*["tanh"] * 1200), x=[-1, 2])
    assert pirtool.diff(pirtool.grad(long).program, trials=1).verdict == "same"
