"""Spells ops as Paddle 3 exports them, since its predictor fuses no other spelling."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.notation.terms import emit, pd
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.manager import Pass

_SYNC_NORM = "pd_op.sync_batch_norm"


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
    ops = [op for op in ops if len(op.results) == 1]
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


def _synchronised_in_place(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    """Paddle 3 has the op only in place, and only for GPUs. With running statistics nothing is exchanged."""
    if op_def(op.name).signature.pure_name != _SYNC_NORM:
        return None
    x, mean, variance, *affine = rewriter.rule_operands(op)
    if uses_running_statistics(**op.attrs):
        return emit(op.name.replace("sync_", ""), x, mean, variance, *affine, **op.attrs)
    if op.name != _SYNC_NORM:
        return None
    return emit(f"{_SYNC_NORM}_", x, pd.assign(mean), pd.assign(variance), *affine, **op.attrs)


SYNC_NORMS_IN_PLACE = Pass(
    "write synchronised batch norms in place",
    lambda program: rewrite(program, _synchronised_in_place),
    applies=lambda program: not program.op_names().isdisjoint((_SYNC_NORM, f"{_SYNC_NORM}_")),
)
