"""Warnings for the differences between Paddle's releases that translation does not bridge.

A bridge would add ops to nearly every network, for values that few ever meet. So each warning is given
only where the program itself can make such values. docs/paddle.md lists the differences.
"""

from collections.abc import Iterable
from typing import Any

from pirtool.ops.core.errors import warn
from pirtool.ops.core.registry import op_def
from pirtool.ops.core.terms import Term, leaves
from pirtool.translator.ir.core import Operation, Value

_DEPTH = 6
"""How many ops back to look. A bound keeps the work linear in the size of the program."""


def _names(text: str) -> frozenset[str]:
    return frozenset(f"pd_op.{name}" for name in text.split())


_MAKING_NAN = _names("acos acosh asin atanh elementwise_pow erfinv log log10 log1p log2 logit rsqrt sqrt")
_DIVIDING = _names("divide remainder")
_MAKING_EMPTY = _names(
    "distribute_fpn_proposals generate_proposals masked_select matrix_nms multiclass_nms3 nms nonzero"
)
_PASSING_ON = _names("add subtract multiply scale gather gather_nd index_select concat") | {"builtin.combine"}


def _makers(terms: Iterable[Any]) -> set[Operation]:
    """The ops that the terms come from, through ops that move elements or do plain arithmetic."""
    found: set[Operation] = set()
    for _ in range(_DEPTH):
        makers = {term.op for term in terms if isinstance(term, Value) and term.op} - found
        found |= makers
        passing = (op for op in makers if op.name in _PASSING_ON or op_def(op.name).signature.moves_elements)
        terms = [operand for op in passing for operand in op.operands]
    return found


def _can_make_nan(op: Operation) -> bool:
    if op.name in _DIVIDING:
        return (divisor := op.operands[1]) is not None and divisor.is_float and not divisor.tensor_type.known
    return op.name in _MAKING_NAN or (op.name == "pd_op.full" and op.attrs["value"] != op.attrs["value"])


def warn_if_nan(name: str, x: Term, y: Term) -> None:
    if x.is_float and (sources := sorted({op.name for op in _makers([x, y]) if _can_make_nan(op)})):
        warn(
            f"{name} reads {sources[0].removeprefix('pd_op.')}, which can give NaN; "
            "Paddle 2.6 then returns the second operand, and Paddle 3.3 NaN"
        )


def warn_if_emptied(x: Term, shape: Any) -> None:
    """`shape` is that of a reshape, as far as it is known."""
    copies = [axis for axis, size in enumerate([] if any(leaves(shape)) else shape) if size == 0]
    unknown = [axis for axis, size in enumerate(x.shape) if size is None]
    # It takes a copied dimension that is not known, and another one that can turn out to be 0.
    can_matter = len(unknown) > 1 and not set(copies).isdisjoint(unknown)
    if can_matter and any(op.name in _MAKING_EMPTY for op in _makers([x])):
        warn("reshape: if the input is empty, a 0 in the shape copies a dimension in Paddle 2.6, not in 3.3")
