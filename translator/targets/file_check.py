"""Whether a file, exactly as it is, runs in a runtime that has a table."""

from collections.abc import Iterator

from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.op_translator.declarations import fully_declared
from pirtool.translator.targets.table import Table
from pirtool.translator.targets.written import WrittenOp, legacy_interface, legacy_ops, pir_op


def table_problems(model: Model, table: Table) -> Problems:
    """Return the ops that cannot run, and those that go wrong on some inputs."""
    problems = Problems(model.source)
    for place, op in _placed_ops(model):
        if reason := table.refusal(op):
            problems.add(place, Unsupported(reason))
    if isinstance(model.program, LegacyProgram):
        for place, reason in table.interface_faults(*legacy_interface(model.program)):
            problems.add(place, Unsupported(reason))
    return problems


def lacking_ops(model: Model, table: Table) -> Problems:
    """All that can be said of a program that pirtool cannot make sense of."""
    problems = Problems(model.source)
    if isinstance(model.program, PirProgram):
        placed = [(place, op.name.removeprefix("pd_op.")) for op, place in model.program.places().items()]
    else:
        placed = [(block.place(op), op.type) for block, op in model.program.all_ops()]
    for place, type in placed:
        if reason := table.lack(type):
            problems.add(place, Unsupported(reason))
    return problems


def _placed_ops(model: Model) -> Iterator[tuple[str, WrittenOp]]:
    if isinstance(model.program, LegacyProgram):
        for block, op, written in legacy_ops(fully_declared(model.program, model.stored_types())):
            yield block.place(op), written
    else:
        # With inferred types, which tell the constants.
        for operation, place in rewrite(model.program).places().items():
            yield place, pir_op(operation)
