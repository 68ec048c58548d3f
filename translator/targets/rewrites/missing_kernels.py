"""Rewrites the ops for whose dtype a release of Paddle has no CPU kernel."""

from collections.abc import Collection
from typing import Any

from pirtool.ops.core.types import COMPLEX, DTYPES
from pirtool.translator.formats import releases
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.passes.legalize import legalize
from pirtool.translator.passes.lowering import Lowering, Site, decline_unless
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets import kernels
from pirtool.translator.targets.rewrites.wider_dtypes import THROUGH_WIDER_DTYPES
from pirtool.translator.targets.target import problems_of


def _in_parts(site: Site) -> Any:
    from pirtool.translator.targets.rewrites.complex_in_parts import RULES  # which few programs need

    name = site.definition.signature.pure_name.removeprefix("pd_op.")
    decline_unless(name in RULES)
    return RULES[name](*site.operands(), **site.attrs)


FOR_MISSING_KERNELS = (
    *THROUGH_WIDER_DTYPES,
    Lowering(frozenset(), _in_parts, lambda op: kernels.kernel_dtype(op) in COMPLEX),
)


def kernels_for(release: str | None, dtypes: Collection[str] = DTYPES) -> Pass:
    """Return the pass that leaves only ops that the release runs, as far as they are of these dtypes.

    No release stands for all of Paddle 3. An op that the oldest cannot be given is then left to the newest.
    """
    served = [release] if release else [releases.PORTABLE, kernels.newest()]

    def lacking(program: PirProgram, release: str) -> dict[Operation, str]:
        found = {op: dtype for op in program.walk() if (dtype := kernels.lacked_dtype(op, release)) in dtypes}
        exempt = kernels.exempt_dtypes(program) if found else ()
        return {op: dtype for op, dtype in found.items() if dtype and dtype not in exempt}

    def lowered(program: PirProgram, release: str) -> PirProgram:
        chosen = set(dtypes) - kernels.exempt_dtypes(program)
        return legalize(
            program, lambda op, _: kernels.lacked_dtype(op, release) not in chosen, FOR_MISSING_KERNELS
        )

    def run(program: PirProgram) -> PirProgram:
        for each in served:
            program = lowered(program, each) if lacking(program, each) else program
        # On the way to Paddle 2 a handler may still write the op otherwise, so the writer has the last word.
        left = {} if release == kernels.PADDLE2 else lacking(program, served[-1])
        problems_of(
            program, lambda op: _refusal(op, served[-1], left[op]) if op in left else None
        ).raise_any()
        return program

    def applies(program: PirProgram) -> bool:
        return any(lacking(program, each) for each in served)

    return Pass("lower ops that lack a kernel", run, needs=(PURIFY,), applies=applies)


def _refusal(op: Operation, release: str, dtype: str) -> str | None:
    if kernels.never_ran(op):
        return None
    hint = "" if kernels.lacked_dtype(op, kernels.newest()) else f"; Paddle {kernels.newest()} has one"
    return kernels.missing_kernel(release, dtype) + hint
