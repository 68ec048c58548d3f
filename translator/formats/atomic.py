"""Writes files so that a failure or a signal leaves what was there before."""

import os
import signal
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from pirtool.ops.core.errors import InputError
from pirtool.translator.weights import unmap

Content: TypeAlias = Iterable[bytes | memoryview] | Callable[[BinaryIO], None]

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def write_files(files: Mapping[Path, Content], last_check: Callable[[], None] = lambda: None) -> None:
    """All or nothing: each is written under another name, and only after `last_check` are they renamed."""
    staging = _Staging()
    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    path = Path()
    with _handling(fatal, staging.discard_and_die):
        try:
            for path, content in files.items():
                staging.add(path, content)
            last_check()
            for path in staging.files:
                unmap(path)
            with _uninterrupted():
                for path, temporary in staging.files.items():
                    os.replace(temporary, path)
        except OSError as error:
            raise InputError(f"{path}: cannot write the file: {error.strerror}") from None
        finally:
            with _uninterrupted():
                staging.discard()


class _Staging:
    """The temporary file for each path, and the folders that were made for them."""

    def __init__(self) -> None:
        self.files: dict[Path, Path] = {}
        self._folders: list[Path] = []

    def add(self, path: Path, content: Content) -> None:
        target = real_path(path)
        if path.is_dir():
            raise InputError(f"{path}: this is a folder; name a file in it")
        if is_stream(path):
            _fill(path, content)
            return
        self._folders += [folder for folder in reversed(target.parents) if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not the process id alone: jobs in separate containers may share a folder and an id.
        self.files[target] = target.with_name(f".pirtool-{os.urandom(8).hex()}.tmp")
        _fill(self.files[target], content)
        if target.exists():
            self.files[target].chmod(stat.S_IMODE(target.stat().st_mode))

    def discard(self) -> None:
        for temporary in self.files.values():
            with suppress(OSError):
                temporary.unlink()
        for folder in reversed(self._folders):
            with suppress(OSError):
                folder.rmdir()  # which takes only an empty one

    def discard_and_die(self, number: int, frame: Any) -> None:
        """For a signal that would have ended the process at once, and left the temporary files."""
        self.discard()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _fill(path: Path, content: Content) -> None:
    with path.open("wb") as stream:
        if callable(content):
            content(stream)
        else:
            stream.writelines(content)


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    try:
        before = {number: signal.signal(number, handler) for number in numbers}
    except ValueError:  # only the main thread handles signals
        before = {}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold signals back, or one between two renames would leave a program beside the wrong weights."""
    received: list[int] = []
    try:
        with _handling(STOP_SIGNALS, lambda number, _: received.append(number)):
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


def real_path(path: Path) -> Path:
    """Where a write to the path would land. `Path.resolve` treats a link loop differently in each Python."""
    try:
        with suppress(FileNotFoundError):
            path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot write the file: {error.strerror}") from None
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A pipe or a device, which is written to and not replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def is_among(path: Path, files: Collection[Path]) -> bool:
    return os.path.exists(path) and any(os.path.exists(file) and path.samefile(file) for file in files)
