"""Pairs of ops that OpenVINO runs apart, but cannot compile together."""

import math

from pirtool.ops.core.types import TensorType
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.targets.rewrites.barriers import Pair
from pirtool.translator.targets.rewrites.editing import Edit, edit_ops

# With the product, since it makes one activation of `x * f(x)`.
_NOT_MONOTONIC = "abs elementwise_mul gelu hard_swish mish prelu silu swish"
_MAY_VANISH = "assign dropout scale transpose2"


def expand_attention_fills(program: LegacyProgram) -> None:
    """Write the `full_like(scores)` of a masked attention as an expanded number.

    OpenVINO compiles an attention into one kernel. It takes in the fill that a `where` reads, and then
    gives up on a size that is unknown.
    """
    if not {"softmax", "where"} <= {op.type for _, op in program.all_ops()}:
        return

    def change(edit: Edit) -> None:
        op = edit.op
        if op.type != "fill_any_like":
            return
        out = edit.tensor("Out")
        if out.is_float and None in out.shape:
            one = [1] * out.rank
            sizes = edit.computed(TensorType("int32", (out.rank,)), "shape", *op.inputs["X"])
            number = edit.computed(
                out.with_shape(one), "fill_constant", shape=one, dtype=out.dtype, value=op.attrs["value"]
            )
            op.inputs = {"X": [number], "Shape": [sizes]}
            edit.become("expand_v2", shape=[-1] * out.rank)

    edit_ops(program, change)


def copy_weights_into_branches(program: LegacyProgram) -> None:
    """Let a branch read a copy of each parameter. Its inputs need names, which OpenVINO's weights lack."""
    weights = set(program.parameters())

    def change(edit: Edit) -> None:
        if edit.op.type != "conditional_block":
            return
        for name in sorted(weights.intersection(edit.op.reads()).difference(edit.op.writes())):
            copy = edit.computed(edit.type_of(name), "assign", name)
            edit.read_instead(name, copy)
            edit.read_instead_inside(name, copy)

    edit_ops(program, change)


def _minus_infinity(edit: Edit, type: TensorType) -> str:
    one = [1] * type.rank
    return edit.computed(type.with_shape(one), "fill_constant", shape=one, dtype=type.dtype, value=-math.inf)


def lasting_copy(edit: Edit, name: str) -> str:
    """Return a copy of floats that OpenVINO does not remove, as it does an `assign`."""
    type = edit.type_of(name)
    return edit.computed(type, "elementwise_max", _minus_infinity(edit, type), name)


def is_moved_before_pooling(pair: Pair) -> bool:
    """It moves an activation through a max pooling into the convolution, as if each were monotonic."""
    maker, seen = pair.maker, set()
    while maker.type in _MAY_VANISH.split() and maker not in seen:
        seen.add(maker)
        maker = pair.makers.get(maker.inputs["X"][0], maker)
    is_max_pool = maker.type == "pool2d" and maker.attrs["pooling_type"] == "max"
    return is_max_pool and pair.user.op.type in _NOT_MONOTONIC.split()


def is_mish_of_attention(pair: Pair) -> bool:
    """It makes one `mish` of its parts, and then has no code for that in the kernel of an attention."""
    return pair.user.op.type == "softplus" and pair.follows("reshape2", "transpose2", "matmul_v2")


def copy_selected_values(program: LegacyProgram) -> None:
    """Copy what a branch gives, if its size is unknown, before OpenVINO gives its memory to a later value.

    It sizes all values up to the next op whose shape depends on data, and then runs them. So such an op
    follows the copy.
    """

    def change(edit: Edit) -> None:
        out = edit.variable(edit.op.outputs["Out"][0]) if edit.op.type == "select_input" else None
        if not (out and (type := out.tensor_type) and type.is_float and None in type.shape):
            return
        least = _minus_infinity(edit, type)
        selected, copy = edit.declared(type), edit.declared(type)
        sizes = edit.declared(TensorType("int32", (type.rank,)))
        edit.op.outputs["Out"] = [selected]
        edit.after += [
            edit.made("elementwise_max", {"X": [least], "Y": [selected]}, {"Out": [copy]}, {}),
            edit.made("shape", {"Input": [selected]}, {"Out": [sizes]}, {}),
            edit.made(
                "expand_v2", {"X": [copy], "Shape": [sizes]}, {"Out": [out.name]}, {"shape": [-1] * type.rank}
            ),
        ]

    edit_ops(program, change)
