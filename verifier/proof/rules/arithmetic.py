"""Rules for casts, pointwise arithmetic, products and reductions."""

import math
from functools import partial
from typing import Any

import numpy as np

from pirtool.ops.autodiff.gradients import substituted
from pirtool.ops.core.types import fits_float32, to_float32
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.bfloat16 import widened
from pirtool.ops.symbols.symbolic import same
from pirtool.verifier.proof.graph import Node
from pirtool.verifier.proof.rules.match import (
    Match,
    from_zero,
    is_all,
    of_rank,
    source_of,
    viewed,
)

_WINNERS = {
    "pd_op.greater_than": ("pd_op.maximum", "pd_op.fmax", -math.inf),
    "pd_op.less_than": ("pd_op.minimum", "pd_op.fmin", math.inf),
}


def copy_rule(step: Match) -> Any:
    return step.operands[0]


def cast_rule(step: Match) -> Any:
    """One that changes nothing vanishes, and so do those that have one op work in float64."""
    x = step.operands[0]
    if x.dtype == step.result.dtype:
        return x
    if x.dtype == "float64" and (narrow := source_of(x, "pd_op.cast")) and narrow.dtype == "float32":
        return step.again(narrow)  # float64 holds every float32
    if (x.dtype, step.result.dtype) != ("float64", "float32"):
        return None
    if x.op == "view":
        return viewed(step.graph, step.again(x.formula.operands[0])[0], x.shape)
    return _narrowed(x)


def _narrowed(x: Node) -> Any:
    """Return the op of x applied in float32, if all that it is given is exactly that."""
    signature, settings = find_signature(x.op), list(x.formula.attrs.values())
    if signature is None or signature.traits.random or signature.state or "dtype" in x.formula.attrs:
        return None
    numbers = (
        n for each in [*x.formula.operands, *settings] for n in (each if isinstance(each, list) else [each])
    )
    wide: dict[Term, Any] = {
        node: source_of(node, "pd_op.cast") for node in x.formula.inputs if node.type is None or node.is_float
    }
    if not wide or not all(narrow and narrow.type and narrow.dtype == "float32" for narrow in wide.values()):
        return None
    if not all(fits_float32(number) for number in numbers if isinstance(number, float)):
        return None
    result = emit(x.op, *substituted(x.formula.operands, wide), **x.formula.attrs)[x.place[0]]
    return result[x.place[1]] if isinstance(result, list) else result


def broadcasting_rule(step: Match) -> Any:
    operands = [of_rank(step.graph, x, step.result.rank) for x in step.operands]
    is_commutative = op_def(step.name).signature.traits.commutative
    return step.again(*sorted(operands, key=lambda x: x.serial) if is_commutative else operands)


def divide_rule(step: Match) -> Any:
    """The dividend is repeated along its axes of size 1, as some kernels need."""
    x, y = (of_rank(step.graph, each, step.result.rank) for each in step.operands)
    shape = [
        other if type(size) is int and size == 1 else size
        for size, other in zip(x.shape, y.shape, strict=True)
    ]
    return step.again(x if frozen(x.shape) == frozen(tuple(shape)) else pd.expand(x, shape), y)


def _marked(node: Node | None) -> Node | None:
    """x, if the node is NaN where x is and 0 elsewhere."""
    x = source_of(node, "pd_op.hardtanh")
    return x if node and x and node.formula.attrs["t_min"] == node.formula.attrs["t_max"] == 0 else None


def _is_number(node: Node) -> bool:
    """Return whether it is a constant that holds no NaN."""
    node = source_of(node, "fill") or node
    return node.op == "constant" and not np.isnan(widened(node.data)).any()


def where_rule(step: Match) -> Any:
    """Taking x where it beats y, as a legacy `elementwise_max` does, is the extreme of y and x's numbers."""
    condition, *choices = step.operands
    if condition.op not in _WINNERS or step.result.dtype not in ("float32", "float64"):
        return None
    compared = condition.formula.operands
    if [pd.expand(x, list(condition.shape)) for x in compared] != choices:
        return None
    extreme, of_numbers, never_wins = _WINNERS[condition.op]
    x, y = compared
    return emit(extreme, x if _is_number(x) else emit(of_numbers, x, never_wins)[0], y)[0]


def extreme_rule(step: Match) -> Any:
    """The result is NaN wherever one operand is, so the other need not be made NaN there."""
    x, y = (of_rank(step.graph, each, step.result.rank) for each in step.operands)
    _, of_numbers, never_wins = next(each for each in _WINNERS.values() if each[0] == step.name)
    for one, other in ((x, y), (y, x)):
        guarded = one.op == of_numbers and is_all(one.formula.operands[1], never_wins)
        inner = of_rank(step.graph, one.formula.operands[0], one.rank) if guarded else one
        if (plain := source_of(other, "pd_op.subtract")) and _marked(other.formula.operands[1]) is inner:
            return step.again(inner, plain)
    is_same = x is y and step.name == "pd_op.maximum"
    return x if is_same else step.again(*sorted((x, y), key=lambda each: each.serial))


def subtract_rule(step: Match) -> Any:
    """Likewise, the largest or smallest of some elements is already NaN if one of them is."""
    extreme, shaped = step.operands
    total = source_of(shaped, "view") or shaped
    x = _marked(source_of(total, "pd_op.sum"))
    if x and any(source_of(extreme, f"pd_op.{name}") is x for name in ("max", "min", "amax", "amin")):
        axes = [each.formula.attrs.get("axis", each.formula.operands[-1]) for each in (extreme, total)]
        if axes[0] == axes[1] and frozen(extreme.shape) == frozen(shaped.shape):
            return extreme
    return broadcasting_rule(step)


def in_float32_rule(step: Match) -> Any:
    """These kernels round their numbers to the data's dtype, and the formats store them in several widths."""
    if step.operands[0].dtype != "float32":
        return None
    attrs = {name: to_float32(value) for name, value in step.attrs.items() if isinstance(value, float)}
    return step.again(*(to_float32(x) if isinstance(x, float) else x for x in step.operands), **attrs)


def scale_rule(step: Match) -> Any:
    x, factor = step.operands
    if step.attrs["bias"]:
        return in_float32_rule(step)
    if not isinstance(factor, Node) and same(factor, 1):
        return x
    return in_float32_rule(step) if step.attrs["bias_after_scale"] else step.again(bias_after_scale=True)


def matmul_rule(step: Match) -> Any:
    """A vector is a row or a column, and a batch times one matrix is one product of all the batch's rows."""
    (x, y), view = step.operands, partial(viewed, step.graph)
    if None in step.result.shape:
        return None
    if x.rank == 1:
        product = step.again(view(x, (1, *x.shape)), transpose_x=False)
    elif y.rank == 1:
        product = step.again(x, view(y, (*y.shape, 1)), transpose_y=False)
    elif x.rank > 2 and y.rank == 2 and not step.attrs["transpose_x"]:
        product = step.again(view(x, (math.prod(x.shape[:-1]), x.shape[-1])))
    else:
        return None
    return view(product[0], step.result.shape)


def reduction_rule(step: Match) -> Any:
    """No axes at all stand for every axis."""
    x = step.operands[0]
    axes = [] if step.attrs.get("reduce_all") else step.attrs.get("axis", step.operands[-1])
    if not x.rank or not isinstance(axes, list) or not all(isinstance(axis, int) for axis in axes):
        return None
    axes = sorted(from_zero(axes, x.rank)) or list(range(x.rank))
    if step.name == "pd_op.sum" and not step.attrs["keepdim"] and None not in step.result.shape:
        return viewed(step.graph, step.again(keepdim=True)[0], step.result.shape)
    attrs: dict[str, Any] = {"reduce_all": False, "dtype": step.result.dtype, "axis": axes}
    attrs = {name: value for name, value in attrs.items() if name in step.attrs}
    return step.again(*([] if "axis" in attrs else [x, axes]), **attrs)


def reduce_as_rule(step: Match) -> Any:
    x = step.operands[0]
    return x if (x.dtype, frozen(x.shape)) == (step.result.dtype, frozen(step.result.shape)) else None
