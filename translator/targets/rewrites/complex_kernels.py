"""Rewrites the ops on complex numbers for which a release of Paddle has no CPU kernel."""

from functools import cache

from pirtool.ops.core.types import COMPLEX, Type, VectorType
from pirtool.ops.definitions import tables
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.passes.legalize import legalize
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.target import problems_of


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

    def refusal(op: Operation) -> str | None:
        hint = "" if op.name.removeprefix("pd_op.") in _lacking("3.3") else "; Paddle 3.3 has one"
        return (
            f"Paddle {release} has no kernel for this op on complex numbers{hint}" if is_lacking(op) else None
        )

    def run(program: PirProgram) -> PirProgram:
        from pirtool.translator.targets.rewrites.complex_in_parts import IN_PARTS  # which few programs need

        program = legalize(program, lambda op, _: not is_lacking(op), IN_PARTS, is_partial=True)
        if refuses:
            problems_of(program, refusal).raise_any()
        return program

    return Pass("lower complex ops", run, needs=(PURIFY,), applies=applies)
