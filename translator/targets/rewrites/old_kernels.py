"""Lowerings around the faults and gaps in the kernels of Paddle-Lite and FastDeploy."""

from typing import Any

from pirtool.ops.core.types import TensorType
from pirtool.ops.notation.algebra import dim, dims, entries, size_product, static_int, static_ints
from pirtool.ops.notation.terms import Ints, Term, emit, pd
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.slice_bounds import mirrored, ranges
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.targets.rewrites.formulas import broadcast
from pirtool.translator.targets.rewrites.movement import counting, moved, part

OLD_KERNELS = Lowerings()

COMPARISONS = ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
_LONGEST_AXIS = 2**30
_EQUAL_WITHIN = 1e-8  # how close two floats are when Paddle calls them equal


def _again(site: Site, *operands: Any, **changed: Any) -> list[Any]:
    return emit(site.definition.signature.pure_name, *operands, **site.attrs | changed)


@OLD_KERNELS.at_site_of("equal", "not_equal")
def equality_by_order(site: Site) -> Term:
    """Lite only subtracts, so that no infinity equals itself."""
    x, y = site.operands()
    decline_unless(x.is_float and y.is_float)
    is_same = pd.logical_and(pd.less_equal(x, y), pd.greater_equal(x, y))
    is_equal = pd.logical_or(is_same, pd.less_than(pd.abs(x - y), _EQUAL_WITHIN))
    return pd.logical_not(is_equal) if "not" in site.op.name else is_equal


@OLD_KERNELS.at_site_of(*COMPARISONS, "logical_and", "logical_or", "logical_xor", "bitwise_and", "divide")
def on_equal_shapes(site: Site) -> Any:
    x, y = site.operands()
    decline_unless(x.shape != y.shape)
    return _again(site, *broadcast(x, y))[0]


@OLD_KERNELS.at_site_of("floor_divide")
def exact_division(op: PirOp) -> Term:
    """Their `floordiv` rounds towards zero. What is left after the remainder divides without rounding."""
    x, y = op.operands()
    if x.is_float:
        return pd.floor(x / y)
    whole = {"X": x - pd.remainder(x, y), "Y": y}
    quotient: Term = op.write("elementwise_div", whole, {"Out": op.result_type()})[0]
    return quotient


@OLD_KERNELS.at_site_of("slice")
def slice_from_the_start(site: Site) -> Any:
    x, starts, ends = site.operands()
    decline_unless(isinstance(x.type, TensorType))
    clamped = [
        pd.maximum(dim(x, axis) + max(start, -_LONGEST_AXIS), 0)
        if isinstance(start, int) and start < -1 and x.shape[axis] is None
        else start
        for axis, start in zip(site.attrs["axes"], entries(starts), strict=True)
    ]
    return _again(site, x, clamped, ends)[0]


@OLD_KERNELS.of("strided_slice")
def strides_by_gathers(x: Term, starts: Ints, ends: Ints, steps: Ints, *, axes: list[int]) -> Term:
    for given in ranges(x, axes, starts, ends, steps):
        decline_unless(isinstance(given.step, int))
        span = given if given.ascends else mirrored(given)
        x = part(x if given.ascends else pd.flip(x, axis=[span.axis]), span.axis, span.start, span.end)
        if span.step != 1:
            x = pd.gather(x, pd.arange(0, dim(x, span.axis), span.step, dtype="int64"), span.axis)
    return x


@OLD_KERNELS.of("matmul")
def matmul_of_matrices(x: Term, y: Term, *, transpose_x: bool, transpose_y: bool) -> Term:
    if x.rank == y.rank == 1:
        return pd.sum(x * y, [0])
    if x.rank == 1:
        return pd.squeeze(pd.matmul(pd.unsqueeze(x, [0]), y, transpose_y=transpose_y), [y.rank - 2])
    decline_unless(y.rank == 1)
    return pd.squeeze(pd.matmul(x, pd.unsqueeze(y, [1]), transpose_x=transpose_x), [x.rank - 1])


@OLD_KERNELS.of("matmul")
def matmul_of_equal_batches(x: Term, y: Term, *, transpose_x: bool, transpose_y: bool) -> Term:
    decline_unless(min(x.rank, y.rank) > 1 and x.shape[:-2] != y.shape[:-2])
    rank = max(x.rank, y.rank)
    left, right = ([*[1] * (rank - side.rank), *dims(side)] for side in (x, y))
    batch = [_stretched(m, n) for m, n in zip(left[:-2], right[:-2], strict=True)]
    x, y = (pd.expand(side, [*batch, *sizes[-2:]]) for side, sizes in ((x, left), (y, right)))
    return pd.matmul(x, y, transpose_x=transpose_x, transpose_y=transpose_y)


def _stretched(m: Any, n: Any) -> Any:
    if isinstance(m, Term) and isinstance(n, Term):
        return pd.maximum(m, n)
    return n if m == 1 or (isinstance(m, Term) and n != 1) else m


@OLD_KERNELS.of("softmax")
def softmax_along_the_last_axis(x: Term, *, axis: int) -> Term:
    decline_unless(x.rank > 1)
    return moved(pd.softmax(moved(x, axis, -1), axis=-1), -1, axis)


@OLD_KERNELS.of("scatter_nd_add")
def scatter_into_a_column(x: Term, index: Term, updates: Term) -> Term:
    decline_unless(x.rank == 1 and index.rank > 1)
    column = pd.scatter_nd_add(pd.unsqueeze(x, [1]), index, pd.unsqueeze(updates, [updates.rank]))
    return pd.squeeze(column, [1])


@OLD_KERNELS.at_site_of("topk")
def largest_along_the_last_axis(site: Site) -> tuple[Term, Term]:
    (x, k), largest = site.operands(), site.attrs["largest"]
    decline_unless(x.is_float and x.rank)
    axis = site.attrs["axis"] % x.rank
    values, places = _again(
        site, moved(x if largest else -x, axis, -1), k, axis=-1, largest=True, sorted=True
    )
    return moved(values if largest else -values, -1, axis), moved(places, -1, axis)


@OLD_KERNELS.of("expand")
def expand_to_the_same_rank(x: Term, shape: Ints) -> Term:
    count = shape.sizes[0] if isinstance(shape, Term) else len(shape)
    decline_unless(count > x.rank > 0)
    return pd.expand(pd.unsqueeze(x, list(range(count - x.rank))), shape)


@OLD_KERNELS.at_site_of("cumsum")
def cumsum_by_flips(site: Site) -> Term:
    (x, axis), attrs = site.operands(), site.attrs
    decline_unless(x.rank and not attrs["flatten"] and (attrs["exclusive"] or attrs["reverse"]))
    axis = static_int(axis, "axis") % x.rank
    x = pd.flip(x, axis=[axis]) if attrs["reverse"] else x
    sums = _again(site, x, axis, exclusive=False, reverse=False)[0]
    if attrs["exclusive"]:
        zeros = pd.full_like(part(sums, axis, 0, 1), 0, dtype=sums.dtype)
        if all((size or 1) == 1 for size in x.shape):  # Paddle hands a single element back
            is_single = pd.expand(pd.equal(pd.numel(x), 1), dims(zeros))
            zeros = pd.where(is_single, part(sums, axis, 0, 1), zeros)
        sums = pd.gather(pd.concat([zeros, sums], axis), counting(dim(x, axis)), axis)
    return pd.flip(sums, axis=[axis]) if attrs["reverse"] else sums


@OLD_KERNELS.at_site_of("sum", "mean", "max", "min", "prod")
def reduction_of_rank_three(site: Site) -> Term:
    """One axis at a time, with the axes on each side of it merged."""
    x, listed = site.operands()
    decline_unless(x.rank > 4 and x.dtype == site.op.results[0].dtype)
    listed = [] if site.attrs.get("reduce_all") else static_ints(listed, "axis")
    axes, sizes = sorted({axis % x.rank for axis in listed}) or list(range(x.rank)), dims(x)
    for axis in axes:
        merged = [size_product(sizes[:axis]), sizes[axis], size_product(sizes[axis + 1 :])]
        x = emit(site.op.name, pd.reshape(x, merged), [1], keepdim=True)[0]
        sizes[axis] = 1
    return pd.reshape(x, [n for axis, n in enumerate(sizes) if site.attrs["keepdim"] or axis not in axes])


@OLD_KERNELS.of("depthwise_conv2d_transpose")
def as_a_grouped_convolution(*operands: Any, **attrs: Any) -> Term:
    return pd.conv2d_transpose(*operands, **attrs)


@OLD_KERNELS.at_site_of("add", "multiply")
def arithmetic_on_bools(site: Site) -> Term:
    x, y = site.operands()
    decline_unless(x.dtype == y.dtype == "bool")
    return pd.logical_or(x, y) if "add" in site.op.name else pd.logical_and(x, y)
