"""The folder that `translate --all` writes to, in which only the files of earlier runs are replaced."""

import os
from collections.abc import Iterable
from pathlib import Path

from pirtool._folders.cache import Cache, digest
from pirtool.ops.core.errors import InputError


class OutputFolder:
    def __init__(self, root: Path, cache: Cache, force: bool) -> None:
        self.root = root
        self.cache = cache
        self.force = force
        self._written = cache.written_digests()

    def own_files(self, paths: Iterable[Path]) -> list[Path]:
        """Return those of the paths that hold what an earlier run wrote, unchanged."""
        return [
            path
            for path in paths
            if path.is_file() and not path.is_symlink() and digest(path) in self._written
        ]

    def refuse_links(self, path: Path, source: Path) -> None:
        """Refuse an output that a link would send elsewhere. One that lies beside its source is in place."""
        is_beside = os.path.realpath(path.parent) == os.path.realpath(source.parent)
        folders = () if is_beside else (folder for folder in path.parents if self.root in folder.parents)
        if link := next(filter(Path.is_symlink, (path, *folders)), None):
            self.refuse(link, f"this is a link to {os.readlink(link)}", "write there")

    def refuse(self, path: Path, reason: str, action: str = "replace it") -> None:
        if not self.force:
            raise InputError(f"{path}: {reason}; remove it, or pass --force to {action}")
