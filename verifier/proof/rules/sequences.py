"""Rules for offsets and the ops that read them."""

from typing import Any

from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.lod.offsets import ATTACH, lod_of, with_lod
from pirtool.verifier.proof.graph import Node
from pirtool.verifier.proof.rules.match import Match, is_all, source_of, viewed


def attach_rule(step: Match) -> Any:
    """Offsets count rows, so they lose nothing on their way through int32."""

    def as_before(offsets: Node) -> Node:
        wide = source_of(narrow := source_of(offsets, "pd_op.cast"), "pd_op.cast")
        return wide if wide and (wide.dtype, narrow.dtype) == ("int64", "int32") else offsets

    return step.again(step.operands[0], list(map(as_before, step.operands[1])))


def sequence_pool_rule(step: Match) -> Any:
    """There is one row for each sequence, and the outer levels stay."""
    x, (out, index) = step.operands[0], step.again(is_test=True)
    *outer, offsets = lod_of(x)
    rows: Any = with_lod(out, [])
    return with_lod(viewed(step.graph, rows, (offsets.sizes[0] - 1, *x.shape[1:])), outer), index


def counted_offsets_rule(step: Match) -> Any:
    """Paddle has no op that gives offsets. A 0, then the running total of ones pooled by sequence, does."""
    parts: Any = source_of(step.operands[0], "pd_op.concat") or []
    is_plain = not (step.attrs["exclusive"] or step.attrs["reverse"]) and step.operands[0].dtype == "int64"
    if not is_plain or len(parts) != 2 or not is_all(parts[0], 0) or frozen(parts[0].shape) != (1,):
        return None
    counts = source_of(source_of(parts[1], "pd_op.cast"), "view")
    counts = source_of(counts, ATTACH) or counts  # without its outer levels
    ones = source_of(counts, "pd_op.sequence_pool")
    if not is_all(source_of(ones, ATTACH), 1) or ones.dtype != "float32" or frozen(ones.shape[1:]) != (1,):
        return None
    pooling = counts.formula.attrs
    return lod_of(ones)[-1] if (pooling["pooltype"], pooling["pad_value"]) == ("SUM", 0) else None
