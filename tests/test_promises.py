"""What each release made public keeps working, and the files that it stored still open.

`fixtures/releases` was written by the releases themselves, with tools/record_release.py.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES
from tools.record_release import PROGRAMS, surface

# A later release may find other inputs and word things better. It may not change the rest.
STABLE_FIELDS = {"version", "verdict", "name", "dtype", "op", "variable", "block", "index", "isolated"}


@pytest.fixture(params=sorted((FIXTURES / "releases").iterdir()), ids=lambda path: path.name)
def release(request, folder, monkeypatch):
    """The release's own folder. The working folder is a copy of it."""
    monkeypatch.chdir(shutil.copytree(request.param, folder / "release"))
    return request.param


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def broken(promised, found, place=""):
    """The places where `found` is not `promised`. A mapping may have gained keys."""
    if not (isinstance(promised, dict) and isinstance(found, dict)):
        return [] if promised == found else [f"{place}: {promised!r} became {found!r}"]
    return [
        fault
        for key, value in promised.items()
        for fault in broken(value, found.get(key, "nothing"), f"{place}/{key}")
    ]


def outline(node, key=""):
    """A report with only the kind of each value that is free to change."""
    if isinstance(node, dict):
        return {name: outline(value, name) for name, value in node.items()}
    if isinstance(node, list):
        return {at: outline(item) for at, item in enumerate(node) if isinstance(item, dict)} | {"list": True}
    if key in STABLE_FIELDS or node is None:
        return node
    return "number" if type(node) in (int, float) else type(node).__name__


def assert_gives(program, inputs, outputs):
    found, recorded = pirtool.run(program, inputs), np.load(outputs)
    assert list(found) == recorded.files
    for name, array in found.items():
        assert (array.dtype, array.shape) == (recorded[name].dtype, recorded[name].shape)
        np.testing.assert_allclose(array, recorded[name], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("part", ["names", "flags"])
def test_names_arguments_and_flags_stay(release, part):
    assert broken(read("promises.json")[part], surface()[part]) == []


def test_exit_codes_and_report_fields_stay(release, command):
    for line, exit_code in read("promises.json")["exit_codes"].items():
        reports = re.findall(r"\S+\.report\.json", line)
        for name in reports:
            Path(name).unlink()
        command(line, exit_code)
        for name in reports:
            assert broken(outline(read(release / name)), outline(read(name)), name) == []


@pytest.mark.parametrize("suffix", [".yaml", ".json", ".pir"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_stored_program_opens_whole(release, name, suffix):
    assert pirtool.check(name + suffix, strict=True).ok
    assert_gives(name + suffix, f"{name}.inputs.npz", f"{name}.outputs.npz")
    # Nothing is lost on the way in: every word of the file is there when it is written again.
    pirtool.save(name + suffix, "again" + suffix, format="legacy-json" if suffix == ".json" else None)
    before, after = (
        re.findall(r"[A-Za-z][\w@.]*", Path(stem + suffix).read_text()) for stem in (name, "again")
    )
    remaining = iter(after)
    assert next((word for word in before if word not in remaining), None) is None


def test_a_stored_gradient_map_still_describes_its_program_and_a_new_one(release):
    stored = read("gradients.map.json")
    gradients = pirtool.grad("cnn.yaml", wrt_params=True, order=2)
    assert (
        broken(dict(enumerate(stored["gradients"])), dict(enumerate(gradients.to_json()["gradients"]))) == []
    )
    for program in (pirtool.load("gradients.pir"), gradients.program):
        assert all(program.outputs[entry["fetch"]] == entry["name"] for entry in stored["gradients"])
        assert_gives(program, "cnn.inputs.npz", "gradients.outputs.npz")


def test_a_broken_promise_is_noticed():
    promised = {"diff": {"--feed": {"takes_value": True}, "--seed": {}}}
    assert len(broken(promised, {"diff": {"--feed": {"takes_value": False}, "--new": {}}})) == 2
    assert broken(outline({"outputs": [{"rtol": 1e-5}]}), outline({"outputs": [{"rtol": "1e-5"}]}))
