"""Ops that add a border around a tensor. In `pad3d`, a negative margin cuts elements off."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, dims, entries, reshape_like, size_product, zeros_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import expect_choice, expect_rank, total
from pirtool.ops.core.terms import Ints, Scalar, Term, pd
from pirtool.ops.core.types import Array, Dim, Number, TensorType
from pirtool.ops.pir.slicing import END

T = TypeVar("T")

_NUMPY_MODES: dict[str, Any] = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}
# pad3d lists its margins from the last spatial axis to the first.
_SPATIAL_AXES = {"NCDHW": (4, 3, 2), "NDHWC": (3, 2, 1)}


def _margins(axes: Sequence[int], paddings: Sequence[T]) -> dict[int, tuple[T, T]]:
    require(len(paddings) == 2 * len(axes), f"expected {2 * len(axes)} paddings, found {len(paddings)}")
    return {axis: (paddings[2 * i], paddings[2 * i + 1]) for i, axis in enumerate(axes)}


def _padded_type(x: TensorType, margins: Mapping[int, tuple[Dim, Dim]]) -> TensorType:
    shape = [total([size, *margins.get(axis, ())]) for axis, size in enumerate(x.shape)]
    require(all(size is None or size >= 0 for size in shape), f"the paddings cut off more than {x} has")
    return x.with_shape(shape)


def _padded(x: Array, margins: Mapping[int, tuple[int, int]], **how: Any) -> Array:
    pairs = [margins.get(axis, (0, 0)) for axis in range(x.ndim)]
    if not np.any(pairs):
        return x
    grown: Array = np.pad(x, np.maximum(pairs, 0), **how)
    return grown[tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in pairs)]


@infer("pad")
def infer_pad(x: TensorType, pad_value: Number | None, *, paddings: list[int]) -> TensorType:
    require(min(paddings, default=0) >= 0, f"the paddings must not be negative, found {paddings}")
    return _padded_type(x, _margins(range(x.rank), paddings))


@kernel("pad")
def pad(x: Array, pad_value: Number, *, paddings: list[int]) -> Array:
    return _padded(
        x, _margins(range(x.ndim), paddings), constant_values=np.asarray(pad_value).astype(x.dtype)
    )


def _without_border(g: Term, margins: Mapping[int, tuple[int, int]]) -> Term:
    if cut := {axis: pair for axis, pair in margins.items() if max(pair) > 0}:
        starts = [max(before, 0) for before, _ in cut.values()]
        ends = [-after if after > 0 else END for _, after in cut.values()]
        g = pd.slice(g, starts, ends, axes=list(cut), infer_flags=[1] * len(cut))
    restored = [max(-margin, 0) for axis in range(g.rank) for margin in margins.get(axis, (0, 0))]
    return pd.pad(g, 0.0, paddings=restored) if any(restored) else g


@gradient("pad")
def pad_grad(g: Term, out: Term, x: Term, pad_value: Scalar, *, paddings: list[int]) -> Gradients:
    inner = _without_border(g, _margins(range(x.rank), paddings))
    if not isinstance(pad_value, Term):
        return inner, None
    border = pd.pad(zeros_like(x), 1.0, paddings=paddings)
    return inner, reshape_like(pd.sum(g * border, []), pad_value)


@infer("pad3d")
def infer_pad3d(x: TensorType, paddings: list[Dim], *, mode: str, data_format: str, **_: Any) -> TensorType:
    expect_rank(x, 5)
    expect_choice(mode, ["constant", *_NUMPY_MODES], "mode")
    expect_choice(data_format, _SPATIAL_AXES, "data_format")
    margins = _margins(_SPATIAL_AXES[data_format], paddings)
    for axis, pair in margins.items():
        size, widest = x.shape[axis], max(margin or 0 for margin in pair)
        if size is not None and widest > 0:
            needed = {"constant": 0, "reflect": widest + 1}.get(mode, 1)
            require(
                size >= needed, f"{mode} padding by {widest} needs {needed} elements on axis {axis} of {x}"
            )
    return _padded_type(x, margins)


@kernel("pad3d")
def pad3d(x: Array, paddings: list[int], *, mode: str, pad_value: float, data_format: str) -> Array:
    margins = _margins(_SPATIAL_AXES[data_format], paddings)
    if mode == "constant":
        return _padded(x, margins, constant_values=np.asarray(pad_value).astype(x.dtype))
    return _padded(x, margins, mode=_NUMPY_MODES[mode])


@gradient("pad3d")
def pad3d_grad(
    g: Term, out: Term, x: Term, paddings: Ints, *, mode: str, data_format: str, **_: Any
) -> Gradients:
    if mode != "constant":
        return _summed_into_sources(g, x, paddings, mode, min(_SPATIAL_AXES[data_format])), None
    margins = entries(paddings)
    known = [margin for margin in margins if isinstance(margin, int)]
    if len(known) == len(margins):
        return _without_border(g, _margins(_SPATIAL_AXES[data_format], known)), None
    negated = -paddings if isinstance(paddings, Term) else [-margin for margin in margins]
    return pd.pad3d(g, negated, data_format=data_format), None


def _summed_into_sources(g: Term, x: Term, paddings: Ints, mode: str, first: int) -> Term:
    """Padding the positions themselves tells which element of `x` each result is a copy of."""
    sizes = dims(x)[first : first + 3]
    positions = pd.arange(*(as_tensor(n, "int64") for n in (0, size_product(sizes), 1)), dtype="int64")
    sources = pd.flatten(pd.pad3d(pd.reshape(positions, [1, 1, *sizes]), paddings, mode=mode))
    spatial = {"start_axis": first, "stop_axis": first + 2}
    summed = pd.index_add(pd.flatten(zeros_like(x), **spatial), sources, pd.flatten(g, **spatial), axis=first)
    return reshape_like(summed, x)
