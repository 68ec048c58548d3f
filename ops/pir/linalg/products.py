"""Products of matrices and vectors."""

import functools
import math

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Shape, TensorType, product, show_shape
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.notation.algebra import dims, size_product, sum_like
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.numerics.window_arrays import for_blas
from pirtool.ops.symbols.shapes import (
    axis_index,
    broadcast,
    expect_rank,
    merge_dims,
    merge_shapes,
    promoted_dtype,
    same_dtype,
)

_FIRST_AXIS_OF_THREE = 9
"""The `axis` with which `cross` takes the first axis whose size is 3."""


def _transposed_if(shape: Shape, transpose: bool) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2]) if transpose and len(shape) > 1 else shape


@infer("matmul")
def infer_matmul(x: TensorType, y: TensorType, *, transpose_x: bool, transpose_y: bool) -> TensorType:
    require(x.rank and y.rank, f"operands must have rank 1 or more, found {x} and {y}")
    left, right = _transposed_if(x.shape, transpose_x), _transposed_if(y.shape, transpose_y)
    inner = left[-1], right[-2 if y.rank > 1 else -1]
    if inner[0] != inner[1]:
        merge_dims(*inner, f"the inner dimensions of {show_shape(left)} times {show_shape(right)}")
    columns = right[-1:] if y.rank > 1 else ()
    return TensorType(promoted_dtype(x, y), (*broadcast(left[:-2], right[:-2]), *left[-2:-1], *columns))


@kernel("matmul")
def matmul(x: Array, y: Array, *, transpose_x: bool, transpose_y: bool) -> Array:
    dtype = np.result_type(x.dtype, y.dtype)
    if dtype == np.float16:  # which BLAS lacks
        x, y = x.astype(np.float32), y.astype(np.float32)
    x = x.swapaxes(-1, -2) if transpose_x and x.ndim > 1 else x
    y = y.swapaxes(-1, -2) if transpose_y and y.ndim > 1 else y
    if x.ndim > 2 and y.ndim == 2:  # one large product in place of one for each matrix in the batch
        rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
        return np.asarray(rows @ y, dtype).reshape(*x.shape[:-1], y.shape[1])
    return np.asarray(for_blas(x) @ for_blas(y), dtype)


@gradient("matmul")
def matmul_grad(g: Term, out: Term, x: Term, y: Term, *, transpose_x: bool, transpose_y: bool) -> Gradients:
    if x.rank == y.rank == 1:
        return g * y, g * x
    if y.rank == 1:
        return _vector_grads(g, x, y, along_rows=not transpose_x)
    if x.rank == 1:
        return _vector_grads(g, y, x, along_rows=transpose_y)[::-1]
    if transpose_x:
        for_x = pd.matmul(y, g, transpose_x=transpose_y, transpose_y=True)
    else:
        for_x = pd.matmul(g, y, transpose_y=not transpose_y)
    rows = x
    if y.rank == 2 < x.rank and not transpose_x:  # a layer's weight: the product itself sums the batch
        rows, g = (pd.flatten(term, start_axis=0, stop_axis=x.rank - 2) for term in (x, g))
    if transpose_y:
        for_y = pd.matmul(g, rows, transpose_x=True, transpose_y=transpose_x)
    else:
        for_y = pd.matmul(rows, g, transpose_x=not transpose_x)
    return _unbatched(for_x, x, y), _unbatched(for_y, y, x)


def _vector_grads(g: Term, matrix: Term, vector: Term, along_rows: bool) -> tuple[Term, Term]:
    """Return the gradients of a matrix and of the vector that multiplies its rows, or else its columns."""
    spread = pd.unsqueeze(g, [g.rank if along_rows else g.rank - 1])
    for_vector = pd.matmul(pd.unsqueeze(g, [g.rank - 1]), matrix, transpose_y=not along_rows)
    for_matrix = spread * (vector if along_rows else pd.unsqueeze(vector, [1]))
    return for_matrix, pd.sum(for_vector, list(range(g.rank)))


def _unbatched(found: Term, operand: Term, other: Term) -> Term | Broadcast:
    """Sum a gradient back over the batch. Only that broadcasts, so unknown rows and columns need no sum."""
    pairs = zip(reversed(operand.shape[:-2]), reversed(other.shape[:-2]), strict=False)
    if any(size in (1, None) and other_size != 1 for size, other_size in pairs):
        return Broadcast(found)
    extra = found.rank - operand.rank
    return pd.sum(found, list(range(extra))) if extra else found


@composite("bmm")
def bmm(x: Term, y: Term) -> Term:
    expect_rank(x.tensor_type, 3)
    expect_rank(y.tensor_type, 3, "y")
    merge_dims(x.shape[0], y.shape[0], "the batch sizes")
    return pd.matmul(x, y)


@composite("mv")
def mv(x: Term, vec: Term) -> Term:
    expect_rank(x.tensor_type, 2)
    expect_rank(vec.tensor_type, 1, "vec")
    return pd.matmul(x, vec)


@composite("dot")
def dot(x: Term, y: Term) -> Term:
    expect_rank(x.tensor_type, (1, 2))
    merge_shapes(x.shape, y.shape)
    return pd.sum(x * y, [-1], dtype=same_dtype(x.tensor_type, y.tensor_type))


@composite("addmm")
def addmm(input: Term, x: Term, y: Term, *, beta: float, alpha: float) -> Term:
    expect_rank(input.tensor_type, (1, 2), "input")
    expect_rank(x.tensor_type, 2)
    expect_rank(y.tensor_type, 2, "y")
    return _plus_input(pd.matmul(x, y) * alpha, input, beta)


@composite("baddbmm")
def baddbmm(input: Term, x: Term, y: Term, *, beta: float, alpha: float) -> Term:
    expect_rank(input.tensor_type, (2, 3), "input")
    return _plus_input(pd.bmm(x, y) * alpha, input, beta)


def _plus_input(scaled: Term, input: Term, beta: float) -> Term:
    merge_shapes(broadcast(input.shape, scaled.shape), scaled.shape, "the shapes of input and the product")
    # As in BLAS, a zero beta leaves the input unread, whatever it holds.
    return scaled + input * beta if beta else scaled


@composite("multi_dot")
def multi_dot(x: list[Term]) -> Term:
    require(len(x) >= 2, f"there must be at least two operands, found {len(x)}")
    for position, factor in enumerate(x):
        expect_rank(factor.tensor_type, (1, 2) if position in (0, len(x) - 1) else 2, f"operand {position}")
    return functools.reduce(pd.matmul, x)


@composite("bilinear")
def bilinear(x: Term, y: Term, weight: Term, bias: Term | None) -> Term:
    for name, term, rank in (("x", x, 2), ("y", y, 2), ("weight", weight, 3)):
        expect_rank(term.tensor_type, rank, name)
    merge_dims(x.shape[0], y.shape[0], "the batch sizes")
    merge_dims(y.shape[1], weight.shape[2], "the last dimensions of y and weight")
    out = pd.transpose(pd.sum(pd.matmul(x, weight) * y, [2]), perm=[1, 0])
    if bias is None:
        return out
    merge_shapes(bias.shape, (1, weight.shape[0]), "the shapes of bias and one row of the result")
    return out + bias


@infer("kron")
def infer_kron(x: TensorType, y: TensorType) -> TensorType:
    rank = max(x.rank, y.rank)
    left, right = ((1,) * (rank - side.rank) + side.shape for side in (x, y))
    return TensorType(same_dtype(x, y), tuple(map(product, zip(left, right, strict=True))))


@kernel("kron")
def kron(x: Array, y: Array) -> Array:
    rank = max(x.ndim, y.ndim)
    return np.asarray(np.kron(np.array(x, ndmin=rank), np.array(y, ndmin=rank)))


@gradient("kron")
def kron_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    """Split each axis of `g` in two, which makes it a matrix of x's elements by y's."""
    if not x.rank or not y.rank:
        return (g * y, sum_like(g * x, y)) if x.rank else (sum_like(g * y, x), g * x)
    if g.dtype == "float16":  # Paddle has `kron` in float16 on the CPU, but no `matmul`
        g, x, y = (pd.cast(term, dtype="float32") for term in (g, x, y))
    shared = min(x.rank, y.rank)
    left, right = dims(x), dims(y)
    lead = size_product([*left[:-shared], *right[:-shared]])
    pairs = zip(left[-shared:], right[-shared:], strict=True)
    blocks = pd.reshape(g, [lead, *(size for pair in pairs for size in pair)])
    of_x, of_y = list(range(1, blocks.rank, 2)), list(range(2, blocks.rank, 2))
    (of_x if x.rank > y.rank else of_y).insert(0, 0)
    matrix = pd.reshape(pd.transpose(blocks, perm=of_x + of_y), [size_product(left), size_product(right)])
    return (
        pd.reshape(pd.matmul(matrix, pd.reshape(y, [-1])), left),
        pd.reshape(pd.matmul(pd.reshape(x, [-1]), matrix), right),
    )


@infer("cross")
def infer_cross(x: TensorType, y: TensorType, *, axis: int) -> TensorType:
    shape = merge_shapes(x.shape, y.shape)
    candidates = shape if axis == _FIRST_AXIS_OF_THREE or not shape else [shape[axis_index(axis, x.rank)]]
    require(3 in candidates or None in candidates, f"the axis must have size 3, found {show_shape(shape)}")
    return TensorType(same_dtype(x, y), shape)


@kernel("cross")
def cross(x: Array, y: Array, *, axis: int) -> Array:
    return np.cross(x, y, axis=x.shape.index(3) if axis == _FIRST_AXIS_OF_THREE else axis)


@gradient("cross")
def cross_grad(g: Term, out: Term, x: Term, y: Term, *, axis: int) -> Gradients:
    return pd.cross(y, g, axis=axis), pd.cross(g, x, axis=axis)
