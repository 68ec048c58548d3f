"""Runs the commands and the code in the manual."""

import re
import shlex
import subprocess
import sys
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


def transcripts(page):
    """Each `$ pirtool ...` of the console blocks, with the output that is shown under it."""
    return [
        entry.split("\n", 1)
        for block in blocks(page, "console")
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
    ]


def exit_code(line):
    stated = re.search(r"# exits (\d)", line)
    return int(stated[1]) if stated else 0


def is_shown_by(shown, printed):
    """A line of `...` stands for some lines, and `...` within a line for a part of it. The rest is exact."""
    pattern = "".join(
        r"(?:.*\n)+" if line == "..." else ".+".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, printed) is not None


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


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
    for line in commands(page):
        command(shlex.split(line, comments=True)[1:], exit_code(line))


@pytest.mark.parametrize("page", list(filter(transcripts, PAGES)), ids=lambda page: page.name)
def test_shown_output_is_the_real_one(page, folder):
    """It has only the repository's files, and both streams come in the order that a terminal shows."""
    for line, shown in transcripts(page):
        done = subprocess.run(
            [sys.executable, "-u", "-m", *shlex.split(line, comments=True)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        report = f"$ {line}\n{done.stdout}"
        assert done.returncode == exit_code(line), report
        assert is_shown_by(shown, done.stdout), report


def test_only_dots_leave_output_out():
    assert is_shown_by("a\n...\nd ...\n", "a\nb\nc\nd 1\n")
    assert not any(is_shown_by("a\nb ...\n", other) for other in ("a\n", "a\nc 1\n", "a\nb 1\nc\n"))


def test_the_readme_shows_each_main_job():
    lines = [line for line, _ in transcripts(ROOT / "README.md")]
    assert all(any(job in line for line in lines) for job in ("--target", "--prove", "--all", "pirtool grad"))


def test_the_readme_counts_the_ops_as_their_page_does():
    readme, ops = ((ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "docs/ops.md"))
    total, supported = re.search(r"has (\d+) forward ops .* supports (\d+)", ops).groups()
    assert f"{supported} of the {total} forward ops" in " ".join(readme.split())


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_linked_headings_exist(page):
    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text(encoding="utf-8"))
    assert [(to, name) for to, name in links if name not in anchors(page.parent / (to or page.name))] == []


def test_shell_completion():
    environment = {
        "_PIRTOOL_COMPLETE": "bash_complete",
        "COMP_WORDS": "pirtool diff --iso",
        "COMP_CWORD": "2",
    }
    assert "--isolate" in CliRunner().invoke(group, env=environment, prog_name="pirtool").output
