"""Runs a quick part of the tests with the lowest Python and dependencies that pyproject.toml allows.

python -m tools.lowest_versions [PYTEST ARGUMENTS]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from tools.paddles import base_python, environment_with

ROOT = Path(__file__).resolve().parent.parent
PROJECT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")  # by patterns: 3.10 has no TOML reader
QUICK = [
    "tests/cli/test_commands.py",
    "tests/cli/test_odd_input.py",
    "tests/test_promises.py",
    "tests/translator/test_parameter_flags.py",
    "tests/translator/test_reading.py",
    "tests/translator/test_saving.py",
    "tests/ops/test_samples.py",
    "--deselect=tests/cli/test_commands.py::test_the_page_can_be_searched_in_a_browser",
]
FAMILIES = "creation,math,search"


def lowest_environment() -> Path:
    (listed,) = re.findall(r"^dependencies = \[(.*?)^\]", PROJECT, re.MULTILINE | re.DOTALL)
    pins = [requirement.replace(">=", "==") for requirement in re.findall(r'"([^"]+)"', listed)]
    (version,) = re.findall(r'^requires-python = ">=([\d.]+)"', PROJECT, re.MULTILINE)
    try:
        base_python(version, "the test of the lowest versions")
    except SystemExit as missing:
        print(f"{missing}. Going on with Python {sys.version.split()[0]}.")
        version = None
    name = f"lowest-{zlib.crc32(repr([version, pins]).encode()):08x}"
    return environment_with(name, ["--no-compile", *pins, "pytest", "hypothesis"], python_version=version)


def main() -> int:
    python = lowest_environment()
    with tempfile.TemporaryDirectory() as site:
        # The package as an install lays it out, from the working tree as it is now.
        for package, folder in re.findall(r'^"(pirtool[\w.]*)" = "(\w+)"', PROJECT, re.MULTILINE):
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / folder, Path(site, *package.split(".")), ignore=unwanted)
        environment = {"FAMILIES": FAMILIES} | os.environ | {"PYTHONPATH": site}
        line = [str(python), "-m", "pytest", "-q", "-p", "no:cacheprovider", *(sys.argv[1:] or QUICK)]
        return subprocess.run(line, cwd=ROOT, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
