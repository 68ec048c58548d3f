"""Remembers what went well, so that a second run redoes only what changed.

Files are known by their contents, since a checkout gives every file a new date. Each record is a file
of its own, so that workers and shards need no lock. One that is missing or damaged only costs time.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pirtool
from pirtool import ops, translator, verifier
from pirtool.ops.core.errors import InputError, warn
from pirtool.ops.definitions import plugins
from pirtool.translator.formats.atomic import write_files

_CHUNK = 1 << 20


def digest(path: Path) -> str | None:
    """Of a file, or of all the files under a folder. None if it cannot be read."""
    found = hashlib.sha256()
    try:
        if path.is_dir():
            return fingerprint(digests(sorted(path.iterdir())))
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            while chunk := stream.read(_CHUNK):
                found.update(chunk)
    except OSError:
        return None
    return found.hexdigest()


def digests(paths: Iterable[Path]) -> dict[str, str | None]:
    return {str(path): digest(path) for path in paths}


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def own_code() -> str:
    """With plugins. The version is not enough: an install from git keeps it while the sections change."""
    folders = [Path(package.__path__[0]) for package in (pirtool, ops, translator, verifier)]
    files = {file for folder in folders for file in folder.rglob("*.py")}
    files |= {*(Path(ops.__path__[0]).parent / "yaml").rglob("*.yaml")}
    files |= {*plugins.loaded_files()}
    installed = sorted(
        (entry.value, entry.dist and entry.dist.version) for entry in entry_points(group="pirtool.ops")
    )
    return fingerprint(sorted(str(digest(file)) for file in files), installed)


class Cache:
    def __init__(self, folder: Path, reuse: bool = True) -> None:
        self.folder = folder
        self.reuse = reuse
        self.code = own_code()
        self._module_digests: dict[str, str | None] = {}

    def module_digests(self, files: Iterable[str]) -> dict[str, str | None]:
        """Return the digests of modules that plugins import. Each is read once in a run."""
        for file in (files := list(files)):
            if file not in self._module_digests:
                self._module_digests[file] = digest(Path(file))
        return {file: self._module_digests[file] for file in files}

    def _file(self, kind: str, path: Path) -> Path:
        return self.folder / f"{fingerprint(kind, os.path.normpath(path))[:32]}.record"

    def recall(self, kind: str, path: Path) -> dict[str, Any]:
        return _read_record(self._file(kind, path))

    def remember(self, kind: str, path: Path, record: dict[str, Any]) -> None:
        try:
            write_files({self._file(kind, path): [json.dumps(record).encode()]})
        except InputError as error:
            warn(f"{error}; the next run will do this work again")

    def note_written(self, path: Path, source: Path) -> None:
        self.remember("written", path, {"digest": digest(path), "source": str(source)})

    def source_of(self, path: Path) -> Path | None:
        """What an earlier run made this file from, if it made it and nobody has changed it since."""
        record = self.recall("written", path)
        return Path(str(record.get("source"))) if record and record.get("digest") == digest(path) else None

    def written_digests(self) -> frozenset[str]:
        """Return the digests of all the files that earlier runs wrote."""
        found: list[object] = []
        for record in map(_read_record, self.folder.glob("*.record")):
            written = record.get("written")
            found += [record.get("digest"), *(written.values() if isinstance(written, dict) else ())]
        return frozenset(each for each in found if isinstance(each, str))


def _read_record(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(record := json.loads(file.read_bytes()), dict):
            return record
    return {}
