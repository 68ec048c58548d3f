"""Finds and loads the Python code that defines users' ops."""

import runpy
import sys
from functools import cache
from pathlib import Path

from pirtool.ops.core.errors import InputError, PirtoolError, warn

ENTRY_POINTS = "pirtool.ops"

pir_names: dict[str, str] = {}
"""For each op that a plugin has defined, its name in PIR."""

_OWN_IMPORTS = sys.stdlib_module_names | {
    "google",
    "ml_dtypes",
    "numpy",
    "pirtool",
    "pygments",
    "rich",
    "scipy",
    "yaml",
}

_files: list[Path] = []
_modules_before: set[str] = set()
"""The modules that were there before the first plugin."""


def loaded_files() -> list[Path]:
    return list(_files)


def imported_files() -> list[str]:
    """Return the files of the modules that plugins may have imported so far, at any depth."""
    names = sys.modules.keys() - _modules_before if _modules_before else set()
    modules = (sys.modules[name] for name in names if name.partition(".")[0] not in _OWN_IMPORTS)
    return sorted(filter(None, (vars(each).get("__file__") for each in modules if hasattr(each, "__dict__"))))


def _note_modules() -> None:
    if not _modules_before:
        _modules_before.update(sys.modules)


def load_file(path: Path) -> None:
    file, defined = path.resolve(), len(pir_names)
    if file in _files:
        return
    if not file.is_file():
        raise InputError(f"{path}: no such file; a plugin is a Python file")
    _note_modules()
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
        _note_modules()
        try:
            if callable(loaded := entry.load()):
                loaded()
        except Exception as error:
            warn(f"the installed plugin '{entry.name}' was not loaded: {described(error)}")


def described(error: BaseException) -> str:
    return str(error) if isinstance(error, PirtoolError) else f"{type(error).__name__}: {error}"
