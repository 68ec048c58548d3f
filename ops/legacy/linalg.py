"""Linear algebra, as in `paddle.linalg`."""

import math

from pirtool.ops.core.errors import require
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import settings
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.symbols.shapes import axis_index, expect_choice


@legacy_kernel("matrix_power", "renorm", "spectral_norm", "triangular_solve", "cholesky_solve")
@legacy_kernel("svd", "qr", "eig", "eigh", "eigvals", "lu_unpack")
def same_names(op: Call) -> Outputs:
    """Run the PIR op of the same name, which has the same operands, attributes and results."""
    results = emit(op.type, *map(op.input, op.schema.inputs), **settings(op))
    return dict(zip(op.schema.outputs, results, strict=True))


# Products of matrices and vectors.


@legacy_kernel("matmul_v2")
def matmul_v2(op: Call) -> Term:
    return pd.matmul(
        op.input("X"), op.input("Y"), transpose_x=op.attr("trans_x"), transpose_y=op.attr("trans_y")
    )


@legacy_kernel("matmul")
def matmul(op: Call) -> Term:
    """Multiply matrices.

    A vector is a row on the left and a column on the right, and only then transposed.
    """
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


# Einstein summation.


@legacy_kernel("einsum")
def einsum(op: Call) -> Outputs:
    operands = op.inputs("Operands")
    # Paddle gives XShape only the operands' shapes. With their data too, einsum_grad needs no InnerCache.
    return {"Out": pd.einsum(operands, equation=op.attr("equation")), "XShape": operands}


# Triangles and diagonals, and the linear algebra of square matrices.


@legacy_kernel("tril_triu")
def tril_triu(op: Call) -> Term:
    return (pd.tril if op.attr("lower") else pd.triu)(op.input("X"), diagonal=op.attr("diagonal"))


@legacy_kernel("diagonal")
def diagonal(op: Call) -> Term:
    return pd.diagonal(op.input("Input"), **{name: op.attr(name) for name in ("offset", "axis1", "axis2")})


@legacy_kernel("trace")
def trace(op: Call) -> Term:
    """Sum a diagonal. The earlier axis holds the rows, whichever attribute names it."""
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


# Ranks, determinants, and chains of products.


@legacy_kernel("matrix_rank")
def matrix_rank(op: Call) -> Term:
    x, tolerance, attrs = op.input("X"), op.optional("TolTensor"), settings(op)
    tol = attrs.pop("tol")
    rank = pd.matrix_rank_tol(x, tolerance, **attrs) if tolerance else pd.matrix_rank(x, tol=tol, **attrs)
    return pd.cast(rank, dtype="int32")


@legacy_kernel("slogdeterminant")
def slogdeterminant(op: Call) -> Term:
    return pd.slogdet(op.input("Input"))


@legacy_kernel("multi_dot")
def multi_dot(op: Call) -> Term:
    return pd.multi_dot(op.inputs("X"))


# Norms, and scaling by them.


@legacy_kernel("p_norm")
def p_norm(op: Call) -> Term:
    return pd.p_norm(
        op.input("X"), **{name: op.attr(name) for name in ("porder", "axis", "keepdim", "asvector")}
    )


@legacy_kernel("frobenius_norm")
def frobenius_norm(op: Call) -> Term:
    axes = [] if op.attr("reduce_all") else op.ints("dim")
    return pd.frobenius_norm(op.input("X"), axes, keep_dim=op.attr("keep_dim"))


@legacy_kernel("dist")
def dist(op: Call) -> Term:
    return pd.dist(op.input("X"), op.input("Y"), p=op.attr("p"))


@legacy_kernel("squared_l2_norm")
def squared_l2_norm(op: Call) -> Term:
    return pd.squared_l2_norm(op.input("X"))


@legacy_kernel("norm")
def norm(op: Call) -> Outputs:
    out, length = emit("norm", op.input("X"), axis=op.attr("axis"), epsilon=op.attr("epsilon"))
    return {"Out": out, "Norm": length}


@legacy_kernel("clip_by_norm")
def clip_by_norm(op: Call) -> Term:
    return pd.clip_by_norm(op.input("X"), max_norm=op.attr("max_norm"))


# Decompositions and least squares.


@legacy_kernel("eigvalsh")
def eigvalsh(op: Call) -> Outputs:
    values, vectors = emit("eigvalsh", op.input("X"), uplo=op.attr("UPLO"), is_test=op.attr("is_test"))
    return {"Eigenvalues": values, "Eigenvectors": vectors}


@legacy_kernel("lu")
def lu(op: Call) -> Outputs:
    factors, pivots, status = emit("lu", op.input("X"))
    return {"Out": factors, "Pivots": pivots, "Infos": status if status.rank else pd.reshape(status, [1])}


@legacy_kernel("lstsq")
def lstsq(op: Call) -> Outputs:
    """Solve by least squares. Paddle 2.6 gives the residuals of every tall matrix, whatever its rank."""
    x, y = op.input("X"), op.input("Y")
    results = emit("lstsq", x, y, op.attr("rcond"), driver=op.attr("driver"))
    rows, columns = x.shape[-2:]
    if op.attr("driver") != "gels" and rows is not None and columns is not None and rows > columns:
        results[1] = pd.sum(pd.square(pd.matmul(x, results[0]) - y), [y.rank - 2])
    return dict(zip(op.schema.outputs, results, strict=True))
