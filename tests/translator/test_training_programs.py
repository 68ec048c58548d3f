"""What real training programs hold beside plain steps: collectives and shared buffers."""

import json

import numpy as np
import pytest

import pirtool
from tests.programs import op, program
from tests.samples.distributed import SAMPLES

X = np.array([1, -2], np.float32)


def reduced(type="c_allreduce_sum", **attrs):
    return program([op("tanh", "h", X="x"), op(type, "h", X="h", **attrs), op("relu", "y", X="h")], x=[2])


def written_ops(source, path):
    pirtool.save(source, path)
    ops = json.loads(path.read_bytes())["program"]["regions"][0]["blocks"][0]["ops"]
    return [each["#"].removeprefix("1.") for each in ops]


def test_a_collective_is_written_in_place_as_by_paddles_translator(tmp_path):
    assert written_ops(reduced(), tmp_path / "m.json") == [
        "data",
        "tanh",
        "c_allreduce_sum_",
        "relu",
        "fetch",
    ]
    assert pirtool.diff(reduced(), tmp_path / "m.json", prove=True).verdict == "same"


@pytest.mark.parametrize("other", [reduced(ring_id=1), reduced("c_allreduce_max"), reduced("assign")])
def test_a_group_of_one_cannot_show_that_collectives_agree(other):
    assert pirtool.diff(reduced(), other).verdict == "unchecked"


def test_a_synchronised_batch_norm_stays_one(tmp_path):
    source = pirtool.Program(next(each for each in SAMPLES if each.name == "sync_batch_norm").model())
    assert "sync_batch_norm_" in written_ops(source, tmp_path / "m.json")
    pirtool.save(tmp_path / "m.json", tmp_path / "back.yaml")
    assert pirtool.diff(source, tmp_path / "back.yaml", prove=True).verdict == "same"
    text = (tmp_path / "back.yaml").read_text(encoding="utf-8")
    (tmp_path / "back.yaml").write_text(text.replace("sync_batch_norm", "batch_norm"), encoding="utf-8")
    assert pirtool.diff(source, tmp_path / "back.yaml").verdict == "unchecked"


@pytest.mark.parametrize("form", [lambda source: source, pirtool.translate])
def test_a_write_to_a_fused_buffer_reaches_its_parts(form):
    fusing = {
        "type": "coalesce_tensor",
        "inputs": {"Input": ["a", "b"]},
        "outputs": {"Output": ["a", "b"], "FusedOutput": "all"},
        "attrs": {"dtype": "float32"},
    }
    ops = [
        *(op("assign", name, X="x") for name in "ab"),
        fusing,
        op("scale", "a", X="x", scale=2.0),
        op("scale", "b", X="x", scale=3.0),
        op("scale", "all", X="all", scale=10.0),
    ]
    outputs = pirtool.run(form(program(ops, ["a", "b"], x=[2], a=[2], b=[2], all=[4])), {"x": X})
    assert [each.tolist() for each in outputs.values()] == [[20, -40], [30, -60]]
