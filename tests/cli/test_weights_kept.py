"""Weights are found in each of Paddle's layouts, and no command leaves them behind at exit 0."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pirtool
from tests.programs import op, scaling, write

ONE = {"x": np.float32([1])}
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 26\n"


def test_a_file_for_each_parameter_beside_a_json(command):
    scaling("m/__model__.json", 3)
    Path("m/__model__.pdiparams").rename("m/w")
    command("translate m -o one/m.pdmodel")
    command("translate --all m -o all --to pdmodel")
    assert [pirtool.run(path, ONE)["y"] for path in ("one/m.pdmodel", "all/model.pdmodel")] == [3, 3]


@pytest.mark.parametrize("suffix", ["json", "pdmodel"])
def test_one_file_for_all_the_functions_of_a_layer(command, suffix):
    """As `combine_params=True` saves them."""
    for path, name, value in (("m/net", "w", 3), ("m/net.infer", "a", 5)):
        write("source.json", [op("elementwise_mul", "y", X="x", Y=name)], x=[1], **{name: {"value": [value]}})
        pirtool.save("source.json", f"{path}.{suffix}")
    both = Path("m/net.infer.pdiparams").read_bytes() + Path("m/net.pdiparams").read_bytes()
    Path("m/net.pdiparams").write_bytes(both)
    command("translate --all m -o new --to yaml")
    assert [pirtool.run(f"new/{name}.yaml", ONE)["y"] for name in ("net", "net.infer")] == [3, 5]


def test_the_only_weights_beside_the_only_program_are_its_own(command):
    scaling("m/model.pdmodel", 3)
    Path("m/model.pdiparams").rename("m/inference.pdiparams")
    command("translate --all m -o new --verify")
    assert pirtool.run("new/model.json", ONE)["y"] == 3


def test_weights_that_may_be_either_programs_are_asked_for(command):
    scaling("m/a.pdmodel", 3)
    shutil.copy("m/a.pdmodel", "m/b.pdmodel")
    Path("m/a.pdiparams").rename("m/inference.pdiparams")
    assert "--params" in command("translate --all m -o new --verify", 3).stdout
    assert "--params" in command("translate m/a.pdmodel -o a.json", 3).stderr
    command("translate m/a.pdmodel --params m/inference.pdiparams -o a.json")


def test_a_program_with_no_weights_anywhere_is_translated(command):
    scaling("m/a.pdmodel", 3)
    shutil.copy("m/a.pdmodel", "m/b.pdmodel")
    command("translate --all m -o new --verify")
    assert not Path("new/b.pdiparams").exists()


@pytest.mark.parametrize("options", ["", "--prove", "--random-params"])
@pytest.mark.parametrize("side", ["old", "new"])
def test_a_tree_that_has_lost_weights_is_different(command, side, options):
    scaling("old/m.pdmodel")
    command("translate --all old -o new")
    Path(side, "m.pdiparams").unlink()
    assert "has no weights" in command(f"diff --all old new {options}", 1).stdout


def test_a_proof_does_not_pass_weights_whose_pointers_differ(command):
    for path in ("old/m.pdmodel", "new/m.json"):
        scaling(path)
        Path(path).with_suffix(".pdiparams").write_text(LFS.format("aa"))
    command("diff --all old new --prove")
    Path("new/m.pdiparams").write_text(LFS.format("bb"))
    assert "pointers differ" in command("diff --all old new --prove", 3).stdout


def test_a_persistable_input_keeps_its_stored_value(command):
    scaling("m/model.json", 3)
    document = json.loads(Path("m/model.json").read_text())
    ops = document["program"]["regions"][0]["blocks"][0]["ops"]
    parameter, data = (next(each for each in ops if each["#"] == code) for code in ("p", "1.data"))
    stored = json.loads(json.dumps(data).replace('"x"', '"w"')) | {"O": [parameter["O"]]}
    stored["OA"] = [{"N": "persistable", "AT": {"#": "0.a_array", "D": [{"#": "0.a_bool", "D": True}]}}]
    ops[ops.index(parameter)] = stored
    Path("m/model.json").write_text(json.dumps(document))
    command("translate m -o new/m.pdmodel --verify")
    assert list(pirtool.load("new").inputs) == ["x"]
    assert pirtool.run("new", ONE)["y"] == 3


def test_an_array_that_misses_its_parameter_is_an_error(command):
    ops = [op("elementwise_mul", "h", X="x", Y="gain"), op("elementwise_add", "y", X="h", Y="bias")]
    write("m.yaml", ops, x=[1], gain={"value": [1]}, bias={"value": [0]})
    np.savez("w.npz", gain=np.float32([2]), biass=np.float32([5]))
    assert "did you mean 'bias'" in command("translate m.yaml --params w.npz -o m.json", 2).stderr
    np.savez("x.npz", **ONE, bias=np.float32([5]))
    assert "'bias' is a parameter" in command("run m.yaml --feed x.npz", 2).stderr


def test_b_is_not_guessed_among_the_forms_of_a_model(command):
    scaling("m/model.pdmodel")
    scaling("m/model.json")
    assert "name one of model.json, model.pdmodel" in command("diff m/model.pdmodel m", 2).stderr
