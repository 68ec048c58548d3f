"""The command's contract: what goes where, and the exit codes."""

import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import pirtool
from pirtool import _converting
from tests.programs import chain, op, write

COMMANDS = ["translate", "check", "run", "diff", "grad", "opt", "show", "ops"]
PIRTOOL = [sys.executable, "-m", "pirtool"]
HOSTILE = "<img src=x onerror=alert(1)>\x1b[2J[/bold]&$x"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(command, name):
    assert re.search(rf"Examples?:\n +pirtool {name}", command(f"{name} --help").stdout)


def test_version(command):
    assert command("--version").stdout == f"pirtool {pirtool.__version__}\n"


def test_run_saves_the_fetches_by_name_and_in_order(command):
    write("m.json", chain("relu", "exp"), ["v1", "v0", "v1"], x=[2])
    np.savez("in.npz", x=np.float32([-1, 1]))
    assert command("run m.json --feed in.npz -o out.npz").stdout == ""
    saved = np.load("out.npz")
    assert saved.files == ["v1", "v0", "v1_0"]
    np.testing.assert_allclose(saved["v1"], [1, np.e], rtol=1e-6)
    assert "v0: float32[2]\n[0. 1.]" in command("run m.json --feed in.npz").stdout


@pytest.mark.parametrize(
    ("line", "exit_code", "message"),
    [
        ("translate missing.json -o out.json", 2, "missing.json: no such file"),
        ("translate fixtures/prog.json -o out.onnx", 2, "must end in"),
        ("translate fixtures/prog.json -o out.pdmodel --target 3.0", 2, "only to a Paddle 3 .json"),
        ("translate fixtures/prog.json -o out.json --target 4.7", 2, "unknown target"),
        ("translate fixtures/prog.json -o fixtures/prog.json", 2, "one of the inputs"),
        ("translate unsupported.json -o out.json", 3, "'my_op' is not supported"),
        ("translate undefined.json -o out.json", 1, "variable 'z' is undefined"),
        ("check undefined.json", 1, "variable 'z' is undefined"),
        ("run fixtures/prog.json -o out.npz", 2, "--feed"),
        ("run fixtures/prog.json --feed fixtures/cnn.yaml -o out.npz", 2, "not a whole .npz"),
        ("run fixtures/paddle/rnn --feed in.npz -o in.npz", 2, "one of the inputs"),
        ("diff fixtures/prog.json --shape x=2,9", 2, "does not fit"),
        ("diff fixtures/prog.json --range x=high", 2, "expected something like"),
        ("diff fixtures/prog.json --json fixtures/prog.json", 2, "one of the inputs"),
        ("diff fixtures/prog.json --paddle no-such-python", 2, "no-such-python"),
        ("grad fixtures/prog.json --wrt q -o out.json", 2, "no variable 'q'"),
        ("grad fixtures/prog.json --order 2 --clip-norm 1", 2, "first-order"),
        ("opt fixtures/prog.json --pass tidy -o out.json", 2, "unknown pass"),
        ("grad fixtures/prog.json -o g.json --map g.json", 2, "other outputs"),
        ("translate fixtures/prog.json --verify --feed in.npz --to json -o in.npz", 2, "one of the inputs"),
        ("translate fixtures/prog.json -o . --to json", 2, "this is a folder"),
        ("run fixtures/prog.json --params in.npz", 2, "no parameter of"),
        ("diff fixtures/loop.yaml --range n=0,1e30", 2, "expected something like"),
        ("ops conv2", 3, "did you mean 'conv2d'"),
    ],
)
def test_failures_say_why_and_write_nothing(command, folder, line, exit_code, message):
    write("unsupported.json", chain("my_op"), x=[2])
    write("undefined.json", [op("relu", "y", X="z")], x=[2])
    np.savez("in.npz", x=np.zeros(1))
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert message in command(line, exit_code).stderr
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_show_describes_what_cannot_be_translated(command):
    write("m.json", chain("relu", "my_op", "relu"), x=[-1, 2], w={"shape": [256], "persistable": True})
    shown = command("show m.json").stdout
    for line in (
        "x  float32[-1, 2]",
        "1 tensors, 256 values, 1.0 KiB; no weights",
        "relu   2",
        "my_op  1  unsupported",
    ):
        assert line in shown


def test_grad_prints_and_writes_the_map(command):
    result = command("grad fixtures/prog.json --order 2 --map map.json")
    assert result.stdout.startswith("pir 1\n")
    assert "x@GRAD@GRAD  order 2  of y  by x" in result.stderr
    entries = json.loads(Path("map.json").read_text())["gradients"]
    assert [(e["of"], e["wrt"], e["order"], e["fetch"]) for e in entries] == [
        (["y"], "x", 1, 1),
        (["y"], "x", 2, 2),
    ]


def test_programs_can_be_piped_and_a_pipe_gets_no_progress(folder):
    text = subprocess.run(
        [*PIRTOOL, "translate", "fixtures/loop.yaml"], capture_output=True, check=True
    ).stdout
    result = subprocess.run([*PIRTOOL, "diff", "-"], input=text, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    assert b"\x1b" not in result.stdout


def test_a_closed_pipe_ends_quietly(folder):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [*PIRTOOL, "translate", "fixtures/prog.json"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.fixture
def models(folder):
    for name in ("cnn.yaml", "loop.yaml"):
        (folder / "models" / name[:-5]).mkdir(parents=True)
        shutil.copy(folder / "fixtures" / name, folder / "models" / name[:-5])
    (folder / "models/cnn/inference.yml").write_text("Global: {model_name: cnn}\n")
    (folder / "models/cut.pdmodel").write_bytes(b"\x0a\xff\x01\x02")
    write("models/new/model.json", chain("my_op"), x=[2])


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_bad_model_does_not_stop_a_folder(command, models, jobs):
    result = command(f"diff --all models -j {jobs} --json report.json --junit report.xml", 2)
    assert result.stdout.endswith("4 models: 2 same, 0 different, 1 unchecked, 1 unreadable\n")
    report = json.loads(Path("report.json").read_text())
    assert [model["verdict"] for model in report["models"]] == ["same", "unreadable", "same", "unchecked"]
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("errors"), len(suite.findall("testcase/error"))) == ("4", "2", 2)


def test_a_folder_translated_into_itself_loses_no_model(command):
    for name, suffix in (("relu", "pdmodel"), ("tanh", "json")):
        pirtool.save(write("source.json", chain(name), x=[2]), f"both/m.{suffix}")
    command("translate --all both -o both --to pdmodel", 2)
    assert [list(pirtool.load(f"both/{name}.pdmodel").op_counts) for name in ("m", "m_json")] == [
        ["relu"],
        ["tanh"],
    ]


def test_a_folder_has_no_model_passed_over(command):
    Path("few").mkdir()
    Path("few/line.json").write_text('{"version": 1, "ops": [{"type": "my_op"}]}')
    Path("few/pointer.json").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "1 unchecked, 1 unreadable" in command("diff --all few", 2).stdout


def test_no_older_report_outlives_a_failure(command):
    command("diff fixtures/prog.json --json report.json --html report.html")
    assert "<b>SAME</b>" in Path("report.html").read_text()
    command("diff missing.json --json report.json --html report.html", 2)
    assert json.loads(Path("report.json").read_text())["verdict"] == "unreadable"
    assert "<b>UNREADABLE</b>: missing.json" in Path("report.html").read_text()


def test_an_edited_short_form_can_be_translated_again(command):
    for value in (2, 3):
        write("m.yaml", [op("relu", "y", X="w")], w={"value": [value]})
        command("translate m.yaml -o m.json")
    assert pirtool.run("m.json")["y"] == 3


def test_shards_divide_a_folder(command, models, folder):
    command("translate --all models -o out --verify --shard 1/2")
    written = sorted(path.relative_to("out").as_posix() for path in Path("out").glob("[!.]*/*"))
    assert written == ["cnn/cnn.json", "cnn/cnn.pdiparams", "cnn/inference.yml", "loop/loop.json"]
    assert "2 models: 0 translated" in command("translate --all models -o out --shard 2/2", 2).stdout


@pytest.fixture
def reports(command):
    """A difference at a variable whose name is an attack on terminals, XML and HTML."""
    for path, middle in (("a.json", "sin"), ("b.json", "cos")):
        write(path, [op("exp", "e", X="x"), op(middle, HOSTILE, X="e"), op("tanh", "y", X=HOSTILE)], x=[3])
    return command("diff a.json b.json --json report.json --junit report.xml --html report.html", 1)


def test_the_json_report(reports):
    report = json.loads(Path("report.json").read_text(), parse_constant=pytest.fail)
    assert (report["version"], report["verdict"], report["outputs"][0]["name"]) == (1, "different", "y")
    assert (report["first_divergence"]["op"], report["first_divergence"]["variable"]) == ("cos", HOSTILE)
    assert report["coverage"]["a"] == {
        "ops": 3,
        "ops_run": 3,
        "never_ran": [],
        "arms": [],
        "loops": [],
        "complete": True,
    }


def test_names_stay_text(reports):
    class Page(HTMLParser):
        tags, text = (), ""

        def handle_starttag(self, tag, attrs):
            self.tags += (tag,)

        def handle_data(self, data):
            self.text += data

    (page := Page()).feed(Path("report.html").read_text())
    spelt_out = HOSTILE.replace("\x1b", "\\x1b")
    assert spelt_out in reports.stdout
    assert spelt_out in ElementTree.parse("report.xml").find(".//failure").text
    assert spelt_out in page.text
    assert "img" not in page.tags


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_can_be_searched_in_a_browser(reports, folder):
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    url = (folder / "report.html").as_uri() + "?q=tanh"
    browser = ["chromium", *flags.split(), f"--user-data-dir={folder / 'profile'}", "--dump-dom", url]
    page = subprocess.run(browser, capture_output=True, text=True, timeout=120).stdout
    assert "1 of 3 rows" in page
    assert 'class="different first" hidden' in page
    assert page.count("<circle") == 3


@pytest.mark.parametrize(
    "line",
    [
        "diff missing.pdmodel --json m.pdiparams",
        "diff fixtures/prog.json --html m.pdmodel",
        "diff fixtures/prog.json --save-inputs m.pdiparams",
        "grad fixtures/prog.json --map m.pdmodel",
        "translate m.pdmodel -o inference.yml",
    ],
)
def test_no_file_of_a_model_is_replaced_by_another_kind(command, folder, line):
    command("translate fixtures/cnn.yaml -o m.pdmodel")
    Path("inference.yml").write_text("Global:\n  model_name: m\n")
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    assert "choose another name" in command(line, 2).stderr
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_replacing_a_file_is_said_and_keeps_its_mode(command):
    assert "in place of" not in command("translate fixtures/prog.json -o p.pir").stderr
    Path("p.pir").chmod(0o600)
    assert "in place of" in command("translate fixtures/prog.json -o p.pir").stderr
    assert Path("p.pir").stat().st_mode & 0o777 == 0o600


def test_printing_says_that_weights_are_left_out(command):
    assert "no weights" in command("translate fixtures/prog.json --to yaml").stderr


@pytest.mark.parametrize(
    ("name", "exit_code"), [("check", 0), ("show", 0), ("diff --prove", 0), ("translate", 2), ("diff", 2)]
)
def test_weights_that_were_not_fetched_stop_only_what_needs_them(command, name, exit_code):
    command("translate fixtures/cnn.yaml -o m.pdmodel")
    Path("m.pdiparams").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in command(f"{name} m.pdmodel", exit_code).stderr


def translating_to(monkeypatch, text):
    """Stands for a translator that writes this, since the real one's work is proved right."""
    monkeypatch.setattr(_converting, "encoded", lambda program, destination: [text.encode()])


@pytest.mark.parametrize("line", ["fixtures/branch.yaml -o out/branch.yaml", "--all few -o out --to yaml"])
def test_a_wrong_translation_is_not_written(command, monkeypatch, line):
    Path("few").mkdir()
    source = Path(shutil.copy("fixtures/branch.yaml", "few"))
    translating_to(monkeypatch, source.read_text().replace("type: sin", "type: cos"))
    command(f"translate {line} --verify", 1)
    assert not Path("out/branch.yaml").exists()


def test_verify_tests_an_arm_that_the_feed_does_not_take(command, monkeypatch):
    np.savez("ones.npz", x=np.ones((1, 3), np.float32))
    line = "translate fixtures/branch.yaml --verify --feed ones.npz"
    for factor, exit_code in ((2, 0), (3, 3)):
        product, power = (
            "elementwise_mul, inputs: {X: x, Y: x}",
            f"pow, attrs: {{factor: {factor}}}, inputs: {{X: x}}",
        )
        translating_to(monkeypatch, Path("fixtures/branch.yaml").read_text().replace(product, power))
        command(line, exit_code)


def test_a_model_without_weights_can_be_proved_and_have_its_gradients_checked(command):
    write("bare/m.json", [op("matmul_v2", "y", X="x", Y="w")], x=[2], w={"shape": [2], "persistable": True})
    command("diff --all bare", 2)
    command("diff --all bare --prove")
    command("grad bare --check", 2)
    assert "OK: order 1" in command("grad bare --check --random-params").stdout
