"""Products of matrices and vectors."""

import math

from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import expect_choice
from pirtool.ops.core.terms import Term, pd


@legacy_kernel("matmul_v2")
def matmul_v2(op: Call) -> Term:
    return pd.matmul(
        op.input("X"), op.input("Y"), transpose_x=op.attr("trans_x"), transpose_y=op.attr("trans_y")
    )


@legacy_kernel("matmul")
def matmul(op: Call) -> Term:
    """A vector is a row on the left and a column on the right, and only then transposed."""
    x, y = op.input("X"), op.input("Y")
    left = pd.reshape(x, [1, *x.sizes]) if x.rank == 1 else x
    right = pd.reshape(y, [*y.sizes, 1]) if y.rank == 1 else y
    batch, other = left.sizes[:-2], right.sizes[:-2]
    if batch and other and batch != other and math.prod(batch) == math.prod(other):
        right = pd.reshape(right, [*batch, *right.sizes[-2:]])  # matrices pair up in order
    out = pd.matmul(left, right, transpose_x=op.attr("transpose_X"), transpose_y=op.attr("transpose_Y"))
    shape = list(out.sizes)
    if x.rank == 1 and shape[-2] == 1:
        del shape[-2]
    if y.rank == 1 and shape[-1] == 1:
        del shape[-1]
    return pd.scale(out if len(shape) == out.rank else pd.reshape(out, shape), op.attr("alpha"))


def _as_matrix(x: Term, op: Call, attr: str) -> Term:
    split = op.attr(attr)
    require(0 < split < x.rank, f"{attr} must be from 1 to {x.rank - 1}, found {split}")
    return pd.reshape(x, [math.prod(x.sizes[:split]), math.prod(x.sizes[split:])])


@legacy_kernel("mul")
def mul(op: Call) -> Term:
    x, y = op.input("X"), op.input("Y")
    out = pd.matmul(_as_matrix(x, op, "x_num_col_dims"), _as_matrix(y, op, "y_num_col_dims"))
    return pd.reshape(out, [*x.sizes[: op.attr("x_num_col_dims")], *y.sizes[op.attr("y_num_col_dims") :]])


@legacy_kernel("fc")
def fc(op: Call) -> Term:
    x, weight = op.input("Input"), op.input("W")
    require(weight.rank == 2, f"W must have rank 2, found {weight.type}")
    expect_choice(op.attr("activation_type"), ("", "relu"), "activation_type")
    if op.attr("padding_weights"):
        ends = [size - 4 for size in weight.sizes]
        weight = pd.slice(weight, [0, 0], ends, axes=[0, 1], infer_flags=[1, 1], decrease_axis=[])
    out = pd.matmul(_as_matrix(x, op, "in_num_col_dims"), weight)
    out = pd.reshape(out, [*x.sizes[: op.attr("in_num_col_dims")], weight.sizes[1]])
    if (bias := op.optional("Bias")) is not None:
        out = out + pd.reshape(bias, [weight.sizes[1]])
    return pd.relu(out) if op.attr("activation_type") else out


@legacy_kernel("bmm")
def bmm(op: Call) -> Term:
    return pd.bmm(op.input("X"), op.input("Y"))


@legacy_kernel("mv")
def mv(op: Call) -> Term:
    return pd.mv(op.input("X"), op.input("Vec"))


@legacy_kernel("dot")
def dot(op: Call) -> Term:
    return pd.dot(op.input("X"), op.input("Y"))


@legacy_kernel("addmm")
def addmm(op: Call) -> Term:
    return pd.addmm(
        op.input("Input"), op.input("X"), op.input("Y"), beta=op.attr("Beta"), alpha=op.attr("Alpha")
    )


@legacy_kernel("kron")
def kron(op: Call) -> Term:
    return pd.kron(op.input("X"), op.input("Y"))


@legacy_kernel("cross")
def cross(op: Call) -> Term:
    return pd.cross(op.input("X"), op.input("Y"), axis=op.attr("dim"))


@legacy_kernel("bilinear_tensor_product")
def bilinear_tensor_product(op: Call) -> Term:
    return pd.bilinear(op.input("X"), op.input("Y"), op.input("Weight"), op.optional("Bias"))
