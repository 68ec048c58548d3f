"""`pirtool edit`: cuts are held against runs of the whole, and served checkpoints against NumPy."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, chain, op, parsed, program, write

RNG = np.random.default_rng(0)
IMAGE = {"image": RNG.standard_normal((2, 1, 8, 6)).astype("float32")}
X = RNG.standard_normal((3, 4)).astype("float32")


@pytest.fixture(params=["legacy", "pir"])
def in_ir(request):
    return lambda source: pirtool.translate(source, request.param)


def only(source, feeds):
    (out,) = pirtool.run(source, feeds).values()
    return out


def reshaping(shape, declared):
    return program([op("reshape2", "y", X="x", shape=shape)], x=declared)


def test_the_two_sides_of_a_cut_make_the_whole(in_ir):
    whole = in_ir(FIXTURES / "cnn.yaml")
    head, tail = pirtool.edit(whole, outputs="active"), pirtool.edit(whole, inputs="active")
    assert set(head.parameters) == {"filters", "gamma", "beta", "mean", "variance"}
    assert (set(tail.parameters), tail.inputs["active"].shape) == ({"weight", "bias"}, (None, 2, None, None))
    assert list(tail.inputs) == ["active"]
    np.testing.assert_array_equal(only(tail, pirtool.run(head, IMAGE)), only(whole, IMAGE))


def test_an_input_that_bypasses_the_cut_stays(in_ir):
    ops = [op("tanh", "h", X="x"), op("elementwise_add", "y", X="h", Y="x"), op("exp", "z", X="unused")]
    part = pirtool.edit(in_ir(program(ops, ["y", "z"], x=[3, 4], unused=[1])), inputs="h", outputs="y")
    assert list(part.inputs) == ["h", "x"]
    np.testing.assert_allclose(only(part, {"h": 2 * X, "x": X}), 3 * X, 1e-6)


def test_a_variable_that_is_written_twice_is_cut_at_its_last_value(in_ir):
    ops = [op("tanh", "h", X="x"), op("exp", "early", X="h"), op("sin", "h", X="h")]
    source = in_ir(program([*ops, op("elementwise_add", "y", X="early", Y="h")], x=[3, 4]))
    got = only(pirtool.edit(source, inputs="h"), {"x": X, "h": -X})
    np.testing.assert_allclose(got, np.exp(np.tanh(X)) - X, 1e-5)


def test_a_value_is_fetched_before_it_is_overwritten():
    source = parsed(
        'pir 1\n(%x) = pd_op.data () {name: "x", shape: [3, 4], dtype: "float32"} : (tensor<3x4xf32>)\n'
        "(%0) = pd_op.sin (%x) : (tensor<3x4xf32>)\n(%1) = pd_op.relu_ (%0) : (tensor<3x4xf32>)\n"
        '(%2) = pd_op.fetch (%1) {name: "y", col: 0} : (tensor<3x4xf32>)\n'
    )
    got = pirtool.run(pirtool.edit(source, outputs=["y", "%0"]), {"x": X})
    assert list(got) == ["y", "value_0"]
    np.testing.assert_allclose([*got.values()], [np.maximum(np.sin(X), 0), np.sin(X)], 1e-6)


def test_a_cut_keeps_a_loop_and_the_state_that_it_reads(in_ir):
    loop, feeds = in_ir(FIXTURES / "loop.yaml"), {"x": [1.0, 2, 3], "n": [2]}
    np.testing.assert_array_equal(
        only(pirtool.edit(loop, outputs=loop.outputs[0]), feeds), pirtool.run(loop, feeds)[loop.outputs[0]]
    )
    ops = [op("elementwise_add", "y", X="x", Y="total"), op("scale", "total", X="total", scale=2.0)]
    part = pirtool.edit(in_ir(program(ops, "y", x=[1], total={"value": [1]})), outputs="y")
    assert pirtool.train(part, {"x": np.zeros(1, "float32")}, steps=4)[0]["y"] == 8


def test_an_op_that_pirtool_lacks_can_be_cut_off(command):
    write("m.json", [*chain("tanh"), op("tanh", "y", X="v0", unheard_of=1)], x=[3, 4])
    command("edit m.json -o whole.json", 3)
    command("edit m.json --output v0 --verify -o part.json")
    np.testing.assert_allclose(only("part.json", {"x": X}), np.tanh(X), 1e-6)


def test_names_can_be_swapped_and_given_to_parameters(in_ir):
    source = in_ir(FIXTURES / "cnn.yaml")
    names = {"image": "probabilities", "probabilities": "image", "bias": "active"}
    result = pirtool.edit(source, rename=names, shapes={"probabilities": [2, 1, 8, 6]})
    assert (result.inputs["probabilities"].shape, result.outputs) == ((2, 1, 8, 6), ["image"])
    np.testing.assert_array_equal(only(result, {"probabilities": IMAGE["image"]}), only(source, IMAGE))


def test_new_shapes_reach_every_declaration(command):
    command("edit fixtures/cnn.yaml --shape image=1,1,8,8 -o fixed.pdmodel")
    command("edit fixed.pdmodel --shape image=-1,1,8,20 --verify -o wide.pdmodel")
    command("check wide.pdmodel --strict")
    declared = pirtool.load("wide.pdmodel")._model.program.blocks[0].vars
    assert declared["normal"].shape == (None, 2, 4, 10)


@pytest.mark.parametrize(
    ("target", "declared", "shape"),
    [
        ([1, 12], [1, 3, 4], [1, 3, 8]),
        ([1, 12], [1, 3, 4], [1, 3, -1]),
        ([-1, 12], [-1, 3, 4], [-1, 3, 8]),
        ([-1, 12], [-1, 3, 4], [-1, 3, -1]),
        ([1, -1], [1, 3, 4], [-1, 3, 4]),
    ],
)
def test_a_size_that_is_built_in_is_refused_at_its_op(in_ir, target, declared, shape):
    with pytest.raises(pirtool.InputError, match=r"cannot take x .*op \d+ \(\S*reshape"):
        pirtool.edit(in_ir(reshaping(target, declared)), shapes={"x": shape})


@pytest.mark.parametrize("target", [[0, -1], [-1, 4], [0, 0, 2, 2], [-1]])
def test_a_reshape_that_follows_its_input_is_freed(in_ir, target):
    freed = pirtool.edit(in_ir(reshaping(target, [1, 3, 4])), shapes={"x": [None, None, 4]})
    assert only(freed, {"x": np.ones((2, 5, 4), "float32")}).size == 40


def test_sizes_that_must_agree_are_freed_together():
    source = program([op("elementwise_add", "z", X="x", Y="y")], x=[3, 4], y=[3, 4])
    assert pirtool.edit(source, shapes={"x": [-1, 4], "y": [-1, 4]}).inputs["y"].shape == (None, 4)
    with pytest.raises(pirtool.InputError, match="axis 0 of x cannot be unknown"):
        pirtool.edit(source, shapes={"x": [-1, 4]})


@pytest.mark.parametrize("case", ["adam_legacy", "adam_pir", "pylayer", "sparse_adam"])
def test_a_checkpoint_is_served_without_labels_or_state(command, case):
    source = Path("fixtures/training", case, "ckpt.json" if case == "adam_pir" else "ckpt.pdmodel")
    command(f"edit {source} --for-inference --verify -o served/m.json")
    assert sorted(path.name for path in Path("served").iterdir()) == ["m.json", "m.pdiparams"]
    served, batch = pirtool.load("served/m.json"), dict(np.load(source.with_name("batch.npz")))
    labels = batch.pop("t")
    assert served.parameters.keys() == pickle.loads(source.with_suffix(".pdparams").read_bytes()).keys()
    got = only(served, batch)
    if case.startswith("adam"):  # with running statistics, no row depends on the others
        np.testing.assert_allclose(only(served, {"x": batch["x"][:2]}), got[:2], 1e-5)
    else:  # Paddle's first loss is the mean squared error of the prediction
        first = np.load(source.with_name("losses.npy")).flat[0]
        np.testing.assert_allclose(np.mean((got - labels) ** 2), first, 1e-5)


def test_test_mode_uses_the_running_statistics_and_keeps_every_element(in_ir):
    norm = {"type": "batch_norm", "inputs": {"X": "x", "Mean": "mean", "Variance": "variance"}}
    norm["outputs"] = {"Y": "h", "MeanOut": "mean", "VarianceOut": "variance"}
    norm["attrs"] = {"epsilon": 0.0, "trainable_statistics": True}
    stored = {"mean": {"value": [1, 2, 3, 4]}, "variance": {"value": [4] * 4}}
    source = in_ir(program([norm, op("dropout", "y", X="h", dropout_prob=0.25)], x=[3, 4], **stored))
    outputs, _ = pirtool.train(pirtool.edit(source, for_inference=True), {"x": X}, steps=2)
    np.testing.assert_allclose(outputs["y"], (X - [1, 2, 3, 4]) / 2 * 0.75, 1e-6)


def trained_through(*ops):
    """Returns a training program whose `y` is x times the last of the ops, which start from a draw."""
    draw = op("uniform_random", "v", shape=[3, 1], min=0.0, max=1.0)
    step = {"type": "sgd", "inputs": {"Param": "w", "Grad": "w", "LearningRate": "w"}}
    rest = [op("elementwise_mul", "y", X="x", Y="mask"), step | {"outputs": {"ParamOut": "w"}}]
    return program([draw, *ops, *rest], "y", x=[3, 4], w={"value": [1]})


def test_stochastic_depth_is_switched_off_and_other_draws_are_refused(in_ir):
    depth = in_ir(trained_through(op("scale", "u", X="v", bias=0.75), op("floor", "mask", X="u")))
    np.testing.assert_allclose(only(pirtool.edit(depth, for_inference=True), {"x": X}), 0.75 * X)
    with pytest.raises(pirtool.UnsupportedError, match="uniform_random"):
        pirtool.edit(in_ir(trained_through(op("exp", "mask", X="v"))), for_inference=True)


def test_outputs_that_training_makes_are_dropped(in_ir):
    served = pirtool.edit(in_ir(FIXTURES / "train.yaml"), for_inference=True)
    assert (served.outputs, list(served.parameters)) == (["loss"], ["b", "w"])


def test_a_renamed_checkpoint_still_trains(command):
    command("edit fixtures/training/adam_pir/ckpt.json --rename x=features -o new/ckpt.json")
    assert pirtool.load("new/ckpt.json").state == pirtool.load("fixtures/training/adam_pir/ckpt.json").state


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--output activ", "did you mean 'active'"),
        ("--input logits --output active", "no output depends on 'logits'"),
        ("--input active --output active", "is an output too"),
        ("--shape image=1,2,8,8", "op 0 (conv2d)"),
        ("--shape image=1,1,0,-2", "must be positive"),
        ("--shape active=1,2,4,4", "'active' is not an input"),
        ("--rename image=bias", "would both be called 'bias'"),
        ("--rename logits=scores", "no input, output or parameter"),
    ],
)
def test_a_slip_writes_nothing(command, options, said):
    assert said in command(f"edit fixtures/cnn.yaml {options} -o out/m.json", 2).stderr
    assert not Path("out").exists()


def test_the_source_and_its_weights_are_spared(command):
    pirtool.save("fixtures/cnn.yaml", "m.pdmodel")
    before = {path: path.read_bytes() for path in Path().glob("m.*")}
    for name in ("m.pdmodel", "m.json"):
        command(f"edit m.pdmodel --output active -o {name}", 2)
    assert {path: path.read_bytes() for path in Path().glob("m.*")} == before


def test_verify_refuses_a_shape_that_the_file_does_not_declare(command):
    command("edit fixtures/cnn.yaml --shape 1,1,8,8 -o m.pdmodel")
    said = command("translate m.pdmodel --verify --shape image=1,1,8,20 -o new.json", 2).stderr
    assert "pirtool edit --shape image=1,1,8,20" in said


@pytest.mark.parametrize("case", ["adam_legacy/ckpt.pdmodel", "adam_pir/ckpt.json"])
def test_show_lists_state_and_the_names_to_cut_at(command, case):
    head, values = command(f"show fixtures/training/{case} --values").stdout.split("Values:\n")
    assert "\nState: " in head
    name = next(line.split()[0] for line in values.splitlines() if "matmul" in line.split("]", 1)[1])
    assert len(pirtool.edit(f"fixtures/training/{case}", outputs=name).parameters) == 1
