"""Walks through a text for a recursive parser, and names the line of what it does not expect."""

import re
from collections.abc import Callable
from typing import TypeVar

from pirtool.ops.core.errors import InputError

T = TypeVar("T")

_SPACE = re.compile(r"(?:\s|(?://|#(?!\d)).*)*")
_BLANKS = re.compile(r"[ \t]*")


class Scanner:
    """White space and comments may come between any two words."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def skip_space(self) -> int:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        return self.at

    def is_at_end(self) -> bool:
        start, found = self.at, self.skip_space() == len(self.text)
        self.at = start
        return found

    def sees(self, word: str) -> bool:
        return self.text.startswith(word, self.skip_space())

    def sees_on_this_line(self, word: str) -> bool:
        blanks = _BLANKS.match(self.text, self.at)
        return self.text.startswith(word, blanks.end() if blanks else self.at)

    def take(self, word: str) -> bool:
        start = self.at
        found = self.sees(word)
        # Without a match, stay on this line, so that an error names it and not the next.
        self.at = self.at + len(word) if found else start
        return found

    def expect(self, word: str) -> None:
        if not self.take(word):
            raise self.unexpected(f"'{word}'")

    def found(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.skip_space()):
            self.at = match.end()
        return match

    def match(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if (match := self.found(pattern)) is None:
            raise self.unexpected(what)
        return match

    def listed(self, member: Callable[[], T], brackets: str = "()") -> list[T]:
        self.expect(brackets[0])
        members: list[T] = []
        while not self.take(brackets[1]):
            if members:
                self.expect(",")
            members.append(member())
        return members

    def unexpected(self, wanted: str) -> InputError:
        found = self.text[self.skip_space() :][:20].partition("\n")[0]
        return self.error(f"expected {wanted}, found {repr(found) if found else 'the end of the file'}")

    def error(self, reason: str) -> InputError:
        return InputError(f"line {self.line()}: {reason}")

    def line(self) -> int:
        return self.text.count("\n", 0, self.at) + 1
