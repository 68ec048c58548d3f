"""Writes files so that a failure or an interrupt leaves what was there before."""

import os
import signal
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from pirtool.ops.core.errors import InputError

Content: TypeAlias = Iterable[bytes | memoryview] | Callable[[BinaryIO], None]


def write_files(files: Mapping[Path, Content]) -> None:
    """All or nothing: each is written under another name, and only then are they all renamed."""
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            if path.is_dir():
                raise InputError(f"{path}: this is a folder; name a file in it")
            if path.exists() and not stat.S_ISREG(path.stat().st_mode):
                _fill(path, content)  # a pipe or a device cannot be replaced
                continue
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = target.with_name(f".pirtool-{os.getpid()}-{len(staged)}.tmp")
            _fill(staged[target], content)
            if target.exists():
                staged[target].chmod(stat.S_IMODE(target.stat().st_mode))
        with _uninterrupted():
            for path, temporary in staged.items():
                os.replace(temporary, path)
    except OSError as error:
        raise InputError(f"{path}: cannot write the file: {error.strerror}") from None
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


def _fill(path: Path, content: Content) -> None:
    with path.open("wb") as stream:
        if callable(content):
            content(stream)
        else:
            stream.writelines(content)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold interrupts back, or one between two renames would leave a program beside the wrong weights."""
    received: list[int] = []
    try:
        numbers = (signal.SIGINT, signal.SIGTERM)
        before = {number: signal.signal(number, lambda got, _: received.append(got)) for number in numbers}
    except ValueError:  # only the main thread handles signals
        before = {}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for got in received:
            signal.raise_signal(got)


def is_among(path: Path, files: Collection[Path]) -> bool:
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def refuse_to_overwrite(path: Path, inputs: Collection[Path]) -> None:
    if is_among(path, inputs):
        raise InputError(f"{path}: this is one of the inputs; choose another name")
