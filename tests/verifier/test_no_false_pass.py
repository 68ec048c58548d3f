"""What could not be shown, or would be wrong, does not end in exit 0."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pirtool
from tests.programs import op, parsed, program, write


def difference(first, second):
    return program([op("elementwise_sub", "out", X=first, Y=second)], **{first: [2], second: [2]})


def test_inputs_that_share_a_name_are_one_input():
    assert pirtool.diff(difference("x", "y"), difference("y", "z")).verdict == "different"
    assert pirtool.diff(difference("x", "y"), difference("y", "z"), prove=True).verdict == "unchecked"
    assert pirtool.diff(difference("x", "y"), difference("z", "y")).verdict == "same"


def test_outputs_that_share_a_name_are_one_output():
    def waves(sine, cosine):
        return program([op("sin", sine, X="x"), op("cos", cosine, X="x")], [sine, cosine], x=[2])

    assert pirtool.diff(waves("a", "b"), waves("b", "c")).verdict == "different"
    assert pirtool.diff(waves("a", "b"), waves("c", "b")).evidence == "proof"


@pytest.mark.parametrize(("dtype", "value"), [("float32", 1e300), ("float16", 70_000), ("complex64", -1e300)])
def test_a_feed_that_its_dtype_cannot_hold_is_refused(dtype, value):
    source = program([op("assign", "y", X="x")], dtype=dtype, x=[2])
    with pytest.raises(pirtool.InputError, match=f"too large for its {dtype}"):
        pirtool.run(source, {"x": np.array([1, value])})
    assert np.isinf(pirtool.run(source, {"x": np.array([1, np.inf])})["y"][1])


def test_per_sample_is_refused_until_the_rows_are_tested(command):
    """The logarithm is finite only above 10^6, which no generated input reaches."""
    ops = [op("scale", "h", X="x", bias=-1e6), op("log", "k", X="h")]
    write("apart.yaml", ops, dtype="float64", x=[-1, 2])
    write("mixed.yaml", [*ops, op("softmax", "y", X="k", axis=0)], dtype="float64", x=[-1, 2])
    line = "--jacobian --per-sample -o out.json"
    assert "--feed, --shape or --range" in command(f"grad mixed.yaml {line}", 3).stderr
    assert "depends on row" in command(f"grad mixed.yaml {line} --range 2e6,3e6", 2).stderr
    command(f"grad apart.yaml {line} --range 2e6,3e6")
    np.savez("one.npz", x=np.full((1, 2), 2e6))
    assert "fewer than two rows" in command(f"grad mixed.yaml {line} --feed one.npz", 3).stderr


def test_per_sample_tests_a_program_that_takes_only_some_batches():
    ops = [op("elementwise_mul", "h", X="x", Y="w"), op("softmax", "y", X="h", axis=0)]
    source = program(ops, x=[-1, 2], w={"shape": [3, 2], "value": [1, 2, 3, 4, 5, 6]})
    with pytest.raises(pirtool.InputError, match="depends on row"):
        pirtool.grad(source, kind="jacobian", per_sample=True)


def test_a_gradient_check_that_missed_an_arm_is_no_pass(command):
    assert "never ran" in command("grad fixtures/branch.yaml --check --range 1,2", 3).stdout


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize("start", ["shape", "constant"])
def test_repeated_squaring_does_not_hold_up_a_proof(start, shift):
    def squarings(last):
        first = (
            op("shape", "n", Input="x")
            if start == "shape"
            else op("fill_constant", "n", shape=[1], value=3.0, dtype=2)
        )
        ops = [first, op("scale", "v0", X="n", bias=shift)]
        ops += [op("elementwise_mul", f"v{i + 1}", X=f"v{i}", Y=f"v{i}") for i in range(40)]
        return program([*ops, op(last, "y", X="v40", Y="n")], x=[-1])

    assert pirtool.diff(squarings("elementwise_add"), squarings("elementwise_sub"), prove=True).exit_code == 3
    assert pirtool.diff(squarings("elementwise_add"), prove=True).exit_code in (0, 3)


def archive(member, compression=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as file:
        file.writestr("x.npy", member)
    return stream.getvalue()


def npy(header):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header


def corrupted(compression):
    np.save(stream := io.BytesIO(), np.arange(600, dtype=np.float32))
    data = archive(stream.getvalue(), compression)
    return data[:50] + bytes(byte ^ 0xFF for byte in data[50:90]) + data[90:]


@pytest.mark.parametrize(
    "data",
    [
        archive(npy(b"{'descr': '<f4', 'fortran_order': False, 'shape': (2,")),
        archive(npy(b"{[]: 1}")),
        archive(npy(b"{'descr': (), 'fortran_order': False, 'shape': (2,)}")),
        *map(corrupted, (zipfile.ZIP_LZMA, zipfile.ZIP_BZIP2, zipfile.ZIP_DEFLATED)),
    ],
    ids=["cut header", "odd key", "odd dtype", "lzma", "bzip2", "deflate"],
)
def test_a_damaged_archive_is_bad_input(command, data):
    Path("x.npz").write_bytes(data)
    assert "x.npz" in command("run fixtures/prog.json --feed x.npz", 2).stderr


@pytest.mark.parametrize("line", ["diff a.json b.json --prove", "diff a.json b.json", "check b.json"])
def test_a_list_in_the_place_of_a_number_is_a_fault(command, line):
    pirtool.save(program([op("concat", "y", X=["x", "x"])], x=[2]), "a.json")
    document = json.loads(Path("a.json").read_text())
    ops = document["program"]["regions"][0]["blocks"][0]["ops"]
    next(each for each in ops if each["#"] == "1.concat")["I"].reverse()
    Path("b.json").write_text(json.dumps(document))
    assert "operand 'x' must be a list" in command(line, 1).stderr


def routed(rare):
    """Out of the prover's reach for its `select_output` of three. The arm `rare` is taken by no input."""
    ops = [
        op("abs", "size", X="x"),
        op("reduce_sum", "total", X="size", reduce_all=True),
        op("fill_constant", "limit", shape=[], value=-1),
        op("less_than", "never", X="total", Y="limit"),
        op("logical_not", "always", X="never"),
        op("cast", "mask", X="never", out_dtype="int32"),
        op("select_output", ["left", "right", "third"], X="x", Mask="mask"),
        op("conditional_block", "a", Cond="always", sub_block=1, is_scalar_condition=True),
        op("conditional_block", "b", Cond="never", sub_block=2, is_scalar_condition=True),
        op("select_input", "out", X=["a", "b"], Mask="mask"),
    ]
    arms = [{"parent": 0, "ops": [op(type, out, X="x")]} for type, out in (("sin", "a"), (rare, "b"))]
    main = {"vars": {"x": {"shape": [3], "dtype": "float32"}}, "ops": ops}
    return parsed(json.dumps({"blocks": [main, *arms], "feed": ["x"], "fetch": ["out"]}))


def test_an_arm_that_is_neither_proved_nor_reached_is_run_by_force():
    same = pirtool.diff(routed("cos"), routed("cos"))
    assert (same.verdict, same.evidence) == ("same", "test")
    assert any("reversing its condition" in note for note in same.notes)
    assert pirtool.diff(routed("cos"), routed("tanh")).verdict == "unchecked"
    assert pirtool.diff(routed("cos"), routed("cos"), require_coverage=True).verdict == "unchecked"
