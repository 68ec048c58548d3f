"""Migrating a folder with `--all`: nothing is lost, and nothing is passed over."""

import errno
import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

import pirtool
from tests.programs import ROOT, chain, op, scaling, write

ANNEX = "annex/objects/SHA256E-s7--00.json"


@pytest.fixture
def run(command):
    """Runs a command on folders, and gives the entries of its report by model."""

    def entries(line, exit_code=0):
        command(f"{line} --json report.json", exit_code)
        return {entry["a"]: entry for entry in json.loads(Path("report.json").read_text())["models"]}

    return entries


def column(entries, field):
    return {name.partition("/")[2]: entry[field] for name, entry in entries.items()}


def redone(entries):
    return [name for name, reused in column(entries, "reused").items() if not reused]


@pytest.fixture
def old(folder):
    """Three layouts: Paddle 2's with files beside it, Paddle 1's, and a short form with another input."""
    scaling("old/ocr/inference.pdmodel")
    scaling("old/fluid/m.pdmodel", 3)
    Path("old/fluid/m.pdmodel").rename("old/fluid/__model__")
    Path("old/fluid/m.pdiparams").rename("old/fluid/w")
    write("old/text/net.yaml", [op("relu", "y", X="ids")], ids=[-1, 2])
    Path("old/ocr/dicts").mkdir()
    for name in ("ocr/inference.yml", "ocr/dicts/keys.txt", "labels.txt"):
        Path("old", name).write_text(f"name: {name}\n")


def test_a_converted_folder_has_all_that_the_old_one_had(run, old):
    run("translate --all old -o new --verify")
    found = {path.relative_to("new").as_posix() for path in Path("new").rglob("*") if path.is_file()}
    assert {name for name in found if not name.startswith(".")} == {
        *("fluid/model.json", "fluid/model.pdiparams", "labels.txt", "text/net.json"),
        *("ocr/inference.json", "ocr/inference.pdiparams", "ocr/inference.yml", "ocr/dicts/keys.txt"),
    }
    assert Path("new/ocr/dicts/keys.txt").read_text() == "name: ocr/dicts/keys.txt\n"
    assert column(run("diff --all old new"), "b") == {
        "fluid/__model__": "new/fluid/model.json",
        "ocr/inference.pdmodel": "new/ocr/inference.json",
        "text/net.yaml": "new/text/net.json",
    }


def test_a_model_that_differs_or_is_missing_on_either_side_fails_the_run(run, old):
    run("translate --all old -o new")
    scaling("new/ocr/inference.json", 5)
    Path("new/text/net.json").rename("new/text/other.json")
    entries = run("diff --all old new", 1)
    assert list(column(entries, "verdict").values()) == ["same", "different", "different", "different"]
    assert entries["old/text/net.yaml"]["reason"] == "new has no model at this place"
    assert entries["new/text/other.json"]["reason"] == "old has no model at this place"


def test_two_models_of_one_stem_each_find_their_translation(run):
    for name, suffix in (("relu", "pdmodel"), ("tanh", "json")):
        pirtool.save(write("source.json", chain(name), x=[2]), f"old/m.{suffix}")
    run("translate --all old -o new")
    assert column(run("diff --all old new"), "b") == {
        "m.json": "new/m.json",
        "m.pdmodel": "new/m_pdmodel.json",
    }


def test_a_second_run_redoes_only_what_changed(run, old):
    line = "translate --all old -o new --verify"
    assert len(redone(run(line))) == 3
    for path in Path("old").rglob("*"):
        os.utime(path, (1, 1))  # as a fresh checkout would
    assert redone(run(line)) == []
    scaling("other.pdmodel", 7)
    shutil.copy("other.pdiparams", "old/fluid/w")
    assert redone(run(line)) == ["fluid/__model__"]
    assert pirtool.run("new/fluid", {"x": np.float32([1])})["y"] == 7
    Path("new/ocr/inference.pdiparams").unlink()
    Path("new/text/net.json").write_text("damaged")
    assert redone(run(line)) == ["ocr/inference.pdmodel", "text/net.yaml"]
    for change in ("--redo", "--rtol 0.1", "--target 3.1"):
        assert len(redone(run(f"{line} {change}"))) == 3


@pytest.mark.parametrize("name", ["check", "diff"])
def test_what_failed_is_never_reused(run, old, name):
    write("old/bad.yaml", chain("my_op"), x=[2])
    run(f"{name} --all old --cache old/kept", 3)
    assert redone(run(f"{name} --all old --cache old/kept", 3)) == ["bad.yaml"]
    for record in Path("old/kept").iterdir():
        record.write_text("[")
    assert len(redone(run(f"{name} --all old --cache old/kept", 3))) == 4


def test_a_folder_can_be_translated_into_itself_again(run, old):
    assert list(run("translate --all old -o old")) == list(run("translate --all old -o old"))


def test_a_copy_follows_its_source_but_an_edited_one_is_kept(command, old):
    command("translate --all old -o new")
    Path("old/labels.txt").write_text("more\n")
    Path("new/ocr/inference.yml").write_text("edited: yes\n")
    assert "new/ocr/inference.yml: this differs" in command("translate --all old -o new", 2).stderr
    assert [Path("new", name).read_text() for name in ("labels.txt", "ocr/inference.yml")] == [
        "more\n",
        "edited: yes\n",
    ]
    command("translate --all old -o new --force")
    assert "edited" not in Path("new/ocr/inference.yml").read_text()


def test_settings_apply_by_pattern_and_the_last_one_wins(run, old):
    np.savez("old/fluid/sample.npz", x=np.ones(9, np.float32))
    write("old/text/broken.yaml", chain("my_op"), x=[2])
    Path("settings.yaml").write_text("""
        models:
          "*": {shapes: {x: [4], ids: [5, 2]}, rtol: 0.25}
          ocr/: {target: 2.6, rtol: 0.5}
          fluid: {inputs: "{folder}/sample.npz"}
          "*/broken": {skip: waits for its op}
    """)
    entries = run("translate --all old -o new --verify --settings settings.yaml --junit report.xml")
    assert list(column(entries, "inputs").values()) == [{"x": [9]}, {"x": [4]}, {}, {"ids": [5, 2]}]
    assert [entry["outputs"][0]["rtol"] for entry in entries.values() if entry["outputs"]] == [
        0.25,
        0.5,
        0.25,
    ]
    assert Path("new/ocr/inference.pdmodel").exists()
    assert (
        column(run("diff --all old --prove --settings settings.yaml"), "evidence")["text/net.yaml"] == "proof"
    )
    assert ElementTree.parse("report.xml").find(".//skipped").get("message") == "waits for its op"
    assert (
        column(run("diff --all old new --settings settings.yaml"), "verdict")["text/broken.yaml"] == "skipped"
    )


@pytest.mark.parametrize(
    ("settings", "exit_code", "message"),
    [
        ("models: {orc: {rtol: 1}}", 2, "'orc' matches no model (did you mean 'ocr'?)"),
        ("models: {ocr: {shape: {x: [1]}}}", 2, "unknown setting 'shape' (did you mean 'shapes'?)"),
        ("models: {ocr: {rtol: loose}}", 2, "expected something like `rtol: 1e-4`"),
        ("models: {ocr: {skip: true}}", 2, "`skip: the reason`"),
        ("models: {ocr: {target: 9}}", 2, "unknown target"),
        ("models: {ocr: {shapes: {ids: [1, 2]}}}", 2, "'ocr': shapes: ids: this fits the inputs of no model"),
        ("models: {ocr: {inputs: none.npz}}", 2, "none.npz: No such file"),
        ("ocr: {rtol: 1}", 2, "expected `models:`"),
        ("models: {'*': {skip: later}}", 3, "every model is skipped"),
    ],
)
def test_a_slip_in_the_settings_fails_the_run_and_its_report(command, old, settings, exit_code, message):
    Path("settings.yaml").write_text(settings)
    assert message in command("diff --all old --settings settings.yaml --junit r.xml", exit_code).output
    case = ElementTree.parse("r.xml").find(".//testcase[error]")
    assert message in f"{case.get('name')}: {case.find('error').text}"


def test_an_option_that_names_an_input_goes_to_the_models_that_have_it(run, command, old):
    np.savez("ids.npz", ids=np.ones((7, 2), np.float32))
    entries = run("diff --all old --shape x=6 --feed ids.npz")
    assert list(column(entries, "inputs").values()) == [{"x": [6]}, {"x": [6]}, {"ids": [7, 2]}]
    assert "--shape z: this fits the inputs of no model" in command("diff --all old --shape z=6", 2).stderr


def test_nothing_that_may_be_a_model_is_passed_over(run, old, monkeypatch):
    def iterdir(path, listed=Path.iterdir):
        if path.name == "locked":  # a mode would not stop root
            raise PermissionError(errno.EACCES, "Permission denied")
        return listed(path)

    write("elsewhere/broken.yaml", [op("relu", "y", X="z")], x=[2])
    Path("old/linked").symlink_to("../elsewhere")
    Path("old/text/again").symlink_to("..")
    Path("old/gone").symlink_to("../nowhere")
    Path("old/locked").mkdir()
    Path("old/pointer.json").write_text(f"/{ANNEX}\n")
    Path("old/pointer.yaml").write_text("version https://git-lfs.github.com/spec/v1\n")
    Path("old/unfetched.json").symlink_to(f"../.git/{ANNEX}")
    monkeypatch.setattr(Path, "iterdir", iterdir)
    causes = {
        "gone": "leads to no file",
        "linked/broken.yaml": "'z' is undefined",
        "locked": "Permission denied",
        "pointer.json": "git annex get",
        "pointer.yaml": "git lfs pull",
        "unfetched.json": "git annex get",
    }
    for line, exit_code in (("diff --all old", 2), ("translate --all old -o new", 2), ("check --all old", 1)):
        reasons = column(run(line, exit_code), "reason")
        assert len(reasons) == 3 + len(causes)
        assert [name for name, cause in causes.items() if cause not in reasons[name]] == []


@pytest.mark.parametrize("line", ["check --all old", "translate --all old -o new --verify", "diff --all old"])
def test_reports_have_every_model_with_its_time_and_its_page(run, old, line):
    write("old/<b>&.yaml", chain("my_op"), x=[2])
    entries = run(f"{line} --junit report.xml --html old/report", 3)
    assert len(run(f"{line} --junit report.xml --html old/report", 3)) == 4
    cases = ElementTree.parse("report.xml").findall(".//testcase")
    assert [case.get("name") for case in cases] == list(entries)
    assert sum(float(case.get("time")) for case in cases) > 0
    assert sum(entry["seconds"] for entry in entries.values()) > 0
    links = re.findall(r'<a href="([^"]+)">([^<]+)</a>', Path("old/report/index.html").read_text())
    assert [name for _, name in links] == ["old/&lt;b&gt;&amp;.yaml", *list(entries)[1:]]
    for link, name in links:
        assert name in Path("old/report", unquote(link)).read_text()


@pytest.mark.parametrize("report", ["new/ocr/inference.json", "new/labels.txt", "old/ocr/inference.yml"])
def test_a_report_cannot_take_the_place_of_a_models_file(command, old, report):
    command(f"translate --all old -o new --junit {report}", 2)
    assert not list(Path().glob("new/*/*.pdiparams"))
    assert Path("old/ocr/inference.yml").read_text() == "name: ocr/inference.yml\n"


def test_the_manuals_workflow_runs_with_the_manuals_settings(command):
    page = (ROOT / "docs/migrating.md").read_text(encoding="utf-8")
    settings, workflow = re.findall(r"^```yaml\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    Path("pirtool.yaml").write_text(settings)
    for path in ("models/a/model.pdmodel", "models/b/model.json"):
        pirtool.save("fixtures/cnn.yaml", path)
    steps = yaml.safe_load(workflow)["jobs"]["migrate"]["steps"]
    lines = [step["run"].split()[1:] for step in steps if step.get("run", "").startswith("pirtool ")]
    for reused in (False, True):
        assert [command(line).stdout.count("1 skipped") for line in lines] == [1, 1]
        entry = json.loads(Path("reports/translate.json").read_text())["models"][0]
        assert (entry["verdict"], entry["inputs"], entry["reused"]) == (
            "same",
            {"image": [1, 1, 32, 48]},
            reused,
        )
    assert {path.name for path in Path("reports").iterdir()} == {
        "check.xml",
        "translate.xml",
        "translate.json",
        "html",
    }
    assert Path("converted/a/model.json").exists()
