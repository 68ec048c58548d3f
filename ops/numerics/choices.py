"""Lets a caller see, and replace, the results that a decomposition is free to choose.

A singular vector or an eigenvector may have either sign, or any phase, and eigenvalues any order.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from pirtool.ops.core.types import Array

Results: TypeAlias = tuple[Array, ...]
Chooser: TypeAlias = Callable[[str, Results], Results]
"""From the name of a decomposition and LAPACK's results, results that are just as right."""

_chooser: ContextVar[Chooser | None] = ContextVar("chooser", default=None)


def chosen(name: str, results: Results) -> Results:
    chooser = _chooser.get()
    return results if chooser is None else chooser(name, results)


@contextmanager
def choosing(chooser: Chooser) -> Iterator[None]:
    token = _chooser.set(chooser)
    try:
        yield
    finally:
        _chooser.reset(token)
