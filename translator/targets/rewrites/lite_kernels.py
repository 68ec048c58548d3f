"""Spellings for unknown sizes that Paddle-Lite gets wrong: a 0, and a 1 that is to be broadcast."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.notation.algebra import as_tensor, cast
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.editing import Edit, edit_ops
from pirtool.translator.targets.rewrites.movement import counting
from pirtool.translator.targets.rewrites.old_kernels import COMPARISONS

LITE_KERNELS = Lowerings()

_PASSING_ON = ("pd_op.assign", "pd_op.cast", "pd_op.reshape", "pd_op.slice")


@LITE_KERNELS.at_site_of("logical_and", "logical_or", "logical_xor")
def logic_by_arithmetic(site: Site) -> Term:
    """Its arithmetic broadcasts, and its logic does not."""
    decline_unless(all(side.dtype == "bool" for side in site.operands()))
    x, y = (cast(side, "float32") for side in site.operands())
    name = site.definition.signature.pure_name
    return cast(x * y if name.endswith("_and") else x + y if name.endswith("_or") else x - y, "bool")


def broadcast_unknown_sizes(program: LegacyProgram) -> None:
    """Give both sides of a comparison one shape, where two unknown sizes may be a 1 and another."""

    def change(edit: Edit) -> None:
        op = edit.op
        if op.type not in (*COMPARISONS, "bitwise_and") or op.inputs["X"] == op.inputs["Y"]:
            return
        if None not in edit.tensor("Y").shape:
            return
        sides = [*op.inputs["X"], *op.inputs["Y"]]
        result = edit.tensor("Out").with_dtype(edit.tensor("X").dtype)
        for slot, name, other in zip("XY", sides, reversed(sides), strict=True):
            zeros = edit.computed(edit.type_of(other), "fill_any_like", other, dtype=result.dtype, value=0.0)
            op.inputs[slot] = [edit.computed(result, "elementwise_add", name, zeros)]

    edit_ops(program, change)


def _is_size(value: Value) -> bool:
    while maker := value.made_by(*_PASSING_ON):
        value = as_value(maker.operands[0])
    return value.made_by("pd_op.shape", "pd_op.shape64") is not None


def _may_be_empty(op: Operation) -> bool:
    """A range from 0 to a tensor's size, such as the positions of a text, is taken to have elements."""
    if op.name != "pd_op.arange" or op.results[0].shape != (None,):
        return False
    start, end, step = map(as_value, op.operands)
    counts_up = start.tensor_type.known == (0,) and ((step.tensor_type.known or [0])[0] or 0) > 0
    return not (counts_up and _is_size(end))


def _range_by_selection(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    """Its `range` and `slice` abort on an empty result, but its `where_index` gives one."""
    if not _may_be_empty(op):
        return None
    out = op.results[0]
    start, end, step = (as_tensor(bound, out.dtype) for bound in rewriter.rule_operands(op))
    count = -cast(pd.floor((start - end) / step) if out.is_float else (start - end) // step, "int64")
    places = counting(pd.maximum(count, 1))
    kept = pd.squeeze(pd.nonzero(pd.less_than(places, count)), [1])
    return [pd.gather(cast(places, out.dtype) * step + start, kept, 0)]


EMPTY_RANGES = Pass(
    "let ranges be empty",
    lambda program: rewrite(program, _range_by_selection),
    needs=(PURIFY,),
    applies=lambda program: any(op.name == "pd_op.arange" for op in program.walk()),
)
