"""The size and the scales of a resize, which four operands and attributes compete to give."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.types import Dim, TensorType, to_float32
from pirtool.ops.inference.infermeta import operand_type
from pirtool.ops.notation.algebra import as_tensor, cast, dim, entries
from pirtool.ops.notation.terms import Size, Term, emit, pd
from pirtool.ops.symbols.shapes import expect_choice, expect_integer, expect_rank

RANKS = {"nearest": (4, 5), "linear": (3,), "bilinear": (4,), "bicubic": (4,), "trilinear": (5,)}
SIZE_ATTRS = ("out_d", "out_h", "out_w")
OPS = [f"{method}_interp" for method in RANKS]


def spatial_axes(rank: int, data_format: str) -> list[int]:
    expect_choice(data_format, ("NCHW", "NHWC"), "the data format")
    return list(range(2, rank) if data_format == "NCHW" else range(1, rank - 1))


def check_method(x: TensorType, method: str) -> None:
    expect_choice(method, RANKS, "interp_method")
    expect_rank(x, RANKS[method], f"the input of {method} interpolation")
    is_allowed = x.is_float or method == "nearest" or (x.dtype == "uint8" and method != "bicubic")
    require(is_allowed, f"{method} interpolation needs floating-point data, found {x}")


def size_vector(sizes: Sequence[Size]) -> Term:
    """Return sizes as the int32 tensor that `out_size` takes."""
    fixed = [size for size in sizes if not isinstance(size, Term)]
    if len(fixed) == len(sizes):
        return pd.assign_value(shape=[len(sizes)], dtype="int32", values=fixed)
    return pd.stack([as_tensor(size, "int32") for size in sizes], axis=0)


def _elements(tensor: TensorType, lengths: Sequence[int], name: str) -> list[Any]:
    wanted = " or ".join(map(str, sorted(set(lengths))))
    require(
        tensor.rank <= 1 and tensor.size in (*lengths, None),
        f"{name} must hold {wanted} numbers, found {tensor}",
    )
    return list(tensor.known or [None] * (tensor.size or max(lengths)))


def _scales(count: int, scale_tensor: TensorType | None, scale: list[float]) -> list[Any]:
    """Return one factor for each axis, None where it is not known; or none at all."""
    factors: list[Any] = scale
    if scale_tensor is not None:
        factors = _elements(scale_tensor, (1, count), "the scale tensor")
        factors = factors * count if len(factors) == 1 else factors
    require(not factors or len(factors) >= count, f"scale must hold {count} numbers, found {scale}")
    require(all(f is None or 0 < f < math.inf for f in factors), f"scales must be positive, found {factors}")
    return factors[:count]


def whole_product(size: Any, scale: float) -> Any:
    """Return the whole part of the product. The size may be symbolic."""
    if isinstance(size, int):
        return int(size * scale)
    if not _products_agree(None, scale):
        raise Unsupported("the product of an unknown size depends on rounding")
    numerator, denominator = scale.as_integer_ratio()
    return size * numerator // denominator


def new_sizes(
    old: list[Dim],
    out_size: TensorType | None,
    size_tensor: list[TensorType] | None,
    scale_tensor: TensorType | None,
    attrs: dict[str, Any],
) -> tuple[list[Dim], list[Any]]:
    """Return the new sizes, and the scales that set the step between samples, by Paddle's precedence."""
    count = len(old)
    if size_tensor:
        require(len(size_tensor) == count, f"expected {count} size tensors, found {len(size_tensor)}")
        for member in size_tensor:
            expect_integer(member, "each size tensor")
        return [_elements(member, (1,), "each size tensor")[0] for member in size_tensor], []
    scales = _scales(count, scale_tensor, attrs["scale"])
    if out_size is not None:
        expect_integer(out_size, "the output size")
        return _elements(out_size, (count,), "the output size"), scales
    if scales:
        return [
            None if n is None or f is None else whole_product(n, f) for n, f in zip(old, scales, strict=True)
        ], scales
    return [attrs[name] for name in SIZE_ATTRS[-count:]], []


def resized_type(x: TensorType, *settings: Any, **attrs: Any) -> TensorType:
    check_method(x, attrs["interp_method"])
    axes = spatial_axes(x.rank, attrs["data_format"])
    old = [x.shape[axis] for axis in axes]
    require(0 not in old, f"the axes to resize must not be empty, found {x}")
    out_size, size_tensor, scale_tensor = settings
    new, _ = new_sizes(old, out_size, size_tensor, scale_tensor, attrs)
    require(all(size is None or size > 0 for size in new), f"the output size must be positive, found {new}")
    return x.with_shape((*x.shape[: axes[0]], *new, *x.shape[axes[-1] + 1 :]))


def is_resized(old: Sequence[Size], new: Sequence[Size]) -> Size:
    """Return 1 if any size changes, else 0. When none does Paddle copies the input, whatever the scales."""
    pairs = list(zip(old, new, strict=True))
    known = [m != n for m, n in pairs if isinstance(m, int) and isinstance(n, int)]
    if any(known) or len(known) == len(pairs):
        return int(any(known))
    return cast(pd.any(pd.not_equal(size_vector(old), size_vector(new))), "int64")


@dataclass
class Resize:
    """The operands and attributes of a resize by their PIR names, while they are adjusted."""

    x: Term
    out_size: Term | None
    size_tensor: list[Term] | None
    scale_tensor: Term | None
    attrs: dict[str, Any]

    def __post_init__(self) -> None:
        check_method(self.x.tensor_type, self.attrs["interp_method"])
        self.axes = spatial_axes(self.x.rank, self.attrs["data_format"])
        self.old = [self.x.shape[axis] for axis in self.axes]

    def overrides(self) -> dict[str, Any]:
        return self.attrs | {n: getattr(self, n) for n in ("x", "out_size", "size_tensor", "scale_tensor")}

    def apply(self) -> Term:
        operands = self.x, self.out_size, self.size_tensor, self.scale_tensor
        result: Term = emit(f"{self.attrs['interp_method']}_interp", *operands, **self.attrs)[0]
        return result

    def new(self) -> list[Dim]:
        out_size, scale_tensor = operand_type(self.out_size), operand_type(self.scale_tensor)
        members = [member.type for member in self.size_tensor or ()]
        shape = resized_type(self.x.tensor_type, out_size, members, scale_tensor, **self.attrs).shape
        return [shape[axis] for axis in self.axes]

    def scales(self) -> list[Any]:
        """Return the scales in effect, one an axis. One that is not known yet is None."""
        if self.size_tensor:
            return []
        if self.scale_tensor is None:
            return list(self.attrs["scale"][: len(self.axes)])
        known = list(self.scale_tensor.tensor_type.known or [None])
        return known * len(self.axes) if len(known) == 1 else known

    def is_sized_by_scale(self) -> bool:
        return self.out_size is None and bool(self.scales())

    def old_sizes(self) -> Term:
        """Return the sizes of the spatial axes, as an int32 tensor."""
        return pd.slice(pd.shape(self.x), [self.axes[0]], [self.axes[-1] + 1], axes=[0], infer_flags=[1])

    def scaled_sizes(self, dtype: str) -> Term:
        """Return the sizes times the scales, with the product rounded to `dtype`."""
        scales = self.scales()
        if None not in self.old + scales:
            rounded = to_float32 if dtype == "float32" else float
            return size_vector([int(rounded(n * scale)) for n, scale in zip(self.old, scales, strict=True)])
        old = self.old_sizes()
        fractions = (
            [] if self.scale_tensor or dtype == "float32" else list(filter(None, map(as_fraction, scales)))
        )
        if len(fractions) == len(scales):
            sizes = emit("split_with_num", cast(old, "int64"), 0, num=len(scales))[0]
            return cast(pd.concat(list(map(scaled_size, sizes, scales, fractions)), 0), "int32")
        factors = self.scale_tensor or pd.assign_value(shape=[len(scales)], dtype=dtype, values=scales)
        return cast(cast(old, dtype) * cast(factors, dtype), "int32")

    def pin_size(self, dtype: str) -> None:
        """State the size outright if the two ways to work it out from the scales could disagree."""
        if self.is_sized_by_scale():
            self.new()  # for its checks
            if not all(map(_products_agree, self.old, self.scales())):
                self.out_size = self.scaled_sizes(dtype)

    def lone_samples(self) -> list[int]:
        """Return which of the spatial axes may shrink to one sample that the releases place differently."""
        attrs = self.attrs
        if "linear" not in attrs["interp_method"] or self.x.rank == 4:
            return []
        if attrs["align_corners"] or attrs["align_mode"] != 0:
            return []
        sizes = zip(self.old, self.new(), self.scales() or [None] * len(self.axes), strict=True)
        return [
            i
            for i, (old, new, scale) in enumerate(sizes)
            if new in (1, None) and old != 1 and (scale or 0) < 1
        ]

    def multiply_scales(self, factors: dict[int, float]) -> None:
        """Multiply some of the scales, leaving the sizes as they are."""
        self.out_size = self.out_size or self.scaled_sizes("float64")
        values = [factors.get(i, 1.0) for i in range(len(self.axes))]
        if None in (scales := self.scales()):
            self.scale_tensor = pd.assign_value(shape=[len(values)], dtype="float32", values=values) * (
                self.scale_tensor or 1.0
            )
        else:
            self.scale_tensor = None
            self.attrs["scale"] = [scale * value for scale, value in zip(scales, values, strict=True)]


def _products_agree(size: Dim, scale: float | None) -> bool:
    if scale is None:
        return False
    if size is None:
        return scale * 256 % 1 == 0  # exact in float32 for results below 65,536
    return int(size * scale) == int(size * to_float32(scale)) == int(to_float32(size * to_float32(scale)))


def with_float32_scales(x: Term, *settings: Any, **attrs: Any) -> Term:
    """Return the same resize for a Paddle before 3.3, which holds each scale as a float32."""
    out_size, size_tensor, scale_tensor = settings
    resize = Resize(x, out_size, size_tensor, scale_tensor, attrs)
    resize.pin_size("float64")
    if _picks_other_pixels(resize):
        return _gathered(resize)
    resize.attrs["scale"] = list(map(to_float32, attrs["scale"]))
    return resize.apply()


def _picks_other_pixels(resize: Resize) -> bool:
    """Return whether rounding a scale to float32 changes the step of a `nearest` resize."""
    if resize.attrs["interp_method"] != "nearest" or resize.attrs["align_corners"]:
        return False
    return any(s and to_float32(1 / s) != to_float32(1 / to_float32(s)) for s in resize.scales())


def _gathered(resize: Resize) -> Term:
    x, new = resize.x, entries(resize.out_size or resize.scaled_sizes("float64"))
    moves = as_tensor(is_resized([dim(x, axis) for axis in resize.axes], new), "float32")
    for axis, size, scale in zip(resize.axes, new, resize.scales(), strict=True):
        step = moves * to_float32(1 / scale) + (1 - moves)
        counter = cast(pd.arange(0, size, 1, dtype="int64"), "float32")
        x = pd.gather(x, cast(counter * step, "int64"), axis)
    return x


# `int(size * scale)` as float64 gives it, in integer arithmetic, since few runtimes have float64.

_LARGEST_DENOMINATOR = 1000
_SIZE_BITS = 24


def as_fraction(scale: float) -> Fraction | None:
    """Return the simple fraction that a scale was rounded from, if there is one."""
    fraction = Fraction(scale).limit_denominator(_LARGEST_DENOMINATOR)
    return fraction if float(fraction) == scale else None


def scaled_size(size: Term, scale: float, fraction: Fraction) -> Term:
    """Scale an int64 of shape [1]. A product that should be whole may fall short, as 90 * 0.7 does."""
    product = size * fraction.numerator
    if edges := _edges_of_short_products(scale, fraction):
        passed = cast(pd.greater_equal(size, pd.full_int_array(value=edges)), "int64")
        signs = pd.full_int_array(value=[(-1) ** position for position in range(len(edges))])
        product = product - pd.sum(passed * signs, [0], keepdim=True)
    return product // fraction.denominator


def _edges_of_short_products(scale: float, fraction: Fraction) -> list[int]:
    """Return the sizes at which whole products start and stop falling short, in turn.

    The error grows with the product and the rounding step doubles at each power of two. So between
    two powers, those that fall short are the last ones.
    """
    up, down = fraction.numerator, fraction.denominator
    edges = []
    for bits in range(_SIZE_BITS):
        counts = range(2**bits // 2 // up + 1, 2**bits // up + 1)
        first = bisect_left(counts, True, key=lambda count: count * down * scale < count * up)
        if first < len(counts):
            edges += [counts[first] * down, counts[-1] * down + 1]
    return edges
