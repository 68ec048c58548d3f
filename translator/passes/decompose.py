"""Rewrites fused, composite and gradient ops into primitives."""

from collections.abc import Collection, Sequence
from typing import Any

from pirtool.ops.core.errors import InputError, Unsupported, suggestion
from pirtool.ops.core.registry import op_def
from pirtool.ops.core.signatures import find_signature, pir_op_names
from pirtool.ops.core.terms import as_results
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code

# Primitives, whose composite only serves older releases of Paddle.
_PRIMITIVE = frozenset({"pd_op.round", "pd_op.shape64"})


def decompose(program: PirProgram, keep: Collection[str] = ()) -> PirProgram:
    kept = _PRIMITIVE.union(map(_full_name, keep))
    seen: set[frozenset[str]] = set()

    def is_composite(op: Operation) -> bool:
        definition = op_def(op.name)
        return definition.composite is not None and op.name not in kept and not definition.signature.in_place

    def expand(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        return composite_results(rewriter, op) if is_composite(op) else None

    # A composite may be written in other composites. Those left when a round changes nothing have declined.
    while (names := frozenset(op.name for op in program.walk() if is_composite(op))) and names not in seen:
        seen.add(names)
        program = remove_dead_code(rewrite(program, expand))
    return program


def composite_results(rewriter: Rewriter, op: Operation) -> list[Any] | None:
    """None where the composite cannot stand in: for this setting, or for a result that is in use."""
    definition = op_def(op.name)
    if definition.composite is None:
        return None
    try:
        results = as_results(definition, definition.composite(*rewriter.rule_operands(op), **op.attrs))
    except Unsupported:
        return None
    return (
        None
        if any(old.uses and new is None for old, new in zip(op.results, results, strict=True))
        else results
    )


def _full_name(name: str) -> str:
    full_name = name if "." in name else f"pd_op.{name}"
    if find_signature(full_name) is None:
        raise InputError(f"--keep: there is no op '{name}'{suggestion(full_name, pir_op_names())}")
    return full_name
