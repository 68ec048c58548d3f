"""Errors and warnings.

A rule raises `Invalid` or `Unsupported` with only the reason. The machinery that called it knows
the place, gathers all `Problems`, and raises one public error that lists them.
"""

import warnings
from collections.abc import Iterable

from pirtool.ops.core.notices import log_warning


class PirtoolError(Exception):
    """Base of every error that pirtool raises on purpose. `exit_code` is what the command exits with."""

    exit_code = 2


class CheckError(PirtoolError):
    """A program contradicts itself: an undefined variable, or shapes that do not fit."""

    exit_code = 1


class InputError(PirtoolError):
    """A file, feed or argument cannot be read or used."""

    exit_code = 2


class UnsupportedError(PirtoolError):
    """The work cannot be done: an op or attribute is not supported, or a limit was reached."""

    exit_code = 3


class PirtoolWarning(UserWarning):
    """Something a person should know, which does not stop the work."""


class Invalid(CheckError):
    """An op's operands or attributes break its rules."""


class Unsupported(UnsupportedError):
    """An op is used in a way that Paddle may allow and pirtool does not."""


RULE_ERRORS = (Invalid, Unsupported)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Invalid(reason)


def warn(message: str) -> None:
    log_warning(message)
    warnings.warn(message, PirtoolWarning, stacklevel=2)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A hint to append to a message about an unknown name, or nothing if no name is close."""
    import difflib

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.75 if len(name) > 3 else 0.6)
    return f" (did you mean '{by_lower_case[close[0]]}'?)" if close else ""


def printable(text: str) -> str:
    """Names come from a model, so a control character in one is spelt out and never obeyed."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def located(error: Invalid | Unsupported, place: str) -> PirtoolError:
    """The public error for a rule's complaint at one place."""
    kind = UnsupportedError if isinstance(error, Unsupported) else CheckError
    return kind(f"{place}: {error}")


class Problems:
    """Collects faults so that all are reported at once. Those with one reason share a line."""

    PLACES_SHOWN = 3

    def __init__(self, source: str) -> None:
        self.source = source
        self._places: dict[str, list[str]] = {}
        self._any_unsupported = False

    def __bool__(self) -> bool:
        return bool(self._places)

    def add(self, place: str, error: Invalid | Unsupported) -> None:
        self._places.setdefault(str(error), []).append(place)
        self._any_unsupported |= isinstance(error, Unsupported)

    def extend(self, other: "Problems") -> None:
        for reason, places in other._places.items():
            self._places.setdefault(reason, []).extend(places)
        self._any_unsupported |= other._any_unsupported

    def lines(self) -> list[str]:
        return [printable(self._line(reason, places)) for reason, places in self._places.items()]

    @property
    def exit_code(self) -> int:
        return (UnsupportedError if self._any_unsupported else CheckError).exit_code if self._places else 0

    def raise_any(self, advice: str = "") -> None:
        if not self._places:
            return
        lines = self.lines()
        text = lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} problems", *lines])
        text += f"\n  {advice}" if advice else ""
        raise (UnsupportedError if self._any_unsupported else CheckError)(f"{self.source}: {text}")

    def _line(self, reason: str, places: list[str]) -> str:
        if len(places) == 1:
            return f"{places[0]}: {reason}"
        more = "; ..." if len(places) > self.PLACES_SHOWN else ""
        return f"{reason}, {len(places)} times: {'; '.join(places[: self.PLACES_SHOWN])}{more}"
