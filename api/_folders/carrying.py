"""Copies what else a converted folder needs to work as the old one did, such as inference.yml."""

import filecmp
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pirtool._folders import references
from pirtool._folders.outputs import OutputFolder
from pirtool._folders.tree import Tree, weights_of
from pirtool.ops.core.errors import InputError, UnsupportedError, warn
from pirtool.translator.formats.atomic import is_among, write_files
from pirtool.translator.formats.recognition import refuse_broken_link, refuse_pointers


@dataclass
class Carrier:
    tree: Tree
    output: OutputFolder
    programs: Mapping[Path, Path]
    """Where the translation of each model that is not skipped goes."""
    follows_links: bool

    def files(self, translated: Collection[Path]) -> Iterator[Path]:
        """Yield all files but weights, hidden ones, and those whose nearest models were not translated."""
        homes = {model.parent for model in self.tree.models}
        wanted = {model.parent for model in translated}
        weights = {file for model in self.tree.models if model.parent in wanted for file in weights_of(model)}
        for file in self.tree.other_files:
            home = next((folder for folder in file.parents if folder in homes), None)
            # A file at the top may serve any model below it.
            is_shared = bool(wanted) and home in (None, self.tree.root) and not _is_weights(file)
            if (home in wanted or is_shared) and file not in weights and not file.name.startswith("."):
                yield file

    def carry(self, source: Path, copy: Path) -> None:
        """Copy a file. It replaces only what an earlier run copied."""
        if _is_in_place(source, copy):
            return
        self._check_source(source)
        renamed = (
            references.with_new_names(source, self._renamed) if references.may_name_files(source) else None
        )
        self.output.refuse_links(copy, source)
        if copy.is_file() and (copy.read_bytes() == renamed if renamed else filecmp.cmp(source, copy, False)):
            return
        if copy.exists() and not self.output.own_files([copy]):
            self.output.refuse(copy, f"this differs from {source}")
        with source.open("rb") as stream:
            write_files({copy: [renamed] if renamed else lambda target: shutil.copyfileobj(stream, target)})
        shutil.copymode(source, copy)
        self.output.cache.note_written(copy, source)
        if renamed:
            warn(f"{copy} names the converted files, where {source} names the old ones")

    def link(self, alias: Path, copy: Path) -> None:
        """Give a folder of the output the second name that a link gives it in the source."""
        target = self.output.root / self.tree.place(self.tree.aliases[alias])
        if not target.is_dir() or is_among(copy, [target]):
            return
        if copy.is_symlink():
            copy.unlink()
        self.output.refuse_links(copy, alias)
        if copy.exists():
            raise InputError(f"{copy}: this is in the way of a link to {target}; remove it")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.symlink_to(os.path.relpath(target, copy.parent), target_is_directory=True)

    def _check_source(self, source: Path) -> None:
        refuse_broken_link(source)
        if not self.follows_links and (link := self.tree.link_leading_out(source)):
            raise UnsupportedError(
                f"{link} leads out of {self.tree.root}, or to a hidden file; pass --follow-links to copy it"
            )
        if not source.is_file():
            raise InputError(f"{source}: this is no plain file")
        with source.open("rb") as stream:
            refuse_pointers(stream.read(64), f"{source}: ")

    @cached_property
    def _renamed(self) -> dict[Path, str]:
        """The new name of each program, and of each file that held all of a program's weights."""
        names = {}
        for model, program in reversed(list(self.programs.items())):
            names[model] = program.name
            if len(weights := weights_of(model)) == 1 and weights[0].suffix != ".pdparams":
                names[weights[0]] = program.with_suffix(".pdiparams").name
        return {Path(os.path.normpath(path)): name for path, name in names.items() if name != path.name}


def _is_weights(file: Path) -> bool:
    return file.name.lower().endswith((".pdiparams", ".pdiparams.info"))


def _is_in_place(source: Path, copy: Path) -> bool:
    return os.path.realpath(source.parent) == os.path.realpath(copy.parent)
