"""Ops that repeat a tensor's elements."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.algebra import dims, entries, reshape_like
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import broadcast, expect_rank, same_dtype, stretches
from pirtool.ops.core.terms import Ints, Size, Term, pd
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, product, show_shape


def _stretched(x: Array, shape: Sequence[int]) -> Array:
    # A copy, because BLAS cannot take the zero strides of a view.
    return x if x.shape == tuple(shape) else np.broadcast_to(x, shape).copy()


def _expanded(old: Shape, wanted: Sequence[Dim]) -> list[Any]:
    """A -1 keeps the input's dimension."""
    added = len(wanted) - len(old)
    new = []
    for axis, size in enumerate(wanted):
        have = old[axis - added] if axis >= added else 1
        if axis >= added and (size == -1 or (size is None and have != 1)):
            size = have
        if size is not None and (size < 0 or not stretches(have, size)):
            break
        new.append(size)
    if added < 0 or len(new) < len(wanted):
        raise Invalid(f"a tensor of shape {show_shape(old)} cannot be expanded to {show_shape(wanted)}")
    return new


@infer("expand")
def infer_expand(x: TensorType, shape: list[Dim]) -> TensorType:
    return x.with_shape(_expanded(x.shape, shape))


@kernel("expand")
def expand(x: Array, shape: list[int]) -> Array:
    return _stretched(x, _expanded(x.shape, shape))


@infer("expand_as")
def infer_expand_as(x: TensorType, y: TensorType | None, *, target_shape: list[int]) -> TensorType:
    return x.with_shape(_expanded(x.shape, target_shape if y is None else y.shape))


@kernel("expand_as")
def expand_as(x: Array, y: Array | None, *, target_shape: list[int]) -> Array:
    return expand(x, target_shape if y is None else list(y.shape))


@gradient("expand", "expand_as")
def expand_grad(g: Term, out: Term, x: Term, target: Any, **_: Any) -> Gradients:
    return Broadcast(g), None


def _aligned(sizes: Sequence[Any], rank: int) -> list[Any]:
    return [1] * (rank - len(sizes)) + list(sizes)


@infer("tile")
def infer_tile(x: TensorType, repeat_times: list[Dim]) -> TensorType:
    require(
        all(times is None or times >= 0 for times in repeat_times),
        f"the repeat counts must not be negative, found {repeat_times}",
    )
    rank = max(x.rank, len(repeat_times))
    return x.with_shape(map(product, zip(_aligned(x.shape, rank), _aligned(repeat_times, rank), strict=True)))


@kernel("tile")
def tile(x: Array, repeat_times: list[int]) -> Array:
    return np.tile(x, repeat_times)


@gradient("tile")
def tile_grad(g: Term, out: Term, x: Term, repeat_times: Ints) -> Gradients:
    sizes: list[Size] = _aligned(dims(x), g.rank)
    current = dims(g)
    # One axis at a time, since splitting all at once could pass Paddle's limit on rank.
    for axis, times in enumerate(_aligned(entries(repeat_times), g.rank)):
        if times != 1:
            g = pd.sum(pd.reshape(g, [*sizes[:axis], times, sizes[axis], *current[axis + 1 :]]), [axis])
    return g if g.rank == x.rank else reshape_like(g, x), None


@infer("broadcast_tensors")
def infer_broadcast_tensors(input: list[TensorType]) -> list[TensorType]:
    require(input, "expected at least one tensor, found none")
    return [TensorType(same_dtype(*input), broadcast(*(x.shape for x in input)))] * len(input)


@kernel("broadcast_tensors")
def broadcast_tensors(input: list[Array]) -> list[Array]:
    shape = np.broadcast_shapes(*(x.shape for x in input))
    return [_stretched(x, shape) for x in input]


@gradient("broadcast_tensors")
def broadcast_tensors_grad(g: list[Term], out: list[Term], input: list[Term]) -> Gradients:
    return (list(map(Broadcast, g)),)


@infer("meshgrid")
def infer_meshgrid(inputs: list[TensorType]) -> list[TensorType]:
    require(inputs, "expected at least one tensor, found none")
    for x in inputs:
        expect_rank(x, (0, 1), "each input")
    return [TensorType(same_dtype(*inputs), tuple(x.size for x in inputs))] * len(inputs)


@kernel("meshgrid")
def meshgrid(inputs: list[Array]) -> list[Array]:
    return list(np.meshgrid(*inputs, indexing="ij"))


@gradient("meshgrid")
def meshgrid_grad(g: list[Term], out: list[Term], inputs: list[Term]) -> Gradients:
    def summed(axis: int) -> Term:
        others = [other for other in range(len(inputs)) if other != axis or not inputs[axis].rank]
        return pd.sum(g[axis], others) if others else g[axis]

    return ([summed(axis) for axis in range(len(inputs))],)
