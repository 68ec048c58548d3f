"""Triangles and diagonals, and the linear algebra of square matrices."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.terms import Term, pd


@legacy_kernel("tril_triu")
def tril_triu(op: Call) -> Term:
    return (pd.tril if op.attr("lower") else pd.triu)(op.input("X"), diagonal=op.attr("diagonal"))


@legacy_kernel("diagonal")
def diagonal(op: Call) -> Term:
    return pd.diagonal(op.input("Input"), **{name: op.attr(name) for name in ("offset", "axis1", "axis2")})


@legacy_kernel("trace")
def trace(op: Call) -> Term:
    """The earlier axis holds the rows, whichever attribute names it."""
    x = op.input("Input")
    rows, columns = sorted(axis_index(op.attr(name), x.rank) for name in ("axis1", "axis2"))
    return pd.trace(x, offset=op.attr("offset"), axis1=rows, axis2=columns)


@legacy_kernel("diag_embed")
def diag_embed(op: Call) -> Term:
    return pd.diag_embed(
        op.input("Input"), offset=op.attr("offset"), dim1=op.attr("dim1"), dim2=op.attr("dim2")
    )


@legacy_kernel("diag_v2")
def diag_v2(op: Call) -> Term:
    return pd.diag(op.input("X"), offset=op.attr("offset"), padding_value=op.attr("padding_value"))


@legacy_kernel("inverse")
def inverse(op: Call) -> Term:
    return pd.inverse(op.input("Input"))


@legacy_kernel("solve")
def solve(op: Call) -> Term:
    return pd.solve(op.input("X"), op.input("Y"))


@legacy_kernel("determinant")
def determinant(op: Call) -> Term:
    return pd.det(op.input("Input"))


@legacy_kernel("cholesky")
def cholesky(op: Call) -> Term:
    return pd.cholesky(op.input("X"), upper=op.attr("upper"))
