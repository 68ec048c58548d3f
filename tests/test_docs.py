"""Runs the commands and the code in the manual."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import pirtool
from pirtool.cli import pirtool as group
from tests.programs import ROOT, parsed

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOR_USERS = [page for page in PAGES if page.name != "adding-an-op.md"]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def commands(page):
    return [
        line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("pirtool ")
    ]


@pytest.fixture
def users_files(folder):
    """The files that the manual takes a reader to have."""
    for path in ("model.pdmodel", "inference.json", "models/a/model.pdmodel", "models/b/model.json"):
        pirtool.save("fixtures/cnn.yaml", path)
    np.savez("inputs.npz", image=np.ones((1, 1, 8, 8), np.float32))
    np.savez("recorded.npz", **pirtool.run("model.pdmodel", "inputs.npz"))
    inputs = pirtool.load("fixtures/train.yaml").inputs
    np.savez(
        "batch.npz",
        **{n: np.ones([size or 4 for size in spec.shape], spec.dtype) for n, spec in inputs.items()},
    )


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands(page, command, users_files):
    printed = ""
    for line in commands(page):
        printed += command(shlex.split(line, comments=True)[1:], 1 if "# exits 1" in line else 0).stdout
    for shown in blocks(page, "text"):
        assert all(line.partition(";")[0] in printed for line in shown.splitlines())


@pytest.mark.parametrize(
    "code", [code for page in FOR_USERS for code in blocks(page, "python")], ids=lambda code: ""
)
def test_python(code, folder):
    assert "assert " in code
    exec(code, {})


def test_the_example_programs_pass_their_check():
    examples = blocks(ROOT / "docs/formats.md", "(?:yaml|pir)")
    assert [pirtool.check(parsed(text)).ok for text in examples] == [True, True]


def test_the_page_of_ops_is_current(command):
    assert command("ops --markdown").stdout == (ROOT / "docs/ops.md").read_text(encoding="utf-8"), (
        "run: pirtool ops --markdown > docs/ops.md"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\(([\w./-]+)", text)]
    paths = [ROOT / path for path in re.findall(r"`((?:fixtures|ops|tests|tools|yaml)/[a-z_/.]+)`", text)]
    assert [path for path in links + paths if not Path(path).exists()] == []


def test_shell_completion():
    environment = {
        "_PIRTOOL_COMPLETE": "bash_complete",
        "COMP_WORDS": "pirtool diff --iso",
        "COMP_CWORD": "2",
    }
    assert "--isolate" in CliRunner().invoke(group, env=environment, prog_name="pirtool").output
