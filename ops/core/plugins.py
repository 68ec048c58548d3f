"""Finds and loads the Python code that defines users' ops."""

import runpy
from functools import cache
from pathlib import Path

from pirtool.ops.core.errors import InputError, PirtoolError, warn

ENTRY_POINTS = "pirtool.ops"

pir_names: dict[str, str] = {}
"""For each op that a plugin has defined, its name in PIR."""

_files: list[Path] = []


def loaded_files() -> list[Path]:
    return list(_files)


def load_file(path: Path) -> None:
    file, defined = path.resolve(), len(pir_names)
    if file in _files:
        return
    if not file.is_file():
        raise InputError(f"{path}: no such file; a plugin is a Python file")
    try:
        runpy.run_path(str(file), run_name="pirtool_plugin")
    except (Exception, SystemExit) as error:
        import traceback

        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        raise InputError(f"{path}: {f'line {lines[-1]}: ' if lines else ''}{described(error)}") from None
    _files.append(file)
    if len(pir_names) == defined:
        warn(f"{path}: this plugin defines no op; it should call pirtool.define_op")


@cache
def load_installed() -> None:
    """Searching the installed packages is slow, so this waits until a program has an unknown op."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        try:
            if callable(loaded := entry.load()):
                loaded()
        except Exception as error:
            warn(f"the installed plugin '{entry.name}' was not loaded: {described(error)}")


def described(error: BaseException) -> str:
    return str(error) if isinstance(error, PirtoolError) else f"{type(error).__name__}: {error}"
