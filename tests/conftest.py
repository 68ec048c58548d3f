import shutil

import pytest
from click.testing import CliRunner

from pirtool.cli import pirtool
from tests.programs import FIXTURES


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
        result = CliRunner().invoke(
            pirtool, line.split() if isinstance(line, str) else line, catch_exceptions=False
        )
        assert "internal error" not in result.output
        assert result.exit_code == exit_code, result.output
        return result

    return run
