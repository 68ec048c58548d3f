"""Programs that update their parameters, over several steps and in both IRs."""

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, op, program
from tests.sample_checks import assert_same, run, way_back
from tests.samples.optimizer import amsgrad

START, G, RATE, STEPS = np.array([1.0, -2.0]), np.array([0.5, -4.0]), 0.125, 4
FORMS = {
    "legacy": lambda source: source,
    "pir": pirtool.translate,
    "back": lambda source: pirtool.translate(pirtool.translate(source), "legacy"),
    "passes": lambda source: pirtool.optimize(source, ["decompose", "fold", "cse", "fuse-add-act", "dce"]),
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def update(type, state=(), grad="g", **attrs):
    names = {"Param": "w"} | {slot: slot for slot in state}
    inputs = names | {"Grad": grad, "LearningRate": "rate"}
    return {
        "type": type,
        "inputs": inputs,
        "outputs": {f"{s}Out": n for s, n in names.items()},
        "attrs": attrs,
    }


def training(ops, fetch, **state):
    values = {"w": START.tolist(), "rate": [RATE]} | state
    return program(ops, fetch, "float64", g=[2], **{name: {"value": v} for name, v in values.items()})


def outputs_after(source, steps=STEPS):
    return list(pirtool.train(source, {"g": G}, steps=steps)[0].values())


ADAM = {"Moment1": [0, 0], "Moment2": [0, 0], "Beta1Pow": [0.5], "Beta2Pow": [0.75]}
BETAS = {"beta1": 0.5, "beta2": 0.75, "epsilon": 0.25}
# With a constant gradient, Adam's corrected moments are g and g^2 at every step.
ADAM_STEP = RATE * G / (abs(G) + 0.25)
KEPT = 1 - RATE * 0.5 * 0.25
VELOCITIES = sum(2 * (1 - 0.5**k) for k in range(1, STEPS + 1))
CLOSED_FORMS = {
    "sgd": ("sgd", {}, {}, START - STEPS * RATE * G),
    "momentum": ("momentum", {"Velocity": [0, 0]}, {"mu": 0.5}, START - RATE * G * VELOCITIES),
    "nesterov": (
        "momentum",
        {"Velocity": [0, 0]},
        {"mu": 0.5, "use_nesterov": True},
        START - RATE * G * (STEPS + VELOCITIES / 2),
    ),
    "adam": ("adam", ADAM, BETAS, START - STEPS * ADAM_STEP),
    "adamw": (
        "adamw",
        ADAM,
        BETAS | {"with_decay": True, "coeff": 0.5, "lr_ratio": 0.25},
        START * KEPT**STEPS - ADAM_STEP * (1 - KEPT**STEPS) / (1 - KEPT),
    ),
}


@each_form
@pytest.mark.parametrize(("type", "state", "attrs", "want"), CLOSED_FORMS.values(), ids=CLOSED_FORMS)
def test_several_steps_follow_the_closed_form(form, type, state, attrs, want):
    source = training([update(type, state, **attrs)], ["w"], **state)
    assert f"pd_op.{type}_" in pirtool.translate(source).op_counts
    np.testing.assert_allclose(outputs_after(form(source))[0], want, rtol=1e-12)


@each_form
@pytest.mark.parametrize(
    "reader",
    [
        op("assign", "old", X="w"),
        op("reshape2", "old", X="w", shape=[2]),
        op("cast", "old", X="w", in_dtype="float64", out_dtype="float64"),
        op("dropout", "old", X="w", is_test=True, dropout_implementation="upscale_in_train"),
        op("sum", "old", X=["w"]),
        op("pad", "old", X="w", paddings=[0, 0]),
    ],
    ids=lambda reader: reader["type"],
)
def test_a_value_read_before_an_update_keeps_its_contents(form, reader):
    ops = [reader, update("sgd"), op("assign", "new", X="w"), op("elementwise_sub", "change", X="w", Y="old")]
    old, new, change = outputs_after(form(training(ops, ["old", "new", "change"])), steps=2)
    np.testing.assert_array_equal([old, new, change], [START - RATE * G, START - 2 * RATE * G, -RATE * G])


@each_form
def test_a_parameter_that_another_op_wrote_first_is_still_stored(form):
    source = training([op("scale", "w", X="w", scale=0.5), update("sgd"), update("sgd")], ["w"])
    np.testing.assert_array_equal(outputs_after(form(source), 2)[0], START / 4 - 3 * RATE * G)


@each_form
def test_a_skipped_step_keeps_nan_out_of_the_state(form):
    step = update("adam", ADAM, grad="bad")
    step["inputs"]["SkipUpdate"] = "skip"
    skip = op("fill_constant", "skip", shape=[1], dtype="bool", value=1)
    source = training([op("log", "bad", X="g"), skip, step], ["w", *ADAM], **ADAM)
    assert [array.tolist() for array in outputs_after(form(source))] == [START.tolist(), *ADAM.values()]


@each_form
def test_the_example_learns_and_can_go_on_from_its_saved_state(form, tmp_path):
    x = np.float32([[1, 0], [0, 1], [1, 1], [-1, 2]])
    feeds = {"x": x, "y": x @ np.float32([[2], [-1]]) + 0.5}
    source = form(pirtool.load(FIXTURES / "train.yaml"))
    design, theta = np.hstack([x, np.ones((4, 1))]), np.array([[0.5], [-0.5], [0]])
    for _ in range(5):
        theta -= 0.1 * 2 * design.T @ (design @ theta - feeds["y"]) / 4
    path = tmp_path / ("half.json" if source.ir == "pir" else "half.pdmodel")
    pirtool.save(pirtool.train(source, feeds, steps=2)[1], path)
    outputs, _ = pirtool.train(path, feeds, steps=3)
    np.testing.assert_allclose([*outputs["w"].ravel(), *outputs["b"]], theta.ravel(), rtol=1e-5)


@pytest.mark.parametrize("name", ["adam_", "adamw_"])
def test_amsgrad_goes_back_as_plain_ops(name):
    sample = amsgrad(name)
    assert_same(run(way_back(sample.model()), sample), run(sample.model(), sample), "way back")


def test_diff_follows_the_state_from_step_to_step():
    assert pirtool.diff(FIXTURES / "train.yaml", steps=3, trials=1).verdict == "same"
    a, b = (training([update("momentum", ["Velocity"], mu=mu)], ["w"], Velocity=[0, 0]) for mu in (0.5, 0.25))
    first, second = (pirtool.diff(a, b, steps=n, trials=1) for n in (1, 2))
    assert (first.verdict, second.verdict) == ("different", "different")
    assert ["from other values" in " ".join(each.notes) for each in (first, second)] == [True, False]


@pytest.mark.parametrize("order", [1, 2])
def test_a_gradient_is_taken_at_the_weights_before_the_update(order):
    source = training([op("elementwise_mul", "y", X="w", Y="g"), update("sgd")], ["y", "w"])
    _, w, slope, *_ = outputs_after(pirtool.grad(source, "g", order=order).program, 2)
    np.testing.assert_array_equal([w, slope], [START - 2 * RATE * G, START - RATE * G - RATE])


def test_what_the_cpu_kernels_lack_is_named():
    with pytest.raises(pirtool.PirtoolError, match="multi_precision"):
        pirtool.translate(training([update("sgd", multi_precision=True)], ["w"]))
    source = training([update("momentum", ["Velocity"], mu=0.5, rescale_grad=2.0)], ["w"], Velocity=[0, 0])
    with pytest.warns(pirtool.PirtoolWarning, match="rescale_grad"):
        pirtool.translate(source)
