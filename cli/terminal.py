"""Results go to standard output. Messages go to standard error, and so does progress, on a terminal only."""

import io
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

from pirtool.ops.core.errors import printable

_COLOURS = {
    "SAME": "green",
    "OK": "green",
    "DIFFERENT": "red",
    "FAILED": "red",
    "error": "red",
    "UNREADABLE": "red",
    "COULD NOT CHECK": "yellow",
    "warning": "yellow",
}
_PROGRESS_DELAY = 0.5


class _Messages(io.FileIO):
    """Standard error. A message that cannot be written has nowhere else to go, and changes no exit code."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)


def prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    if isinstance(sys.stdout.buffer, io.FileIO):
        # With PYTHONUNBUFFERED, a write that is cut short is neither repeated nor an error.
        sys.stdout = open(sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False)  # noqa: SIM115
    if not sys.stderr.isatty():
        messages = _Messages(os.dup(sys.stderr.fileno()), "w")
        sys.stderr = io.TextIOWrapper(messages, sys.stderr.encoding, "backslashreplace", write_through=True)


class _Display:
    """One line of progress, drawn from a thread of its own. Work that ends soon never imports rich."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.finished = threading.Event()
        self._live: Any = None

    def run(self) -> None:
        from pirtool.translator import progress

        if self.finished.wait(_PROGRESS_DELAY):
            return
        from rich.console import Console
        from rich.live import Live

        while not self.finished.is_set():
            with self.lock:
                if stages := list(progress.stages):
                    if self._live is None:
                        options = {
                            "transient": True,
                            "auto_refresh": False,
                            "redirect_stdout": False,
                            "redirect_stderr": False,
                        }
                        self._live = Live(console=Console(stderr=True), **options)  # type: ignore[arg-type]
                        self._live.start()
                    self._live.update(_progress_line(stages), refresh=True)
            self.finished.wait(0.1)

    def clear(self) -> None:
        with self.lock:
            if self._live is not None:
                self._live.stop()
                self._live = None


def _progress_line(stages: Sequence[Any]) -> Any:
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    counted = next((stage for stage in stages if stage.total), stages[-1])
    count = f"{min(counted.done, counted.total):,}/{counted.total:,}" if counted.total else ""
    line = Table.grid(padding=(0, 1))
    description = Text(printable(counted.description), no_wrap=True, overflow="ellipsis")
    line.add_row(ProgressBar(counted.total, counted.done, width=24), Text(count), description)
    return line


_display = _Display()


@contextmanager
def progress_display() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from pirtool.translator import progress

    progress.is_watched = True
    thread = threading.Thread(target=_display.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        _display.finished.set()
        thread.join()
        _display.clear()


def _write(line: str, to_stderr: bool) -> None:
    word, colon, rest = printable(line).partition(":")
    text = (click.style(word, fg=_COLOURS[word], bold=True) if word in _COLOURS else word) + colon + rest
    encoding = (sys.stderr if to_stderr else sys.stdout).encoding or "utf-8"
    with _display.lock:
        _display.clear()
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=to_stderr)


def say(lines: str | Iterable[str], to_stderr: bool = False) -> None:
    for line in [lines] if isinstance(lines, str) else lines:
        _write(line, to_stderr)


def tell(message: str) -> None:
    with suppress(OSError):  # a terminal that has gone
        say(message.split("\n"), to_stderr=True)


def say_bytes(data: bytes) -> None:
    with _display.lock:
        _display.clear()
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    """A table as plain lines, which `grep` and `cut` can work on."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield (
            indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        ).rstrip()
