"""A target: one thing that will load a file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.passes.lowering import Lowering
from pirtool.translator.passes.manager import Pass, apply_passes
from pirtool.translator.targets.table import Table
from pirtool.translator.targets.written import pir_op


@dataclass(frozen=True, eq=False, repr=False)
class Target:
    name: str
    ir: Literal["pir", "legacy"]
    """The IR of the files that it reads."""
    rewrites: tuple[Pass, ...]
    """Applied in this order, once, when the file is written."""
    refusal: Callable[[Operation], str | None] = lambda op: None
    """Why it cannot run an op as it is."""
    release: str | None = None
    """The Paddle 3 release whose spelling of attributes a `.json` gets."""
    table: Table | None = None
    """All that it runs. Without one it is Paddle, which runs any op for whose dtype it has a kernel."""
    lowerings: tuple[Lowering, ...] = ()
    """Other ways to write an op that the table refuses, tried in this order and before its composite."""
    op_fixups: tuple[Callable[[LegacyProgram], None], ...] = ()
    """Changes to single legacy ops, made in this order, before an op is held to the table."""
    program_fixups: tuple[Callable[[LegacyProgram], None], ...] = ()
    """Changes that depend on the whole legacy program, made last."""

    def prepared(self, program: PirProgram) -> PirProgram:
        """The program as this target runs it, or an error that names every op that it cannot run."""
        program, problems = self.attempt(program)
        problems.raise_any()
        return program

    def attempt(self, program: PirProgram) -> tuple[PirProgram, Problems]:
        program = apply_passes(program, self.rewrites)
        problems = problems_of(program, self.refusal)
        if table := self.table:
            limited = program.ops_where(lambda name: name.removeprefix("pd_op.") in table.only_once)
            for place, reason in table.repeats((program.place(op), pir_op(op)) for op in limited):
                problems.add(place, Unsupported(reason))
        return program, problems


def problems_of(program: PirProgram, complaint: Callable[[Operation], str | None]) -> Problems:
    """Return what `complaint` says of each op, with its place."""
    found = {op: reason for op in program.walk() if (reason := complaint(op))}
    problems, places = Problems(program.source), program.places() if found else {}
    for op, reason in found.items():
        problems.add(places[op], Unsupported(reason))
    return problems
