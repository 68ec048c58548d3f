"""Rewrites the ops on complex numbers for which a release of Paddle has no CPU kernel."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pirtool.ops.core import tables
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import COMPLEX, Type, VectorType
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.decompose import composite_results
from pirtool.translator.passes.manager import PURIFY, Pass


@cache
def _lacking(release: str) -> frozenset[str]:
    table = tables.table("releases")["complex_kernels"]
    return frozenset(name for since, names in table.items() if release < since for name in names.split())


def _is_complex(type: Type | None) -> bool:
    if isinstance(type, VectorType):
        return any(map(_is_complex, type.members))
    return getattr(type, "dtype", None) in COMPLEX


def complex_kernels_for(release: str, refuses: bool = True) -> Pass:
    """Without `refuses`, an op that cannot be rewritten stays, for the later releases that read the file."""

    def has_no_kernel(name: str) -> bool:
        return name.removeprefix("pd_op.").removesuffix("_") in _lacking(release)

    def is_lacking(op: Operation) -> bool:
        return has_no_kernel(op.name) and any(
            _is_complex(value.type) for value in (*op.operands, *op.results) if value is not None
        )

    def applies(program: PirProgram) -> bool:
        return any(map(is_lacking, program.ops_where(has_no_kernel)))

    def lower(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if not is_lacking(op):
            return None
        if (results := _lowered(rewriter, op)) is None and refuses:
            hint = "" if op.name.removeprefix("pd_op.") in _lacking("3.3") else "; Paddle 3.3 has one"
            raise Unsupported(f"Paddle {release} has no kernel for this op on complex numbers{hint}")
        return results

    def run(program: PirProgram) -> PirProgram:
        seen: set[frozenset[str]] = {frozenset()}
        # A composite may hold more of them.
        while (names := frozenset(op.name for op in program.walk() if is_lacking(op))) not in seen:
            seen.add(names)
            program = rewrite(program, lower)
        return program

    return Pass("lower complex ops", run, needs=(PURIFY,), applies=applies)


def _lowered(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    from pirtool.ops.numerics.complex_lowering import LOWERINGS  # which few programs need

    if (rule := LOWERINGS.get(op.name.removeprefix("pd_op."))) is None:
        return composite_results(rewriter, op)
    result = rule(*rewriter.rule_operands(op), **op.attrs)
    return None if result is None else [result]
