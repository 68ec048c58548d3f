"""Says what long work is doing. Nothing listens unless the command runs on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Stage:
    description: str
    total: int | None = None
    done: int = 0


is_watched = False
"""Set by a display, so that work which costs something to count is counted only for it."""

stages: list[Stage] = []
"""The work under way, outermost first. A display reads it from its own thread."""


@contextmanager
def stage(description: str, total: int | None = None) -> Iterator[Stage]:
    current = Stage(description, total)
    stages.append(current)
    try:
        yield current
    finally:
        stages.pop()
