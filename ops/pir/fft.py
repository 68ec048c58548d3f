"""Fourier transforms, and cutting a signal into frames."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, complex_dtype, real_dtype
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.notation.algebra import as_tensor, cast, dim, reshape_like
from pirtool.ops.notation.pieces import along, padded_like, positions
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_choice, expect_complex, expect_part, expect_rank, merge_shapes

# The adjoint of a transform runs the other way with the same factor, which there has the opposite name.
_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _transformed(x: TensorType, axes: list[int], normalization: str, dtype: str, last: Dim) -> TensorType:
    """Return the type of a transform that leaves `last` points along the last of its axes."""
    expect_choice(normalization, _OPPOSITE, "normalization")
    require(
        all(x.shape[axis] != 0 for axis in axes) and last != 0, f"there are no points to transform in {x}"
    )
    return TensorType(dtype, (*x.shape[: axes[-1]], last, *x.shape[axes[-1] + 1 :]))


def _last_length(x: TensorType, axes: list[int]) -> Dim:
    # Paddle's Python API resolves a negative axis; its kernels read out of bounds on one.
    are_valid = axes and len(set(axes)) == len(axes) and all(0 <= axis < x.rank for axis in axes)
    require(are_valid, f"axes must be distinct and from 0 to {x.rank - 1}, found {axes}")
    return x.shape[axes[-1]]


def _scipy_fft(
    name: str, x: Array, axes: list[int], normalization: str, sizes: list[int] | None = None
) -> Array:
    import scipy.fft

    return np.asarray(getattr(scipy.fft, name)(x, sizes, axes, normalization))


def _adjoint(axes: list[int], normalization: str, forward: bool) -> dict[str, Any]:
    return {"axes": axes, "normalization": _OPPOSITE[normalization], "forward": not forward}


@infer("fft_c2c")
def infer_fft_c2c(x: TensorType, *, axes: list[int], normalization: str, **_: object) -> TensorType:
    expect_complex(x)
    return _transformed(x, axes, normalization, x.dtype, _last_length(x, axes))


@kernel("fft_c2c")
def fft_c2c(x: Array, *, axes: list[int], normalization: str, forward: bool) -> Array:
    return _scipy_fft("fftn" if forward else "ifftn", x, axes, normalization)


@gradient("fft_c2c")
def fft_c2c_grad(g: Term, out: Term, x: Term, **attrs: Any) -> Gradients:
    return (pd.fft_c2c(g, **_adjoint(**attrs)),)


@infer("fft_r2c")
def infer_fft_r2c(
    x: TensorType, *, axes: list[int], normalization: str, onesided: bool, **_: object
) -> TensorType:
    expect_part(x)
    length = _last_length(x, axes)
    last = length // 2 + 1 if onesided and length is not None else length
    return _transformed(x, axes, normalization, complex_dtype(x.dtype), last)


@kernel("fft_r2c")
def fft_r2c(x: Array, *, onesided: bool, axes: list[int], normalization: str, forward: bool) -> Array:
    if onesided:
        return _scipy_fft("rfftn" if forward else "ihfftn", x, axes, normalization)
    return fft_c2c(x, axes=axes, normalization=normalization, forward=forward)


@gradient("fft_r2c")
def fft_r2c_grad(g: Term, out: Term, x: Term, *, onesided: bool, **attrs: Any) -> Gradients:
    whole = padded_like(g, x, attrs["axes"][-1]) if onesided else g
    return (pd.real(pd.fft_c2c(whole, **_adjoint(**attrs))),)


@infer("fft_c2r")
def infer_fft_c2r(
    x: TensorType, *, axes: list[int], normalization: str, last_dim_size: int, **_: object
) -> TensorType:
    expect_complex(x)
    length = _last_length(x, axes)
    require(last_dim_size >= 0, f"last_dim_size must not be negative, found {last_dim_size}")
    if last_dim_size and length not in (None, last_dim_size // 2 + 1):
        raise Unsupported(
            f"last_dim_size {last_dim_size} needs {last_dim_size // 2 + 1} points, found {length}"
        )
    last = last_dim_size or (None if length is None else 2 * length - 2)
    return _transformed(x, axes, normalization, real_dtype(x.dtype), last)


@kernel("fft_c2r")
def fft_c2r(x: Array, *, axes: list[int], normalization: str, forward: bool, last_dim_size: int) -> Array:
    sizes = [*(x.shape[axis] for axis in axes[:-1]), last_dim_size or 2 * x.shape[axes[-1]] - 2]
    return _scipy_fft("hfftn" if forward else "irfftn", x, axes, normalization, sizes)


@gradient("fft_c2r")
def fft_c2r_grad(g: Term, out: Term, x: Term, *, last_dim_size: int, **attrs: Any) -> Gradients:
    """Transform the gradient back, and count each mirrored point twice.

    Each point also stands for its mirror image, but for those that are their own.
    """
    axis = attrs["axes"][-1]
    frequencies = positions(dim(x, axis))
    is_mirrored = pd.logical_and(
        pd.greater_than(frequencies, 0), pd.less_than(frequencies * 2, as_tensor(dim(g, axis), "int64"))
    )
    weights = cast(cast(is_mirrored, g.dtype) + 1.0, x.dtype)
    return (pd.fft_r2c(g, **_adjoint(**attrs), onesided=True) * along(weights, axis, x.rank),)


def _check_framing(hop_length: int, axis: int) -> None:
    require(hop_length > 0, f"hop_length must be positive, found {hop_length}")
    expect_choice(axis, (0, -1), "axis")


def _replaced(shape: Shape, axis: int, count: int, replacement: Shape) -> Shape:
    """Replace the first or the last `count` dimensions. At the end, the replacement is mirrored too."""
    return (*replacement, *shape[count:]) if axis == 0 else (*shape[:-count], *replacement[::-1])


@infer("frame")
def infer_frame(x: TensorType, *, frame_length: int, hop_length: int, axis: int) -> TensorType:
    _check_framing(hop_length, axis)
    require(x.rank, f"x must have rank 1 or more, found {x}")
    length = x.shape[axis]
    fits = frame_length > 0 and (length is None or frame_length <= length)
    require(fits, f"frame_length must be from 1 to the length of the signal in {x}, found {frame_length}")
    count = None if length is None else 1 + (length - frame_length) // hop_length
    return x.with_shape(_replaced(x.shape, axis, 1, (count, frame_length)))


@kernel("frame")
def frame(x: Array, *, frame_length: int, hop_length: int, axis: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(x, frame_length, axis)
    if axis == 0:
        return np.moveaxis(windows[::hop_length], -1, 1)
    return windows[..., ::hop_length, :].swapaxes(-1, -2)


@gradient("frame")
def frame_grad(g: Term, out: Term, x: Term, *, hop_length: int, axis: int, **_: object) -> Gradients:
    within = 1 if axis == 0 else g.rank - 2
    if (gap := hop_length - (g.shape[within] or hop_length)) > 0:  # Paddle 2.6 refuses gaps between frames
        g = pd.pad(g, 0.0, paddings=[side * (at == within) for at in range(g.rank) for side in (0, gap)])
    return (padded_like(pd.overlap_add(g, hop_length=hop_length, axis=axis), x, axis),)


def _frames_and_length(x: TensorType | Term | Array, axis: int) -> tuple[Dim, Dim]:
    return (x.shape[0], x.shape[1]) if axis == 0 else (x.shape[-1], x.shape[-2])


@infer("overlap_add")
def infer_overlap_add(x: TensorType, *, hop_length: int, axis: int) -> TensorType:
    _check_framing(hop_length, axis)
    require(x.rank >= 2, f"x must have rank 2 or more, found {x}")
    count, length = _frames_and_length(x, axis)
    require(count != 0, f"there must be at least one frame, found {x}")
    total = None if count is None or length is None else (count - 1) * hop_length + length
    return x.with_shape(_replaced(x.shape, axis, 2, (total,)))


@kernel("overlap_add")
def overlap_add(x: Array, *, hop_length: int, axis: int) -> Array:
    frames = x if axis == 0 else x.T
    count, length = frames.shape[:2]
    out = np.zeros(((count - 1) * hop_length + length, *frames.shape[2:]), x.dtype)
    for index, one in enumerate(frames):
        out[index * hop_length :][:length] += one
    return out if axis == 0 else out.T


@gradient("overlap_add")
def overlap_add_grad(g: Term, out: Term, x: Term, *, hop_length: int, axis: int) -> Gradients:
    if (length := _frames_and_length(x, axis)[1]) is not None:
        return (pd.frame(g, frame_length=length, hop_length=hop_length, axis=axis),)
    starts, offsets = positions(dim(x, axis)) * hop_length, positions(dim(x, 1 if axis == 0 else -2))
    rows, columns = (starts, offsets) if axis == 0 else (offsets, starts)
    places = pd.reshape(pd.unsqueeze(rows, [1]) + columns, [-1])
    return (reshape_like(pd.index_select(g, places, axis=axis % g.rank), x),)


@composite("stft")
def stft(x: Term, window: Term, *, n_fft: int, hop_length: int, normalized: bool, onesided: bool) -> Term:
    expect_rank(x.tensor_type, 2)
    merge_shapes(window.shape, [n_fft], "the shapes of the window and of a frame")
    frames = pd.frame(x, frame_length=n_fft, hop_length=hop_length) * pd.unsqueeze(window, [1])
    normalization = "ortho" if normalized else "backward"
    return pd.fft_r2c(frames, axes=[1], normalization=normalization, forward=True, onesided=onesided)
