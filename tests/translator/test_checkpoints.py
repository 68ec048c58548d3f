"""Checkpoints that real Paddle saved resume in either IR, to the weights and losses that it reached."""

import collections
import pickle

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, op, write

SAVED = FIXTURES / "training"
LEGACY, PIR = "fixtures/training/adam_legacy", "fixtures/training/adam_pir"
CHECKPOINTS = [
    "adam_pir/ckpt.json",
    *(f"{n}/ckpt.pdmodel" for n in ("adam_legacy", "sparse_adam", "lazy_adam", "pylayer")),
]


def stored(prefix):
    """What `paddle.static.load` would read, by Python's own unpickler."""
    return [pickle.loads(prefix.with_suffix(suffix).read_bytes()) for suffix in (".pdparams", ".pdopt")]


def other_suffix(path):
    return ".pdmodel" if str(path).endswith(".json") else ".json"


@pytest.mark.parametrize("name", CHECKPOINTS)
@pytest.mark.parametrize("trips", [0, 1, 2])
def test_it_resumes_as_in_paddle(name, trips, command, folder):
    path, home = SAVED / name, (SAVED / name).parent
    for trip in range(trips):
        command(
            ["translate", str(path), "--verify", "-o", str(path := folder / f"t{trip}{other_suffix(path)}")]
        )
    command(
        f"run {path} --feed {home}/batch.npz --steps 3 --fetch loss -o out.npz --save-params end.pdparams"
    )
    np.testing.assert_allclose(np.load("out.npz")["loss"].ravel(), np.load(home / "losses.npy").ravel(), 1e-5)
    parameters, state = stored(folder / "end")
    assert [set(parameters), set(state)] == list(map(set, stored(home / "ckpt")))
    for key, want in np.load(home / "final.npz").items():
        np.testing.assert_allclose((parameters | state)[key], want, 1e-4, 1e-6, err_msg=key)


@pytest.mark.parametrize("name", CHECKPOINTS[:2])
def test_state_is_no_input_and_is_not_differentiated_by(name):
    program = pirtool.load(SAVED / name)
    assert set(program.inputs) == {"x", "t"}
    assert set(program.state) == set(stored((SAVED / name).parent / "ckpt")[1])


def test_the_two_paddles_train_alike(command):
    assert (
        "loss"
        in command(f"diff {LEGACY}/ckpt.pdmodel {PIR}/ckpt.json --steps 3 --fetch loss --html r.html").stdout
    )
    command(f"diff {LEGACY}/ckpt.pdmodel {PIR}/ckpt.json")


def test_another_optimiser_setting_is_a_difference(command, folder):
    command(f"translate {LEGACY}/ckpt.pdmodel -o a.yaml")
    text = (folder / "a.yaml").read_text(encoding="utf-8")
    (folder / "a.yaml").write_text(
        text.replace("- type: adam\n", "- type: adam\n  attrs: {beta2: 0.9}\n", 1), encoding="utf-8"
    )
    assert (folder / "a.yaml").read_text(encoding="utf-8") != text
    assert "adam" in command(f"diff a.yaml {PIR}/ckpt.json", 1).stdout


@pytest.mark.parametrize(("steps", "exit_code"), [(3, 0), (2, 1)])
def test_recorded_weights_judge_a_program_without_outputs(steps, exit_code, command):
    command(
        f"diff {PIR}/ckpt.json --feed {PIR}/batch.npz --expected {PIR}/final.npz --steps {steps}", exit_code
    )


def test_the_printed_form_is_the_saved_program(command):
    command(f"diff {PIR}/print.txt {PIR}/ckpt.json --params {PIR}/ckpt.pdparams")


@pytest.mark.parametrize("source", [f"{LEGACY}/startup.pdmodel", f"{PIR}/startup.json"])
def test_a_startup_program_needs_no_weights(source, command, folder):
    command(f"translate {source} --verify -o start{other_suffix(source)}")
    command(f"run start{other_suffix(source)} --save-params first.pdparams")
    parameters, state = stored(folder / "first")
    want = np.random.RandomState(7).uniform(-1, 1, (4, 3)).astype("float32")
    np.testing.assert_array_equal(parameters["linear_0.w_0"], want)
    assert (parameters | state)["linear_0.w_0_beta1_pow_acc_0"] == np.float32(0.9)


def test_state_that_is_missing_is_named(command, folder):
    (folder / LEGACY / "ckpt.pdopt").unlink()
    assert "ckpt.pdopt" in command(f"translate {LEGACY}/ckpt.pdmodel -o out.json", 2).stderr


def test_a_folder_of_checkpoints(command, folder):
    command(f"translate {LEGACY} --all -o out")
    assert [set(each) for each in stored(folder / "out/ckpt")] == list(
        map(set, stored(folder / LEGACY / "ckpt"))
    )


@pytest.fixture
def product(folder):
    return write(
        "m.json",
        [op("elementwise_mul", "y", X="x", Y="w_0")],
        x=[2, 3],
        w_0={"shape": [2, 3], "persistable": True},
    )


W = np.arange(6, dtype=np.float32).reshape(2, 3)
STATE_DICTS = {
    "plain": {"w_0": W},
    "by columns": {"w_0": np.asfortranarray(W)},
    "big-endian": {"w_0": W.astype(">f4")},
    "structured": collections.OrderedDict(
        {"fc.weight": W, "StructuredToParameterName@@": {"fc.weight": "w_0"}}
    ),
    "split": {
        "w_0@@.0": W.ravel()[:4],
        "w_0@@.1": W.ravel()[4:],
        "UnpackBigParamInfor@@": {"w_0": {"OriginShape": (2, 3), "slices": ["w_0@@.0", "w_0@@.1"]}},
    },
}


@pytest.mark.parametrize("protocol", [2, 3, 4])
@pytest.mark.parametrize("arrays", STATE_DICTS.values(), ids=STATE_DICTS)
def test_a_state_dict_gives_the_weights(arrays, protocol, product, folder):
    (folder / "w.pdparams").write_bytes(pickle.dumps(arrays, protocol))
    loaded = pirtool.load(product, params="w.pdparams")
    np.testing.assert_array_equal(pirtool.run(loaded, {"x": np.ones((2, 3), np.float32)})["y"], W)


class Toucher:
    def __reduce__(self):
        return open, ("touched", "w")


@pytest.mark.parametrize("content", [Toucher(), np.array([{}], object)], ids=["call", "objects"])
def test_a_checkpoint_runs_nothing(content, product, folder):
    (folder / "w.pdparams").write_bytes(pickle.dumps({"w_0": content}))
    with pytest.raises(pirtool.InputError, match=r"w\.pdparams"):
        pirtool.load(product, params="w.pdparams")
    assert not (folder / "touched").exists()


def test_a_damaged_checkpoint_gets_an_error(product, folder):
    data, rng = pickle.dumps(STATE_DICTS["split"], 4), np.random.default_rng(0)
    refused = 0
    for at in rng.integers(len(data), size=300):
        (folder / "w.pdparams").write_bytes(data[:at] + rng.bytes(1) + data[at + 1 :])
        try:
            pirtool.run(pirtool.load(product, params="w.pdparams"), {"x": W})
        except pirtool.PirtoolError:
            refused += 1
    assert refused > 100


def test_a_written_checkpoint_names_no_module_that_numpy_1_lacks(command, folder):
    command(f"translate {PIR}/ckpt.json -o out.pdmodel")
    assert b"numpy._core" not in (folder / "out.pdparams").read_bytes()
