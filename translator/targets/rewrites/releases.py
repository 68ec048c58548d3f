"""Rewrites what a Paddle 3 release would not load, or would load with another meaning."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pirtool.ops.core.types import fits_float32
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import pd
from pirtool.translator.formats import releases
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.legalize import expand_composites
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.array_concat import concatenate_in_a_loop, may_be_uneven
from pirtool.translator.targets.rewrites.gradient_kernels import is_miscomputed

_NEEDING_CARE = ("pd_op.array_to_tensor", "pd_op.cumsum", "pd_op.cumsum_", "pd_op.trace")


def _has_unsafe_scan(program: PirProgram) -> bool:
    return any(map(_is_unsafe_scan, program.ops_where(_NEEDING_CARE.__contains__)))


TURN_SCANS = Pass(
    "turn exclusive scans", lambda program: rewrite(program, _turn_scan), (PURIFY,), applies=_has_unsafe_scan
)
"""For Paddle 2.6, which has the same fault."""


def lowering_for(release: str | None) -> Pass:
    """For one release or, given None, for one file that every release runs."""
    needs_care = (may_be_uneven, _is_backward_trace, _is_unsafe_scan)

    def applies(program: PirProgram) -> bool:
        ops = program.ops_where(lambda name: name in _NEEDING_CARE or _may_be_refused(name, release))
        return any(refusal(op, release) or any(test(op) for test in needs_care) for op in ops)

    def is_expanded(op: Operation) -> bool:
        return bool(refusal(op, release)) and not op_def(op.name).signature.in_place

    def run(program: PirProgram) -> PirProgram:
        return expand_composites(
            rewrite(program, concatenate_in_a_loop, _turn_trace, _turn_scan), is_expanded
        )

    return Pass("lower for the release", run, needs=(PURIFY,), applies=applies)


def _is_backward_trace(op: Operation) -> bool:
    """With an offset and its axes in falling order, Paddle 3.0 sums the opposite diagonal."""
    if op.name != "pd_op.trace" or not op.attrs["offset"] or (x := op.operands[0]) is None:
        return False
    return bool(op.attrs["axis1"] % max(x.rank, 1) > op.attrs["axis2"] % max(x.rank, 1))


def _turn_trace(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not _is_backward_trace(op):
        return None
    attrs = {"offset": -op.attrs["offset"], "axis1": op.attrs["axis2"], "axis2": op.attrs["axis1"]}
    return rewriter.builder.create(op.name, rewriter.operands(op), attrs).results


def _is_unsafe_scan(op: Operation) -> bool:
    """Paddle 3 runs `cumsum` in place where it can, and an exclusive one then overwrites its input."""
    if op.name not in ("pd_op.cumsum", "pd_op.cumsum_") or (x := op.operands[0]) is None:
        return False
    return op.attrs["exclusive"] and not op.attrs["reverse"] and x.rank > 0


def _turn_scan(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    """The reverse scan works on a copy. Flipping every axis serves whichever is scanned."""
    if not _is_unsafe_scan(op):
        return None
    x, axis = map(as_value, rewriter.operands(op))
    total = pd.cumsum(pd.flip(x, axis=list(range(x.rank))), axis, **op.attrs | {"reverse": True})
    return [pd.flip(total, axis=list(range(total.rank)))]


@cache
def _may_be_refused(name: str, release: str | None) -> bool:
    """False for the many ops that every release takes as they are."""
    signature, oldest = op_def(name).signature, release or releases.PORTABLE
    return (
        releases.attribute_kinds(name, oldest) != {name: each.kind for name, each in signature.attrs.items()}
        or releases.lacks(name, oldest)
        or releases.lacks_cpu_kernel(name)
        or releases.means_otherwise(name, oldest)
        or signature.gradient_of is not None
        or not releases.is_upgraded(name)
    )


def refusal(op: Operation, release: str | None) -> str | None:
    """Why the op cannot be written for the release as it is."""
    if not _may_be_refused(op.name, release):
        return None
    signature = op_def(op.name).signature
    oldest = release or releases.PORTABLE
    kinds = releases.attribute_kinds(op.name, oldest)
    for name, attribute in signature.attrs.items():
        if name not in kinds and op.attrs[name] != attribute.default:
            return f"attribute '{name}' does not exist in Paddle {oldest}; choose a later --target"
        # A resize by 0.7 as a float32 gives 6 of 10 pixels, where the float64 gives 7.
        if (attribute.kind, kinds.get(name)) == ("f64s", "f32s") and not all(
            map(fits_float32, op.attrs[name])
        ):
            return f"attribute '{name}' would be rounded in Paddle {oldest}; choose a later --target"
    if releases.lacks_cpu_kernel(op.name):
        return "Paddle has no CPU kernel for this op"
    if releases.lacks(op.name, oldest):
        return f"Paddle {oldest} lacks this op; choose a later --target"
    if releases.means_otherwise(op.name, oldest):
        return f"Paddle {oldest} computes something else for this op; choose a later --target"
    if is_miscomputed(op):
        return "Paddle's kernel does not give the gradient for these operands and attributes"
    if release is None and not releases.is_upgraded(op.name):
        return "releases differ on this op's attributes and do not upgrade it; choose one with --target"
    return None
