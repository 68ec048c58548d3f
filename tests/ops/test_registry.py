"""Adding an op: by one call, and from the scaffold."""

import subprocess
import sys

import numpy as np
import pytest

import pirtool
from pirtool.ops.definitions import registry, tables
from pirtool.ops.definitions.schemas import legacy_op_types
from pirtool.ops.notation.terms import emit
from pirtool.translator.op_translator.name_maps import find_way_back
from tests.programs import ROOT, op, program
from tests.sampling import floats, pir_program_case


@pytest.fixture
def cube():
    registry.define_op(
        "test.cube",
        {"operands": "x", "domains": {"x": "positive"}},
        infer=lambda x: x,
        kernel=lambda x: x**3,
        gradient=lambda g, out, x: [g * x * x * 3],
    )
    yield
    del (
        registry._defined["test.cube"],
        tables.families()["test.cube"],
        tables.family_table(tables.ADDED)["test.cube"],
    )


def test_one_call_gives_an_op_that_runs_and_has_gradients(cube):
    sample = pir_program_case("cube", lambda _, x: emit("test.cube", x), x=floats(4))
    x = sample.feeds["x"]
    outputs = pirtool.run(pirtool.grad(pirtool.Program(sample.model()), order=2).program, {"x": x})
    np.testing.assert_allclose(list(outputs.values()), [x**3, 3 * x**2, 6 * x], rtol=1e-6)


def test_an_op_cannot_be_defined_twice():
    with pytest.raises(KeyError, match=r"pd_op\.relu"):
        registry.define_op("pd_op.relu", {"operands": "x y"})


def test_a_cast_to_complex_and_back_has_a_gradient_of_ones():
    there = op("cast", "z", X="x", out_dtype="complex64")
    source = program([there, op("cast", "y", X="z", out_dtype="float32")], x=[3])
    outputs = pirtool.run(pirtool.grad(source).program, {"x": np.arange(3, dtype="float32")})
    assert outputs["x@GRAD"].tolist() == [1, 1, 1]
    assert [check.verdict for check in pirtool.check_grad(source)] == ["same"]


@pytest.mark.parametrize("suffix", [".json", ".pir"])
def test_the_lod_level_survives_the_way_there_and_back(suffix, tmp_path):
    source = program([op("tanh", "y", X="x")], x={"shape": [-1, 3], "lod_level": 1})
    pirtool.save(source, tmp_path / f"there{suffix}")
    pirtool.save(tmp_path / f"there{suffix}", tmp_path / "back.pdmodel")
    variables = pirtool.load(tmp_path / "back.pdmodel")._model.program.blocks[0].vars
    assert (variables["x"].lod_level, variables["y"].lod_level) == (1, 1)


def test_the_stub_of_pd_is_current():
    done = subprocess.run(
        [sys.executable, "-c", "from tools.write_stub import STUB, stub; assert STUB.read_text() == stub()"],
        cwd=ROOT,
    )
    assert done.returncode == 0, "run `python -m tools.write_stub`"


def test_the_way_back_does_not_depend_on_where_an_entry_stands():
    entries = {type: tables.entry(type) for type in legacy_op_types()}
    ways = [
        (type, entry["pir"]) for type, entry in entries.items() if "pir" in entry and not entry.get("one_way")
    ]
    assert [type for type, name in ways if find_way_back(name).legacy.type != type] == []
