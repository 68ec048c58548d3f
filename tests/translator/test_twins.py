"""The translation of one Paddle's export has the ops of the other's, so that the same fusions apply."""

from collections import Counter

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, op, program

pytestmark = pytest.mark.usefixtures("folder")
TWINS = sorted(path.stem for path in (FIXTURES / "twins").glob("*.json"))
# Paddle 2 ends each export with a scale by 1, and Paddle 3 does not. A translation adds and removes none.
FINAL_SCALE = {"json": Counter({"pd_op.scale": 1, "pd_op.full": 1}), "pdmodel": Counter({"scale": 1})}
# What else the translation to a .json has more, and fewer.
DIFFERENCES = {
    # The default predictor cannot run the resize that Paddle 3 exports.
    "resized": ({"pd_op.trilinear_interp": 1}, {"pd_op.bilinear_interp": 1}),
}


def counts(path):
    return Counter(pirtool.load(path).op_counts)


def translated(name, source, suffix):
    pirtool.save(FIXTURES / f"twins/{name}.{source}", f"written.{suffix}")
    return counts(f"written.{suffix}"), counts(FIXTURES / f"twins/{name}.{suffix}")


@pytest.mark.parametrize("name", TWINS)
def test_paddle_2s_export_becomes_paddle_3s(name):
    ours, native = translated(name, "pdmodel", "json")
    more, fewer = map(Counter, DIFFERENCES.get(name, ({}, {})))
    assert (ours - native, native - ours) == (more + FINAL_SCALE["json"], fewer)


@pytest.mark.parametrize("name", TWINS)
def test_paddle_3s_export_becomes_paddle_2s(name):
    ours, native = translated(name, "json", "pdmodel")
    # A convolution's bias is added along an axis, with no reshape, since old runtimes fuse only that.
    ops = pirtool.load("written.pdmodel")._model.program.blocks[0].ops
    biases = Counter(reshape2=sum(op.type == "elementwise_add" and op.attrs["axis"] == 1 for op in ops))
    assert (ours - native, native - ours) == (Counter(), FINAL_SCALE["pdmodel"] + biases)


@pytest.mark.parametrize("name", TWINS)
def test_a_pdmodel_keeps_its_ops_through_a_json(name):
    pirtool.save(source := FIXTURES / f"twins/{name}.pdmodel", "there.json")
    pirtool.save("there.json", "back.pdmodel")
    assert counts("back.pdmodel") == counts(source)


@pytest.mark.parametrize("type", ["elementwise_add", "elementwise_sub", "elementwise_mul", "elementwise_div"])
@pytest.mark.parametrize("target", [None, "openvino", "lite", "fastdeploy"])
def test_a_vector_along_an_axis_keeps_its_form(type, target):
    source = program([op(type, "y", X="x", Y="b", axis=1)], x=[-1, 3, 2, 2], b={"value": [1.0, 2.0, 4.0]})
    pirtool.save(source, "there.json")
    assert counts("there.json")["pd_op.reshape"] == 1
    pirtool.save("there.json", "back.pdmodel", target=target)
    assert counts("back.pdmodel") == {type: 1}
    x = np.arange(12, dtype="float32").reshape(1, 3, 2, 2)
    formula = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}[type[-3:]]
    assert np.array_equal(pirtool.run("back.pdmodel", {"x": x})["y"], formula(x, [[[1]], [[2]], [[4]]]))
