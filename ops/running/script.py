"""Turns a list of calls into one Python function, which runs them several times as fast as a loop would.

The source holds only names that are made here. Every value, from a program or not, is an argument.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array


class Script:
    """A function of one sequence of operands. It returns None unless they are as expected."""

    def __init__(self, operand_count: int) -> None:
        self.operands = [f"x{position}" for position in range(operand_count)]
        self._constants: list[Any] = []
        self._mismatches: list[str] = []
        self._calls: list[str] = []

    @property
    def call_count(self) -> int:
        return len(self._calls)

    def constant(self, value: Any) -> str:
        self._constants.append(value)
        return f"c{len(self._constants) - 1}"

    def call(self, function: Callable[..., Any], arguments: Sequence[str]) -> str:
        result = f"v{len(self._calls)}"
        self._calls.append(f"{result} = {self.constant(function)}({', '.join(arguments)})")
        return result

    def expect_tensor(self, name: str, like: Array) -> None:
        self._mismatches += [
            f"type({name}) is not {self.constant(np.ndarray)}",
            f"{name}.dtype != {self.constant(like.dtype)}",
            f"{name}.shape != {self.constant(like.shape)}",
        ]

    def expect(self, measure: Callable[[Any], Any], name: str, like: Any) -> None:
        self._mismatches.append(f"{self.constant(measure)}({name}) != {self.constant(measure(like))}")

    def function(self, results: Sequence[str]) -> Callable[[Sequence[Any]], Sequence[Any] | None]:
        body = [
            f"[{', '.join(self.operands)}] = operands",
            f"if {' or '.join(self._mismatches) or 'False'}: return None",
            *self._calls,
            f"return [{', '.join(results)}]",
        ]
        function: Callable[[Sequence[Any]], Any] = _maker(len(self._constants), tuple(body))(*self._constants)
        return function


@lru_cache(maxsize=1024)
def _maker(constant_count: int, body: tuple[str, ...]) -> Any:
    """Many ops differ only in their constants, and share one compilation."""
    parameters = ", ".join(f"c{number}" for number in range(constant_count))
    lines = [
        f"def make({parameters}):",
        " def replay(operands):",
        *(f"  {line}" for line in body),
        " return replay",
    ]
    made: dict[str, Any] = {}
    exec("\n".join(lines), made)
    return made["make"]
