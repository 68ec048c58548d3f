"""Copies what else a converted folder needs to work as the old one did, such as inference.yml."""

import filecmp
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from pirtool._folders.cache import Cache
from pirtool._folders.tree import Tree, weights_of
from pirtool.ops.core.errors import InputError, warn
from pirtool.translator.formats.atomic import is_among, write_files
from pirtool.translator.formats.weight_files import PointerError, refuse_pointers


def files_to_carry(tree: Tree, translated: Collection[Path]) -> Iterator[Path]:
    """All but weights, hidden files, and those whose nearest models were none of them translated."""
    homes = {model.parent for model in tree.models}
    wanted = {model.parent for model in translated}
    weights = {file for model in tree.models if model.parent in wanted for file in weights_of(model)}
    for file in tree.other_files:
        home = next((folder for folder in file.parents if folder in homes), None)
        # A file at the top may serve any model below it.
        is_wanted = home in wanted or (bool(wanted) and home in (None, tree.root) and not _is_weights(file))
        if is_wanted and file not in weights and not file.name.startswith("."):
            yield file


def _is_weights(file: Path) -> bool:
    return file.name.lower().endswith((".pdiparams", ".pdiparams.info"))


def carry(source: Path, copy: Path, cache: Cache, force: bool) -> None:
    """It replaces only what an earlier run copied."""
    if is_among(copy, [source]):
        return
    if not source.is_file():
        warn(f"{source}: not carried over, since it is a link to nothing or no plain file")
        return
    with source.open("rb") as stream:
        try:
            refuse_pointers(stream.read(64))
        except PointerError as error:
            warn(f"{source}: {error}")
        if copy.is_file() and filecmp.cmp(source, copy, shallow=False):
            return
        if copy.exists() and not force and cache.source_of(copy) is None:
            raise InputError(f"{copy}: this differs from {source}; remove it, or pass --force to replace it")
        stream.seek(0)
        write_files({copy: lambda target: shutil.copyfileobj(stream, target)})
    shutil.copymode(source, copy)
    cache.note_written(copy, source)
