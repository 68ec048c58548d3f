"""Tensors with no elements, on which most kernels of Paddle 2.6 fail."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.algebra import as_tensor, constant, dim
from pirtool.ops.notation.terms import Term, leaves, pd
from pirtool.ops.running.eager import evaluate
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.effects import has_effect
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.gradient_kernels import SCRATCH_PORTS

# Many kernels of Paddle 2.6 refuse an empty tensor. An op that can only give one becomes a constant.


def _gives_nothing(op: Operation) -> bool:
    type = op.results[0].type if len(op.results) == 1 else None
    if not isinstance(type, TensorType) or 0 not in type.shape or None in type.shape or type.lod_level:
        return False
    # What came from the legacy IR ran there.
    is_plain = op.name.startswith("pd_op.") and not op.regions and not has_effect(op)
    return is_plain and not op.is_from_legacy and bool(op.operands) and op.name != "pd_op.fetch"


def _empty_constant(_: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not _gives_nothing(op):
        return None
    return [pd.full(shape=op.results[0].sizes, value=0, dtype=op.results[0].dtype)]


def _applies(program: PirProgram) -> bool:
    return any(map(_gives_nothing, program.walk()))


EMPTY_RESULTS = Pass(
    "make empty results constants",
    lambda program: remove_dead_code(rewrite(program, _empty_constant)),
    needs=(PURIFY,),
    applies=_applies,
)


# Paddle 2.6 fails on many operands with no elements, where Paddle 3 gives a result.
#
# What came from the legacy IR ran there, and is left as it is.


def _ops(names: str) -> frozenset[str]:
    return frozenset(f"pd_op.{name}" for name in names.split())


_TAKING_EMPTY = _ops(
    "argsort assign assign_out_ cast concat cumsum dot fetch flatten full_like histogram masked_select "
    "nonzero numel pad relu scale shape shape64 slice softmax split split_with_num squeeze tile transpose "
    "unbind unsqueeze"
)
_UPDATING = _ops("index_add index_put put_along_axis scatter scatter_nd_add")


def _is_empty(value: Term | None) -> bool:
    return value is not None and isinstance(value.type, TensorType) and 0 in value.type.shape


def _tensors(op: Operation) -> list[Value]:
    """The operands that hold data, with the members of a list in its place."""
    found: list[Value | None] = []
    for port, operand in zip(op_def(op.name).signature.operands, op.operands, strict=False):
        if operand and not port.mutable and port.name not in SCRATCH_PORTS:
            combine = operand.made_by("builtin.combine")
            found += combine.operands if combine else [operand]
    return [value for value in found if value]


def _fails_on_empty(op: Operation) -> bool:
    if op.is_from_legacy or op.regions or not op.name.startswith("pd_op.") or op.name in _TAKING_EMPTY:
        return False
    return not op_def(op.name).signature.state and any(map(_is_empty, _tensors(op)))


def refusal(op: Operation) -> str | None:
    if not _fails_on_empty(op):
        return None
    return (
        "Paddle 2.6 cannot be relied on to run this op on a tensor with no elements; "
        "export the model without that tensor, or write a .json for Paddle 3"
    )


def _may_have_no_box(op: Operation) -> bool:
    boxes = op.operands[0] if op.name == "pd_op.nms" and not op.is_from_legacy else None
    return boxes is not None and not boxes.shape[0]


def _with_spare_box(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    """A box that comes last suppresses no other."""
    if not _may_have_no_box(op):
        return None
    (boxes,) = rewriter.rule_operands(op)
    kept = pd.nms(pd.concat([boxes, constant(0, boxes.dtype, [1, 4])], 0), **op.attrs)
    return [pd.masked_select(kept, pd.less_than(kept, as_tensor(dim(boxes, 0), "int64")))]


def _may_count_nothing(op: Operation) -> bool:
    if op.name != "pd_op.bincount" or op.is_from_legacy:
        return False
    x, _, least = op.operands
    return bool(x and None in x.shape and least and (least.tensor_type.known or [0])[0])


def _with_spare_count(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    """Given no numbers, `bincount` would ignore its least length. So it gets a 0 that adds nothing."""
    if not _may_count_nothing(op):
        return None
    x, weights, least = rewriter.rule_operands(op)
    x = pd.concat([x, constant(0, x.dtype, [1])], 0)
    if weights:
        return [pd.bincount(x, pd.concat([weights, constant(0, weights.dtype, [1])], 0), least)]
    counts = pd.bincount(x, None, least)
    return [pd.scatter_nd_add(counts, constant(0, "int64", [1, 1]), constant(-1, counts.dtype, [1]))]


def _without_update(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    """With no index, or nothing to write, the first operand stays as it is."""
    if op.name not in _UPDATING or not _fails_on_empty(op):
        return None
    if op.name == "pd_op.scatter_nd_add" and not _is_empty(op.operands[2]):
        x, index, updates = map(as_value, rewriter.operands(op))  # an index of no axes stands for all of x
        return [
            x + (pd.sum(updates, list(range(index.rank - 1)), dtype=x.dtype) if index.rank > 1 else updates)
        ]
    return [pd.assign(as_value(rewriter.operands(op)[0]))]


def _folded(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    """An op that reads no element at all, such as an empty sum, gives one number throughout."""
    if not _fails_on_empty(op) or (definition := op_def(op.name)).signature.traits.random:
        return None
    operands = rewriter.rule_operands(op)
    if definition.signature.traits.effect or not all(
        _is_empty(x) and None not in x.shape for x in leaves(operands)
    ):
        return None
    try:
        with np.errstate(all="ignore"):
            results = evaluate(definition, list(map(_data, operands)), op.attrs)
    except RULE_ERRORS:
        return None
    if not all(isinstance(each, np.ndarray) and len(np.unique(each)) <= 1 for each in results):
        return None
    return [constant(each.item(0) if each.size else 0, each.dtype.name, each.shape) for each in results]


def _data(operand: Any) -> Any:
    if isinstance(operand, list):
        return list(map(_data, operand))
    return np.zeros(operand.sizes, operand.dtype) if isinstance(operand, Term) else operand


def _needs_care(op: Operation) -> bool:
    return _may_have_no_box(op) or _may_count_nothing(op) or _fails_on_empty(op)


def _run(program: PirProgram) -> PirProgram:
    return remove_dead_code(rewrite(program, _with_spare_box, _with_spare_count, _without_update, _folded))


EMPTY_OPERANDS = Pass(
    "avoid empty operands",
    _run,
    needs=(PURIFY,),
    applies=lambda program: any(map(_needs_care, program.walk())),
)
