"""`--all` on folders as people have them: links, litter, configuration files and earlier outputs."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import pirtool
from pirtool._folders import pool
from tests.programs import FIXTURES, chain, op, scaling, write

ONE = {"x": np.float32([1])}
LINE = "translate --all m -o new"


@pytest.fixture(autouse=True)
def model(folder):
    scaling("m/model.pdmodel")


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir() if not path.name.startswith("."))


@pytest.mark.parametrize(
    ("link", "target", "copy"),
    [
        ("notes.txt", "../private/key", "notes.txt"),
        ("notes.txt", ".git/key", "notes.txt"),
        ("more", "../private", "more/key"),
    ],
)
def test_a_link_that_leads_out_is_followed_only_on_request(command, link, target, copy):
    for folder in ("private", "m/.git"):
        Path(folder).mkdir()
        Path(folder, "key").write_text("secret")
    Path("m", link).symlink_to(target)
    assert "--follow-links" in command(LINE, 3).stderr
    assert names("new") == ["model.json", "model.pdiparams"]
    command(f"{LINE} --follow-links")
    assert Path("new", copy).read_text() == "secret"


def test_a_model_that_no_run_wrote_is_not_replaced(command):
    scaling("m/v3/model.json", 5)
    assert "--force" in command("translate --all m -o m/v3", 2).stdout
    assert pirtool.run("m/v3", ONE)["y"] == 5
    command("translate --all m -o m/v3 --force")
    assert pirtool.run("m/v3", ONE)["y"] == 2


def test_an_output_that_was_trained_on_is_not_replaced(command):
    command(LINE)
    scaling("new/model.json", 5)
    command(LINE, 2)
    assert pirtool.run("new", ONE)["y"] == 5


def test_outputs_are_known_without_the_cache_or_from_another_folder(command, monkeypatch):
    command(LINE)
    scaling("m/model.pdmodel", 7)
    monkeypatch.chdir("m")
    command("translate --all . -o ../new")
    shutil.rmtree("../new/.pirtool-cache")
    command("translate --all . -o ../new")
    assert pirtool.run("../new", ONE)["y"] == 7


@pytest.mark.parametrize("place", ["model.json", "model.pdiparams", "labels.txt", "sub"])
def test_nothing_is_written_through_a_link(command, place):
    scaling("m/sub/model.pdmodel")
    Path("m/labels.txt").write_text("cat")
    Path("elsewhere").mkdir()
    Path("new").mkdir()
    Path("new", place).symlink_to("../elsewhere" if place == "sub" else "../elsewhere/file")
    assert "this is a link" in command(LINE, 2).output
    assert names("elsewhere") == []


@pytest.mark.parametrize("options", ["--html m", "--json m/index.html"])
def test_a_report_replaces_no_file_of_the_folder(command, options):
    Path("m/index.html").write_text("<p>ours</p>")
    assert "--force" in command(f"check --all m {options}", 2).stderr
    assert Path("m/index.html").read_text() == "<p>ours</p>"
    command(f"check --all m {options} --force")
    command(f"check --all m {options}")


def test_models_are_not_hidden_by_the_pages_of_a_report(command):
    write("m/pages/bad.yaml", chain("my_op"), x=[2])
    command("check --all m --html m", 2)
    command("check --all m --html m --force", 3)


@pytest.mark.parametrize(("name", "new"), [("__model__.infer", "model.infer"), ("frozen.pb", "frozen.pb")])
def test_a_program_is_known_by_its_contents(command, name, new):
    Path("m/model.pdmodel").rename(f"m/{name}")
    Path("m/model.pdiparams").rename("m/__params__")
    command(LINE)
    assert names("new") == [f"{new}.json", f"{new}.pdiparams"]
    command("diff --all m new")


def test_what_only_looks_like_a_model_is_none(command):
    Path("m/._model.pdmodel").write_bytes(b"\x00\x05\x16\x07")
    Path("m/config.pbtxt").write_text('backend: "paddle"\ndefault_model_filename: "model.pdmodel"\n')
    Path("m/serving_server_conf.prototxt").write_text('feed_var {\n  name: "x"\n}\n')
    assert "1 models" in command(LINE).stdout
    assert names("new") == ["config.pbtxt", "model.json", "model.pdiparams", "serving_server_conf.prototxt"]
    assert '"model.json"' in Path("new/config.pbtxt").read_text()
    command("check m")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_configuration_names_the_new_files(command, encoding):
    scaling("m/old/m.pdmodel")
    Path("m/old/m.pdmodel").rename("m/old/model")
    Path("m/old/m.pdiparams").rename("m/old/params")
    texts = {
        "deploy.yaml": "# 部署\r\nmodel: {}\r\nother: [./old/{}, x_model.pdmodel, far/model.pdmodel]\r\n",
        "old/conf.json": '{{"type": "model", "model_file": "{1}", "params": "{2}"}}',
    }
    for name, text in texts.items():
        Path("m", name).write_bytes(text.format("model.pdmodel", "model", "params").encode(encoding))
    for _ in range(2):
        command(LINE)
        for name, text in texts.items():
            wanted = text.format("model.json", "model.json", "model.pdiparams")
            assert Path("new", name).read_bytes() == wanted.encode(encoding)


def test_a_side_file_that_is_not_there_fails_the_run(command):
    Path("m/labels.txt").symlink_to("gone.txt")
    Path("m/vocab.txt").write_text("version https://git-lfs.github.com/spec/v1\n")
    said = command(LINE, 2).stderr
    assert "leads to no file" in said
    assert "git lfs pull" in said


def test_weights_whose_name_has_another_case_are_watched(command):
    command(LINE)
    scaling("m/model.pdmodel", 7)
    Path("m/model.pdiparams").rename("m/Model.pdiparams")
    command(LINE)
    scaling("other.pdmodel", 9)
    shutil.copy("other.pdiparams", "m/Model.pdiparams")
    command(LINE)
    assert pirtool.run("new", ONE)["y"] == 9


def test_a_module_that_a_plugin_imports_is_watched(command, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("gains.py").write_text("GAIN = 1\n")
    Path("plugin.py").write_text("import gains\n")
    line = f"{LINE} --plugin plugin.py"
    command(line)
    assert "unchanged" in command(line).stdout
    Path("gains.py").write_text("GAIN = 2\n")
    assert "unchanged" not in command(line).stdout
    del sys.modules["gains"]


def test_a_run_for_another_format_leaves_no_older_translation(command):
    shutil.copytree(FIXTURES / "frozen", "m/frozen", ignore=shutil.ignore_patterns("*.pdmodel", "*.info"))
    command(f"{LINE} --to pdmodel")
    scaling("m/model.pdmodel", 7)
    command(LINE)
    assert names("new") == ["frozen", "model.json", "model.pdiparams"]
    assert names("new/frozen") == ["model.json", "model.pdiparams"]
    assert pirtool.run("new", ONE)["y"] == 7


def test_each_folder_is_entered_once_and_keeps_its_other_names(command):
    for depth in range(40):
        Path(f"m/d{depth}").mkdir()
        for name in "ab":
            Path(f"m/d{depth}/{name}").symlink_to(f"../d{depth + 1}")
    scaling("m/d40/model.pdmodel", 3)
    assert "2 models" in command(LINE).stdout
    assert pirtool.run("new/d38/a/b", ONE)["y"] == 3
    Path("new/d39/a").unlink()
    shutil.copytree("new/d40", "new/d39/a")
    assert "3 same" in command("diff --all m new").stdout


def test_a_flat_folder_is_listed_as_often_whatever_its_size(command, monkeypatch):
    def listings(count):
        for number in range(count):
            shutil.copy("m/model.pdmodel", f"m/{number}.pdmodel")
            if number % 2:
                shutil.copy("m/model.pdiparams", f"m/{number}.pdiparams")
        seen = []
        with monkeypatch.context() as patch:
            patch.setattr(os, "scandir", lambda path, real=os.scandir: seen.append(path) or real(path))
            command(f"translate --all m -o new{count}")
        return len(seen)

    assert listings(4) == listings(12)


def test_an_option_that_no_model_takes_fails_each_shard(command):
    write("m/other.yaml", [op("relu", "y", X="ids")], ids=[-1])
    command("diff --all m --shard 1/2 --shape ids=3")
    assert "fits the inputs of no model" in command("diff --all m --shard 1/2 --shape idz=3", 2).stderr


def test_windows_gets_no_more_workers_than_it_allows(monkeypatch):
    asked = []
    monkeypatch.setattr(pool, "ProcessPoolExecutor", lambda workers, *_: asked.append(workers) or 1 / 0)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(ZeroDivisionError):
        list(pool.in_processes(str, range(100), 64, str))
    assert asked == [61]


@pytest.mark.parametrize("line", ["diff --all m", "diff m"])
def test_an_interrupted_run_leaves_no_green_report(command, monkeypatch, line):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    line += " --json r.json --junit r.xml --html r.html"
    command(line)
    monkeypatch.setattr("pirtool.translator.formats.loading.load", interrupt)
    command(line, 130)
    assert json.loads(Path("r.json").read_text())["verdict"] == "unchecked"
    for path in (Path("r.xml"), Path("r.html"), *Path().glob("r_files/*")):
        assert "the run did not finish" in path.read_text()
