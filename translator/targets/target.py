"""A target: one thing that will load a file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.passes.manager import Pass, apply_passes


@dataclass(frozen=True)
class Target:
    name: str
    ir: Literal["pir", "legacy"]
    """The IR of the files that it reads."""
    rewrites: tuple[Pass, ...]
    """Applied in this order, once, when the file is written."""
    obstacle: Callable[[Operation], str | None] = lambda op: None
    """Why it cannot run an op as it is."""
    release: str | None = None
    """The Paddle 3 release whose spelling of attributes a `.json` gets."""

    def prepared(self, program: PirProgram) -> PirProgram:
        """The program as this target runs it, or an error that names every op that it cannot run."""
        program = apply_passes(program, self.rewrites)
        blocked = {op: reason for op in program.walk() if (reason := self.obstacle(op))}
        problems, places = Problems(program.source), program.places() if blocked else {}
        for op, reason in blocked.items():
            problems.add(places[op], Unsupported(reason))
        problems.raise_any()
        return program
