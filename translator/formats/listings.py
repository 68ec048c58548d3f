"""What a folder holds, looked up by name."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from pirtool.translator.formats.recognition import (
    is_program,
    is_resource_fork,
    starts_like_program_desc,
    starts_like_records,
)

_kept: ContextVar[dict[Path, "Listing"] | None] = ContextVar("listings", default=None)


class Listing:
    """The files of one folder. Case is ignored, as on the systems where many models are packed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: list[Path] = []
        self.links: list[Path] = []
        self._by_prefix: dict[str, list[Path]] = defaultdict(list)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name) if folder.is_dir() else ():
            if not (is_resource_fork(file := folder / entry.name) or os.path.isdir(file)):
                self.files.append(file)
                self.links += [file] * entry.is_symlink()
                self._by_prefix[_prefix(file.name)].append(file)

    def named(self, name: str) -> Path | None:
        """Return the file of that name, or else one whose name differs only in case."""
        found = [file for file in self.alike(name) if file.name.casefold() == name.casefold()]
        return min(found, key=lambda file: file.name != name, default=None)

    def alike(self, name: str) -> list[Path]:
        """Return the files whose names are the same up to the first dot."""
        return self._by_prefix.get(_prefix(name), [])

    @cached_property
    def programs(self) -> list[Path]:
        return [file for file in self.files if is_program(file) or starts_like_program_desc(file)]

    @cached_property
    def bare_programs(self) -> list[Path]:
        """The programs that have no weights under their own name."""
        suffixes = (".pdiparams", ".pdparams")
        return [f for f in self.programs if not any(self.named(f.with_suffix(s).name) for s in suffixes)]

    @cached_property
    def stray_checkpoints(self) -> list[Path]:
        """The `.pdparams` files that no program here is named after."""
        owned = {file.with_suffix(".pdparams").name.casefold() for file in self.programs}
        return [f for f in self.files if f.suffix.lower() == ".pdparams" and f.name.casefold() not in owned]

    @cached_property
    def stray_weights(self) -> list[Path]:
        """The files of weights that no program here is named after."""
        owned = {file.with_suffix(".pdiparams").name.casefold() for file in self.programs}
        others = (file for file in self.files if file.name.casefold() not in owned)
        return [file for file in others if file.suffix.lower() == ".pdiparams" or starts_like_records(file)]

    @cached_property
    def links_by_target(self) -> dict[str, list[Path]]:
        """The links, by the real paths that they lead to."""
        found = defaultdict(list)
        for link in self.links:
            found[os.path.realpath(link)].append(link)
        return dict(found)


def _prefix(name: str) -> str:
    return name.partition(".")[0].casefold()


def listing(folder: Path) -> Listing:
    """Return what a folder holds, which is nothing if it does not exist."""
    if (kept := _kept.get()) is None:
        return Listing(folder)
    if folder not in kept:
        kept[folder] = Listing(folder)
    return kept[folder]


@contextmanager
def listings_kept(kept: dict[Path, Listing]) -> Iterator[None]:
    """List each folder only once, into `kept`, so that work on all its models takes linear time."""
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
