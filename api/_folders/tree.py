"""What is under a folder: its models, its other files, and the places that cannot be looked into."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pirtool.ops.core.errors import InputError, PirtoolError
from pirtool.translator.formats.loading import PROGRAM_SUFFIXES, is_program, read_model
from pirtool.translator.formats.weight_files import (
    PointerError,
    files_beside,
    refuse_broken_link,
    refuse_pointers,
)

_LONGEST_POINTER = 1024


@dataclass
class Tree:
    root: Path
    models: list[Path] = field(default_factory=list)
    """In a fixed order. What may hide a model is here too, so that it is reported as one."""
    faults: dict[Path, str] = field(default_factory=dict)
    """For each folder that cannot be listed and each link to nothing, the reason."""
    other_files: list[Path] = field(default_factory=list)

    def place(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def scan(root: Path, leave_out: Iterable[Path | None] = ()) -> Tree:
    """Links are followed. Hidden folders, such as .git, are not entered."""
    if not root.is_dir():
        raise InputError(f"{root}: --all needs a folder")
    tree = Tree(root)
    left_out = {os.path.realpath(path) for path in leave_out if path}
    waiting = [(root, {os.path.realpath(root)})]
    while waiting:
        folder, ancestors = waiting.pop()
        for path in _listed(folder, tree):
            real = os.path.realpath(path)
            if real in left_out or real in ancestors:
                continue
            if not os.path.isdir(path):
                _sort_in(path, tree)
            elif not path.name.startswith("."):
                waiting.append((path, ancestors | {real}))
    tree.models = sorted([*tree.models, *tree.faults])
    tree.other_files.sort()
    return tree


def _listed(folder: Path, tree: Tree) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError as error:
        tree.faults[folder] = f"{folder}: cannot look into this folder: {error.strerror}"
        return []


def _sort_in(file: Path, tree: Tree) -> None:
    try:
        # A broken link that is named like neither a program nor a folder is told of by what needs it.
        suffix = file.suffix.lower()
        if not file.name.startswith(".") and (suffix in PROGRAM_SUFFIXES or not suffix[1:].isalpha()):
            refuse_broken_link(file)
        (tree.models if _may_be_program(file) else tree.other_files).append(file)
    except InputError as error:
        tree.faults[file] = str(error)
    except OSError as error:
        tree.faults[file] = f"{file}: {error.strerror}"


def _may_be_program(file: Path) -> bool:
    """A damaged model must be reported, not passed over, so a telling name or weights file counts too."""
    is_model_json = file.suffix.lower() == ".json" and (
        file.stem in ("model", "inference") or os.path.lexists(file.with_suffix(".pdiparams"))
    )
    return (
        is_model_json or is_program(file) or (file.suffix.lower() in PROGRAM_SUFFIXES and _is_pointer(file))
    )


def _is_pointer(file: Path) -> bool:
    try:
        refuse_pointers(
            file.read_bytes() if file.is_file() and file.stat().st_size < _LONGEST_POINTER else b""
        )
    except PointerError:
        return True
    return False


def weights_of(model: Path) -> list[Path]:
    """Where a model's weights are, or would be. Only the layouts of Paddle 1.x need the program read."""
    usual = model.with_suffix(".pdiparams")
    if os.path.lexists(usual) or model.suffix.lower() not in ("", ".pdmodel"):
        return [usual]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return [usual, *files_beside(read_model(model))]
    except (PirtoolError, OSError):
        return [usual]
