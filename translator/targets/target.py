"""A target: one thing that will load a file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.passes.manager import Pass, apply_passes

if TYPE_CHECKING:
    from pirtool.translator.targets.lowering import Lowering
    from pirtool.translator.targets.table import Table


@dataclass(frozen=True, eq=False, repr=False)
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
    table: "Table | None" = None
    """All that it runs. Without one, it runs whatever the IR can say."""
    lowerings: "tuple[Lowering, ...]" = ()
    """Other ways to write an op that the table refuses, tried in this order and before its composite."""
    touches: tuple[Callable[[LegacyProgram], None], ...] = ()
    """Last changes to a legacy program, made in place, in this order, before it is held to the table."""

    def prepared(self, program: PirProgram) -> PirProgram:
        """The program as this target runs it, or an error that names every op that it cannot run."""
        program, problems = self.attempt(program)
        problems.raise_any()
        return program

    def attempt(self, program: PirProgram) -> tuple[PirProgram, Problems]:
        program = apply_passes(program, self.rewrites)
        found = {op: reason for op in program.walk() if (reason := self.obstacle(op))}
        problems, places = Problems(program.source), program.places() if found else {}
        for op, reason in found.items():
            problems.add(places[op], Unsupported(reason))
        return program, problems
