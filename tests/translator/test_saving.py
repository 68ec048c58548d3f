"""Saving harms nothing: not the inputs, not shared weights, and not an earlier output."""

import errno
import json
import os
import signal

import numpy as np
import pytest

import pirtool
from pirtool.translator.formats import atomic, pdiparams
from tests.programs import FIXTURES, op, parsed, program


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def scaled_by(weight, name="w"):
    return program(
        [op("elementwise_mul", "y", X="x", Y=name)],
        x=[1],
        unused={"value": [7]},
        **{name: {"value": [weight]}},
    )


def test_weights_are_written_byte_for_byte_as_paddle_writes_them(tmp_path):
    pirtool.save(FIXTURES / "paddle/rnn", tmp_path / "m.json")
    assert (tmp_path / "m.pdiparams").read_bytes() == (FIXTURES / "paddle/rnn/model.pdiparams").read_bytes()


def test_translating_in_one_folder_leaves_the_shared_weights_alone(tmp_path):
    pirtool.save(scaled_by(3), tmp_path / "model.pdmodel")
    before = (tmp_path / "model.pdiparams").stat()
    pirtool.save(tmp_path / "model.pdmodel", tmp_path / "model.json")
    after = (tmp_path / "model.pdiparams").stat()
    assert (before.st_ino, before.st_mtime_ns) == (after.st_ino, after.st_mtime_ns)
    assert pirtool.run(tmp_path / "model.json", {"x": np.float32([2])})["y"] == 6


def test_an_input_is_overwritten_only_by_force(tmp_path):
    pirtool.save(scaled_by(3), path := tmp_path / "model.json", format="legacy-json")
    with pytest.raises(pirtool.InputError, match="one of the inputs"):
        pirtool.save(path, tmp_path / "." / "model.json")
    assert pirtool.load(path).ir == "legacy"
    pirtool.save(path, path, force=True)
    assert pirtool.load(path).ir == "pir"


def test_another_programs_weights_are_not_replaced(tmp_path):
    pirtool.save(scaled_by(3), tmp_path / "model.pdmodel")
    before = contents(tmp_path)
    with pytest.raises(pirtool.InputError, match=r"holds the weights of model\.pdmodel"):
        pirtool.save(scaled_by(4), tmp_path / "model.json")
    assert contents(tmp_path) == before


def test_a_program_without_weights_is_not_put_beside_a_strangers(tmp_path):
    pirtool.save(scaled_by(3), tmp_path / "model.json")
    bare = program([op("relu", "y", X="w")], w={"shape": [1], "persistable": True})
    with pytest.raises(pirtool.InputError, match="would be taken for them"):
        pirtool.save(bare, tmp_path / "model.json")


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_while_writing_leaves_the_earlier_files(failure, tmp_path, monkeypatch):
    pirtool.save(scaled_by(3), tmp_path / "model.json")
    before = contents(tmp_path)

    def half_written(weights):
        yield b"start"
        raise failure

    monkeypatch.setattr(pdiparams, "encode", half_written)
    with pytest.raises((pirtool.InputError, KeyboardInterrupt)):
        pirtool.save(scaled_by(4, "v"), tmp_path / "model.json")
    assert contents(tmp_path) == before


def test_an_interrupt_between_the_renames_waits_for_both(tmp_path, monkeypatch):
    def interrupted_replace(source, target, replace=os.replace):
        replace(source, target)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(os, "replace", interrupted_replace)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            atomic.write_files({tmp_path / "a": [b"1"], tmp_path / "b": [b"2"]})
    finally:
        signal.signal(signal.SIGINT, before)
    assert contents(tmp_path) == {"a": b"1", "b": b"2"}


def test_need_clip_and_trainable_survive(tmp_path):
    source = program([op("relu", "y", X="w")], w={"value": [1], "need_clip": False, "stop_gradient": True})
    pirtool.save(source, tmp_path / "m.json")
    assert "trainable: false, need_clip: false" in str(pirtool.load(tmp_path / "m.json"))
    assert "need_clip: false" in str(pirtool.translate(tmp_path / "m.json", "legacy"))


@pytest.mark.parametrize(
    ("target", "version", "kind"),
    [(None, 1, "f32"), ("3.0", 1, "f32"), ("3.2", 3, "f32"), ("3.3.1", 4, "f64")],
)
def test_a_target_sets_the_version_and_the_kinds(target, version, kind, tmp_path):
    pirtool.save(
        program([op("leaky_relu", "y", X="x", alpha=0.25)], x=[2]), tmp_path / "m.json", target=target
    )
    written = json.loads((tmp_path / "m.json").read_text())
    assert written["base_code"]["version"] == version
    (slope,) = written["program"]["regions"][0]["blocks"][0]["ops"][1]["A"]
    assert slope == {"N": "negative_slope", "AT": {"#": f"0.a_{kind}", "D": 0.25}}


def test_check_says_why_a_file_will_not_load_in_an_older_release(tmp_path):
    newest = FIXTURES / "paddle/resize_pir/model.json"
    (problem,) = pirtool.check(newest, target="3.3").problems
    assert "oneDNN" in problem  # it loads, and only the default predictor fails on it
    scaled = program([op("leaky_relu", "y", X="x")], x=[2])
    pirtool.save(scaled, tmp_path / "new.json", target="3.3")
    (problem,) = pirtool.check(tmp_path / "new.json", target="3.0").problems
    assert "'negative_slope' is stored as f64, and Paddle 3.0 reads it as f32" in problem
    pirtool.save(tmp_path / "new.json", tmp_path / "old.json", target="3.0")
    assert all(
        pirtool.check(tmp_path / "old.json", target=release).ok for release in ("3.0", "3.1", "3.2", "3.3")
    )


def test_a_portable_file_has_no_in_place_op_that_releases_do_not_upgrade(tmp_path):
    text = str(pirtool.translate(program([op("exp", "e", X="x"), op("leaky_relu", "y", X="e")], x=[2])))
    pirtool.save(parsed(text.replace("pd_op.leaky_relu", "pd_op.leaky_relu_")), tmp_path / "m.json")
    assert "pd_op.leaky_relu" in pirtool.load(tmp_path / "m.json").op_counts
