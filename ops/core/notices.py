"""Groups warnings that say nearly the same, and keeps those of one model for its report."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

SHOWN_OF_A_KIND = 2
_PARTICULARS = re.compile(r"'[^']*'|\([^()]*\)|\w*\[[^\]]*\]|\d+")
_log: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


def kind_of(message: str) -> str:
    """Return a message without its names, places, types and numbers."""
    return _PARTICULARS.sub("", message)


def grouped(messages: Iterable[str]) -> list[str]:
    """Return the first few distinct messages of each kind, the last of which counts the others."""
    kinds: dict[str, list[str]] = {}
    for message in dict.fromkeys(messages):
        kinds.setdefault(kind_of(message), []).append(message)
    lines = []
    for alike in kinds.values():
        lines += alike[:SHOWN_OF_A_KIND]
        if (rest := len(alike) - SHOWN_OF_A_KIND) > 0:
            lines[-1] += f" (and {rest} more like it)"
    return lines


@contextmanager
def logging_warnings(afresh: bool = False) -> Iterator[list[str]]:
    """Yield the list that `warn` adds to: that of an outer `with`, unless `afresh`."""
    outer = None if afresh else _log.get()
    token = _log.set(log := [] if outer is None else outer)
    try:
        yield log
    finally:
        _log.reset(token)


@contextmanager
def without_warnings() -> Iterator[None]:
    with warnings.catch_warnings(), logging_warnings(afresh=True):
        warnings.simplefilter("ignore")
        yield


def log_warning(message: str) -> None:
    if (log := _log.get()) is not None:
        log.append(message)
