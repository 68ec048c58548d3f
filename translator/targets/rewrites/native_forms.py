"""Spells ops as Paddle 3 exports them, since its predictor fuses no other spelling."""

from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.passes.manager import Pass


def _frozen_batch_norms(program: PirProgram) -> list[Operation]:
    """Return those that only read their running statistics, and so may as well work in place on them."""
    return [
        op
        for op in program.ops_where("pd_op.batch_norm".__eq__)
        if uses_running_statistics(**op.attrs)
        and all(x is not None and x.made_by("builtin.parameter") for x in op.operands[1:3])
        and not any(result.uses for result in op.results[1:3])
    ]


def _in_place(program: PirProgram) -> PirProgram:
    for op in _frozen_batch_norms(program):
        op.name = "pd_op.batch_norm_"
    return program


BATCH_NORMS_IN_PLACE = Pass(
    "write batch norms in place",
    _in_place,
    mutates=True,
    is_guard=True,
    applies=lambda program: bool(_frozen_batch_norms(program)),
)


def _collectives(program: PirProgram) -> list[Operation]:
    """Return those whose operand is of no further use. Paddle's own translator gives them in place."""
    ops = program.ops_where(lambda name: traits_of(name).collective and not name.endswith("_"))
    top = set(program.block.ops) if ops else set()
    sources = {op: x.op for op in ops if op in top and (x := op.operands[0]) and len(x.uses) == 1}
    return [
        op for op, source in sources.items() if source and source.operands and not source.name.endswith("_")
    ]


def _collectives_in_place(program: PirProgram) -> PirProgram:
    for op in _collectives(program):
        op.name += "_"
    return program


COLLECTIVES_IN_PLACE = Pass(
    "write collectives in place",
    _collectives_in_place,
    mutates=True,
    is_guard=True,
    applies=lambda program: bool(_collectives(program)),
)
