"""Tells a program's state, such as moments and counters, from its parameters."""

from collections.abc import Collection

from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram


def settle_state(program: LegacyProgram) -> None:
    """Keep a ProgramDesc's marks only if it has any parameter: exports and Paddle 1.x mark none as such."""
    if all(variable.state for variable in program.parameters().values()):
        declare_state(program, ())


def declare_state(program: LegacyProgram | PirProgram, names: Collection[str]) -> None:
    """Make state of these stored values, as a `.pdopt` lists them. A PIR program says so itself."""
    for block in program.blocks if isinstance(program, LegacyProgram) else ():
        for name, variable in block.vars.items():
            variable.state = variable.persistable and name in names


def reads_stored_values(program: LegacyProgram) -> bool:
    """Return whether a run may read a persistable variable that it has not written, or leave one unset."""
    unset = set(program.parameters())
    for op in program.blocks[0].ops:
        if op.sub_block is not None or not unset.isdisjoint(op.reads()):
            return bool(unset)
        unset.difference_update(op.writes())
    return bool(unset)
