"""A gradient op of sequences finds its forward op, whatever its cotangent is called."""

import json

import numpy as np
import pytest

import pirtool
from tests.programs import parsed

FEEDS = {
    "logits": np.log([[[0.2, 0.5, 0.3]]], dtype=np.float32),
    "label": np.array([[1]], np.int32),
    "length": np.array([1]),
    "seed": np.array([[2.0]], np.float32),
}
SHARED = {"Logits": "logits", "LogitsLength": "length"}
FORWARD = {
    "type": "warpctc",
    "inputs": SHARED | {"Label": "label", "LabelLength": "length"},
    "outputs": {"Loss": "loss", "WarpCTCGrad": "saved"},
}
BACKWARD = {
    "type": "warpctc_grad",
    "inputs": SHARED | {"WarpCTCGrad": "saved", "Loss@GRAD": "seed"},
    "outputs": {"Logits@GRAD": "slope"},
}


def program(*ops, **more):
    declared = {name: {"shape": a.shape, "dtype": a.dtype.name} for name, a in (FEEDS | more).items()}
    return parsed(json.dumps({"vars": declared, "feed": list(declared), "ops": ops, "fetch": ["slope"]}))


def test_a_cotangent_that_the_user_named():
    legacy = program(FORWARD, BACKWARD)
    for each in (legacy, pirtool.translate(legacy)):
        # With one step and one label, the loss is a cross entropy.
        np.testing.assert_allclose(pirtool.run(each, FEEDS)["slope"], [[[0.4, -1.0, 0.6]]], rtol=1e-5)


def test_without_its_forward_op_it_is_refused():
    with pytest.raises(pirtool.UnsupportedError, match="needs the Label of its forward op"):
        pirtool.translate(program(BACKWARD, saved=FEEDS["logits"]))
