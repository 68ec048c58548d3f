"""`extend` and `minimize`. The manual's Poisson problem is run with the manual."""

import numpy as np
import pytest

import pirtool
from pirtool import TensorSpec, pd
from tests.programs import op, program

W = np.array([1.0, -2.0])
FEEDS = {"x": np.array([3.0, 1.0]), "want": np.array([0.0, 2.0])}
GRADIENT = 2 * (W * FEEDS["x"] - FEEDS["want"]) * FEEDS["x"]


def line():
    return program(
        [op("elementwise_mul", "y", X="x", Y="w")], dtype="float64", x=[2], w={"value": W.tolist()}
    )


def with_loss():
    return pirtool.extend(
        line(),
        lambda v: {"loss": pd.sum(pd.square(v["y"] - v["want"]), []), "weight": v["w"] * 1},
        inputs={"want": TensorSpec("float64", (None,))},
    )


@pytest.mark.parametrize(
    ("how", "step"),
    [
        ({"optimizer": "sgd"}, GRADIENT),
        ({"optimizer": "sgd", "clip": pirtool.ClipGradByGlobalNorm(1)}, GRADIENT / np.linalg.norm(GRADIENT)),
        ({}, np.sign(GRADIENT)),
    ],
)
def test_one_step_after_a_save(tmp_path, how, step):
    pirtool.save(pirtool.minimize(with_loss(), "loss", learning_rate=0.1, **how), tmp_path / "train.json")
    outputs, trained = pirtool.train(tmp_path / "train.json", FEEDS)
    assert (list(outputs), outputs["loss"]) == (["y", "loss", "weight"], 25)
    np.testing.assert_allclose(pirtool.run(trained, FEEDS)["weight"], W - 0.1 * step)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda v: {"z": v["yy"]}, "no variable 'yy'"),
        (lambda v: {"y": v["x"]}, "cannot name a new value"),
        (lambda v: v["x"], "must return new values by name"),
        (lambda v: {"z": 1.0}, "must be a tensor"),
        (lambda v: {"z": pd.reshape(v["x"], [3])}, "extending"),
    ],
)
def test_bad_extensions(build, message):
    with pytest.raises(pirtool.PirtoolError, match=message):
        pirtool.extend(line(), build)


@pytest.mark.parametrize("how", [{"optimizer": "adamw"}, {"learning_rate": -1}, {"parameters": "x"}], ids=str)
def test_bad_optimisers(how):
    with pytest.raises(pirtool.InputError, match=next(iter(how))):
        pirtool.minimize(with_loss(), "loss", **how)
