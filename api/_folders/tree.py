"""What is under a folder: its models, its other files, and the places that cannot be looked into."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pirtool.ops.core.errors import InputError, PirtoolError
from pirtool.ops.core.notices import without_warnings
from pirtool.translator.formats import recognition
from pirtool.translator.formats.loading import read_model
from pirtool.translator.formats.weight_search import named_after, weights_files


@dataclass
class Tree:
    root: Path
    models: list[Path] = field(default_factory=list)
    """In a fixed order. What may hide a model is here too, so that it is reported as one."""
    faults: dict[Path, str] = field(default_factory=dict)
    """For each folder that cannot be listed and each link to nothing, the reason."""
    other_files: list[Path] = field(default_factory=list)
    folders: dict[str, Path] = field(default_factory=dict)
    """By its real path, the one place at which each folder was entered."""
    aliases: dict[Path, Path] = field(default_factory=dict)
    """For each link to a folder that was entered at another place, that place."""

    def place(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def without_aliases(self, place: str) -> str:
        """Return the place at which the scan met a file that is also at this one."""
        path = self.root / place
        return self.place(self.folders.get(os.path.realpath(path.parent), path.parent) / path.name)

    def link_leading_out(self, file: Path) -> Path | None:
        """Return the link that brings a file in from outside the tree, or from a hidden place in it."""
        real, root = Path(os.path.realpath(file)), os.path.realpath(self.root)
        if real.is_relative_to(root) and not any(part[0] == "." for part in real.relative_to(root).parts):
            return None
        steps = (step for step in (file, *file.parents) if self.root in step.parents)
        return next(filter(Path.is_symlink, steps), file)


def scan(root: Path, leave_out: Iterable[Path | None] = ()) -> Tree:
    """List a tree. Links are followed, each folder is entered once, and hidden ones such as .git are not."""
    if not root.is_dir():
        raise InputError(f"{root}: --all needs a folder")
    tree = Tree(root)
    left_out = {os.path.realpath(path) for path in leave_out if path}
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        if (entered := tree.folders.setdefault(os.path.realpath(folder), folder)) != folder:
            tree.aliases[folder] = entered
            continue
        for path in _listed(folder, tree):
            if os.path.realpath(path) in left_out:
                continue
            if not os.path.isdir(path):
                _sort_in(path, tree)
            elif not path.name.startswith("."):
                # Links come last, so that a folder is entered under its own name if it has one here.
                (waiting.append if path.is_symlink() else waiting.appendleft)(path)
    tree.models = sorted([*tree.models, *tree.faults])
    tree.other_files.sort()
    return tree


def _listed(folder: Path, tree: Tree) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not recognition.is_resource_fork(path))
    except OSError as error:
        tree.faults[folder] = f"{folder}: cannot look into this folder: {error.strerror}"
        return []


def _sort_in(file: Path, tree: Tree) -> None:
    try:
        # A broken link that is named like neither a program nor a folder is told of by what needs it.
        suffix = file.suffix.lower()
        if not file.name.startswith(".") and (
            suffix in recognition.PROGRAM_SUFFIXES or not suffix[1:].isalpha()
        ):
            recognition.refuse_broken_link(file)
        (tree.models if _may_be_program(file) else tree.other_files).append(file)
    except InputError as error:
        tree.faults[file] = str(error)
    except OSError as error:
        tree.faults[file] = f"{file}: {error.strerror}"


def _may_be_program(file: Path) -> bool:
    """A damaged model must be reported, not passed over, so a telling name or weights file counts too."""
    suffix = file.suffix.lower()
    is_model_json = suffix == ".json" and (
        file.stem in ("model", "inference", "__model__") or os.path.lexists(file.with_suffix(".pdiparams"))
    )
    return (
        is_model_json
        or recognition.is_program(file)
        or (not file.name.startswith(".") and recognition.starts_like_program_desc(file))
        or (suffix in recognition.PROGRAM_SUFFIXES and recognition.is_pointer(file))
    )


def weights_of(model: Path) -> list[Path]:
    """Return the files of a model's weights. The program is read only if none is named after it."""
    if (usual := named_after(model)) and not model.with_suffix(".pdparams").exists():
        return [usual]
    try:
        with without_warnings():
            return weights_files(read_model(model))
    except (PirtoolError, OSError):
        return []
