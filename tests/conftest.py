import gc
import shutil

import pytest
from click.testing import CliRunner

from pirtool.cli import pirtool
from tests.programs import FIXTURES

# Before click 8.2, a runner mixes standard error into standard output unless it is told not to.
APART = {"mix_stderr": False} if hasattr(CliRunner(), "mix_stderr") else {}


def pytest_collection_finish():
    """The samples live to the end, and walking them at each collection would take a tenth of the time."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder but for a copy of the fixtures, which a test is free to harm."""
    shutil.copytree(FIXTURES, tmp_path / "fixtures", ignore=shutil.ignore_patterns("answers"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(folder):
    """Runs `pirtool ...` in this process, and holds its exit code."""

    def run(line, exit_code=0):
        result = CliRunner(**APART).invoke(
            pirtool, line.split() if isinstance(line, str) else line, catch_exceptions=False
        )
        assert "internal error" not in result.stdout + result.stderr
        assert result.exit_code == exit_code, result.stdout + result.stderr
        return result

    return run
