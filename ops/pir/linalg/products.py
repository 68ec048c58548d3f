"""Products of matrices and vectors."""

import math
from dataclasses import dataclass

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, product, show_shape
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.notation.algebra import constant, dim, dims, size_product, sum_like
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.numerics.equations import parse_equation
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
    """The gradients of a matrix and of the vector that multiplies its rows, or else its columns."""
    spread = pd.unsqueeze(g, [g.rank if along_rows else g.rank - 1])
    for_vector = pd.matmul(pd.unsqueeze(g, [g.rank - 1]), matrix, transpose_y=not along_rows)
    for_matrix = spread * (vector if along_rows else pd.unsqueeze(vector, [1]))
    return for_matrix, pd.sum(for_vector, list(range(g.rank)))


def _unbatched(found: Term, operand: Term, other: Term) -> Term | Broadcast:
    """Only batch dimensions broadcast, so unknown rows and columns need no summing."""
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
    scaled = pd.matmul(x, y) * alpha
    merge_shapes(broadcast(input.shape, scaled.shape), scaled.shape, "the shapes of input and the product")
    # As in BLAS, a zero beta leaves the input unread, whatever it holds.
    return scaled + input * beta if beta else scaled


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


# Einstein summation, as diagonals, sums and one matrix product.


@infer("einsum")
def infer_einsum(
    x: list[TensorType], *, equation: str
) -> tuple[TensorType, list[TensorType], list[TensorType]]:
    parsed = parse_equation(equation, [operand.rank for operand in x])
    sizes: dict[str, Dim] = {}
    for labels, operand in zip(parsed.inputs, x, strict=True):
        own: dict[str, Dim] = {}
        for label, size in zip(labels, operand.shape, strict=True):
            own[label] = merge_dims(own.get(label), size, f"the sizes of '{label}'")
        for label, size in own.items():
            other = sizes.get(label, 1)
            fits = size == other or {size, other} & {1, None}
            require(fits, f"the sizes of '{label}' differ: {other} and {size}")
            (sizes[label],) = broadcast([other], [size])
    out = TensorType(same_dtype(*x), tuple(sizes[label] for label in parsed.output))
    return out, [out.with_shape(())] * len(x), list(x)


@dataclass(frozen=True)
class Labelled:
    """A term with a letter for each axis."""

    term: Term
    labels: str

    def size(self, label: str) -> Size:
        return dim(self.term, self.labels.index(label))

    def without_repeats(self) -> "Labelled":
        for first, label in enumerate(self.labels):
            if (second := self.labels.find(label, first + 1)) > 0:
                taken = pd.diagonal(self.term, axis1=first, axis2=second)
                return Labelled(taken, self.labels.replace(label, "", 2) + label).without_repeats()
        return self

    def summed_to(self, kept: str) -> "Labelled":
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        summed = pd.sum(self.term, axes, dtype=self.term.dtype) if axes else self.term
        return Labelled(summed, "".join(label for label in self.labels if label in kept))

    def ordered(self, labels: str) -> Term:
        if labels == self.labels:
            return self.term
        return pd.transpose(self.term, perm=list(map(self.labels.index, labels)))

    def stretched_to(self, other: "Labelled", labels: str) -> "Labelled":
        """Broadcast those of `labels` that may have size 1 here and another size there."""
        sizes = {}
        for label in labels:
            own, wanted = (side.term.shape[side.labels.index(label)] for side in (self, other))
            if own in (1, None) and wanted != 1:
                size = other.size(label)
                sizes[label] = pd.maximum(self.size(label), size) if own is wanted is None else size
        if not sizes:
            return self
        shape = [sizes[label] if label in sizes else self.size(label) for label in self.labels]
        return Labelled(pd.expand(self.term, shape), self.labels)

    def as_matrices(self, batch: str, rows: str, columns: str) -> Term:
        ordered = self.ordered(batch + rows + columns)
        if len(rows) == len(columns) == 1:
            return ordered
        sides = (size_product(map(self.size, side)) for side in (rows, columns))
        return pd.reshape(ordered, [*map(self.size, batch), *sides])


def _product(x: Labelled, y: Labelled, output: str) -> Labelled:
    x, y = x.summed_to(y.labels + output), y.summed_to(x.labels + output)
    batch = "".join(label for label in output if label in x.labels and label in y.labels)
    rows, columns = ("".join(k for k in side.labels if k in output and k not in batch) for side in (x, y))
    inner = "".join(label for label in x.labels if label not in output)
    x, y = x.stretched_to(y, inner), y.stretched_to(x, inner)  # matmul broadcasts only the batch
    out = pd.matmul(x.as_matrices(batch, rows, inner), y.as_matrices(batch, inner, columns))
    if not len(rows) == len(columns) == 1:
        outer = [dim(out, axis) for axis in range(len(batch))]
        out = pd.reshape(out, [*outer, *map(x.size, rows), *map(y.size, columns)])
    return Labelled(out, batch + rows + columns)


@composite("einsum")
def einsum(x: list[Term], *, equation: str) -> tuple[Term, list[Term], list[Term]]:
    parsed = parse_equation(equation, [operand.rank for operand in x])
    first, *others = (Labelled(*pair).without_repeats() for pair in zip(x, parsed.inputs, strict=True))
    result = _product(first, others[0], parsed.output) if others else first.summed_to(parsed.output)
    return result.ordered(parsed.output), [constant(0, operand.dtype) for operand in x], x
