"""The older products all become `matmul`, with as little reshaping as their shapes allow."""

from pirtool.ops.core.algebra import dim, dims
from pirtool.ops.core.errors import require
from pirtool.ops.core.shapes import expect_choice, expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import product, shapes_compatible
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward

_FC_PADDING = 4
"""The rows and columns that `padding_weights` says were appended to the weight."""


@forward("matmul")
def matmul(op: LegacyOp) -> None:
    x, y = op.input("X"), op.input("Y")
    transpose_x, transpose_y = op.attr("transpose_X"), op.attr("transpose_Y")
    # PIR ignores the flag of a vector. Here it turns a row into a column, unless that changes nothing.
    if x.rank == 1 and transpose_x and x.shape != (1,):
        x = pd.unsqueeze(x, [0])
    if y.rank == 1 and transpose_y and y.shape != (1,):
        y = pd.unsqueeze(y, [1])
    if _batches_only_pair_up(x, y):
        y = pd.reshape(y, dims(x)[:-2] + dims(y)[-2:])
    out = pd.matmul(x, y, transpose_x=transpose_x and x.rank > 1, transpose_y=transpose_y and y.rank > 1)
    op.bind("Out", out if op.attr("alpha") == 1 else out * op.attr("alpha"))


def _batches_only_pair_up(x: Term, y: Term) -> bool:
    """Whether two batches hold equally many matrices in different shapes. The result takes x's."""
    left, right = x.shape[:-2], y.shape[:-2]
    if not left or not right or shapes_compatible(left, right):
        return False
    counts = product(left), product(right)
    return counts[0] == counts[1] or (None in counts and 1 not in counts and len(left) != len(right))


def _merged(x: Term, start: int, stop: int) -> Term:
    return x if stop - start == 1 else pd.flatten(x, start_axis=start, stop_axis=stop - 1)


def _rows(x: Term, op: LegacyOp, attr: str) -> Term:
    """`x` with the axes from `attr` on made into one."""
    split = op.attr(attr)
    require(1 <= split < x.rank, f"{attr} must be from 1 to {x.rank - 1}, found {split}")
    return _merged(x, split, x.rank)


@forward("mul")
def mul(op: LegacyOp) -> None:
    y, split = op.input("Y"), op.attr("y_num_col_dims")
    matrix = _merged(_rows(y, op, "y_num_col_dims"), 0, split)
    out = pd.matmul(_rows(op.input("X"), op, "x_num_col_dims"), matrix)
    op.bind("Out", out if y.rank == split + 1 else pd.reshape(out, dims(out)[:-1] + dims(y)[split:]))


@forward("fc")
def fc(op: LegacyOp) -> None:
    weight, bias, activation = op.input("W"), op.optional("Bias"), op.attr("activation_type")
    expect_rank(weight.tensor_type, 2, "W")
    expect_choice(activation, ("", "relu"), "activation_type")
    if op.attr("padding_weights"):
        ends = [dim(weight, axis) - _FC_PADDING for axis in (0, 1)]
        weight = pd.slice(weight, [0, 0], ends, axes=[0, 1], infer_flags=[1, 1], decrease_axis=[])
    out = pd.matmul(_rows(op.input("Input"), op, "in_num_col_dims"), weight)
    if bias is not None:
        out = out + bias
    op.bind("Out", pd.relu(out) if activation else out)
