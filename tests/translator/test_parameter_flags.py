"""Which parameters train and which are clipped.

fixtures/frozen is Linear, BatchNorm1D, Tanh, Linear with the first layer frozen. Paddle 2.6.2 saved it, and
model.json is Paddle 3.3.1's own translation, which has lost `trainable` and has `need_clip` 0 throughout.
"""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import pirtool
from pirtool.translator.formats.pickles import read_plain_data
from tests.programs import op, program

TRAINED = ["batch_norm1d_0.b_0", "batch_norm1d_0.w_0", "linear_1.b_0", "linear_1.w_0"]


@pytest.fixture
def info(folder):
    pirtool.save("fixtures/frozen/model.json", "old/model.pdmodel")
    return Path(shutil.copy("fixtures/frozen/model.pdiparams.info", "old"))


def trained_in_paddle3(path):
    ops = json.loads(Path(path).read_text())["program"]["regions"][0]["blocks"][0]["ops"]
    return sorted(op["A"][3] for op in ops if op["#"] == "p" and op["OA"][1:] == [0, 1])


def test_frozen_parameters_stay_frozen_there_and_back(command, info):
    assert sorted(entry.wrt for entry in pirtool.grad("old", wrt_params=True).entries) == TRAINED
    command("translate old -o new/model.json")
    assert trained_in_paddle3("new/model.json") == TRAINED
    command("translate new -o back/model.pdmodel")
    entries = pickle.loads(Path("back/model.pdiparams.info").read_bytes())
    assert sorted(name for name, entry in entries.items() if not entry["stop_gradient"]) == TRAINED
    assert [entry["structured_name"] for entry in entries.values()] == list(entries)


def test_a_folder_keeps_the_names_of_the_state_dict(command, info):
    command("translate --all old -o new")
    command("translate --all new -o back --to pdmodel")
    assert pickle.loads(Path("back/model.pdiparams.info").read_bytes()) == pickle.loads(info.read_bytes())


def test_a_model_does_not_inherit_the_flags_of_the_one_that_it_replaces(command, info):
    command("translate fixtures/frozen/model.json -o old/model.pdmodel")
    command("translate old -o new.json")
    assert len(trained_in_paddle3("new.json")) == 8


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"cos\nmkdir\n(Vran\ntR.", "it names os.mkdir"),
        (pickle.dumps({"w": {"trainable": True}})[:-9], "cannot read which parameters are frozen"),
        (pickle.dumps([1]), "not a dict of dicts"),
        (b"\x80\x02}j\xff\xff\xff\x7f.", "it is damaged"),
        (b"\x80\x02})" + b"2\x86" * 60 + b"}s.", "more than plain data"),
        (b"\x80\x02})" + b"q\x00h\x00\x86" * 60 + b"}s.", "a key that is no string"),
        (b"\x80\x02})" + b"\x85" * 500_000 + b"}s.", "a key that is no string"),
        (
            b"\x80\x02}Vw\n}Vtrainable\n)" + b"q\x00h\x00\x86" * 60 + b"ss.",
            "it holds more than 2,000,000 values",
        ),
        (b"\x80\x02}Vw\n}Vtrainable\n)" + b"\x85" * 500_000 + b"ss.", "nested more than 32 deep"),
        (b"\x80\x02}q\x00Vw\nh\x00s.", "nested more than 32 deep"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_flags_that_cannot_be_read_are_an_error_and_run_nothing(command, info, data, message):
    info.write_bytes(data)
    assert message in command("translate old -o new.json", 2).stderr
    assert not Path("ran").exists()


def test_a_file_from_paddles_translator_is_clipped(command):
    command("grad fixtures/frozen/model.json --wrt-params --clip-global-norm 0.001 -o g.json")
    _, *gradients = pirtool.run("g.json", {"x": np.ones((4, 3), np.float32)}).values()
    assert np.sqrt(sum(np.square(gradient).sum() for gradient in gradients)) == pytest.approx(0.001, rel=1e-4)


def test_clipping_that_touches_nothing_says_so():
    source = program([op("relu", "y", X="w")], w={"value": [1], "need_clip": False})
    gradients = pirtool.grad(source, wrt_params=True)
    with pytest.warns(pirtool.PirtoolWarning, match="nothing is clipped"):
        pirtool.clip_gradients(gradients.program, gradients.pairs(), pirtool.ClipGradByNorm(0.5))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_plain_data_is_read_as_python_reads_it(protocol):
    shared = {"trainable": False, "name": "wé"}
    data = {"a": shared, "b": shared, "c": [1, -300, 2**40, 0.5, None, True, (), (1,), (1, 2, 3, 4)], "d": {}}
    assert read_plain_data(pickle.dumps(data, protocol)) == data
