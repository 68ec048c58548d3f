"""Resizing keeps its sizes and its samples, where Paddle 2.6 and 3.3 work them out differently.

- A scaled size is a float32 product in 2.6 and a float64 one in 3.3: 10 * 0.7 may be 7 or 6.
- The scale of a first-version op sets only the size; later it also sets the step between samples.
- A lone sample of `linear` or `trilinear` is the first element in 2.6 and the centre in 3.3.

The usual cases, such as doubling, need none of this and translate one op to one op.
"""

from dataclasses import dataclass
from typing import Any

from pirtool.ops.algebra import as_tensor, cast, dim, entries
from pirtool.ops.families.interpolation import (
    OPS,
    SIZE_ATTRS,
    check_method,
    infer_interp,
    is_resized,
    size_vector,
    spatial_axes,
)
from pirtool.ops.inference import operand_type
from pirtool.ops.terms import Term, emit, pd
from pirtool.ops.types import Dim, to_float32
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.source import Source
from pirtool.translator.op_translator.target import Target


@dataclass
class Resize:
    """The operands and attributes of a resize by their PIR names, while a handler adjusts them."""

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

    def new(self) -> list[Dim]:
        out_size, scale_tensor = operand_type(self.out_size), operand_type(self.scale_tensor)
        members = [member.type for member in self.size_tensor or ()]
        shape = infer_interp(self.x.tensor_type, out_size, members, scale_tensor, **self.attrs).shape
        return [shape[axis] for axis in self.axes]

    def scales(self) -> list[Any]:
        """The scales in effect, one an axis. One that is not known yet is None."""
        if self.size_tensor:
            return []
        if self.scale_tensor is None:
            return list(self.attrs["scale"][: len(self.axes)])
        known = list(self.scale_tensor.tensor_type.known or [None])
        return known * len(self.axes) if len(known) == 1 else known

    def is_sized_by_scale(self) -> bool:
        return self.out_size is None and bool(self.scales())

    def scaled_sizes(self, dtype: str) -> Term:
        """The sizes times the scales, with the product rounded to `dtype`."""
        scales = self.scales()
        if None not in self.old + scales:
            rounded = to_float32 if dtype == "float32" else float
            return size_vector([int(rounded(n * scale)) for n, scale in zip(self.old, scales, strict=True)])
        first, last = self.axes[0], self.axes[-1]
        old = pd.slice(pd.shape(self.x), [first], [last + 1], axes=[0], infer_flags=[1])
        factors = self.scale_tensor or pd.assign_value(shape=[len(scales)], dtype=dtype, values=scales)
        return cast(cast(old, dtype) * cast(factors, dtype), "int32")

    def pin_size(self, dtype: str) -> None:
        """State the size outright if the two ways to work it out from the scales could disagree."""
        if self.is_sized_by_scale():
            self.new()  # for its checks
            if not all(map(_products_agree, self.old, self.scales())):
                self.out_size = self.scaled_sizes(dtype)

    def lone_samples(self) -> list[int]:
        """Which of the spatial axes shrink to one sample that the releases place differently."""
        attrs = self.attrs
        if "linear" not in attrs["interp_method"] or self.x.rank == 4:
            return []
        if attrs["align_corners"] or attrs["align_mode"] != 0:
            return []
        scales = self.scales() or [None] * len(self.axes)
        sizes = zip(self.old, self.new(), scales, strict=True)
        return [i for i, (old, new, scale) in enumerate(sizes) if new == 1 != old and (scale or 0) < 1]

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


def _one_element(x: Term, places: dict[int, int]) -> Term:
    starts = list(places.values())
    return pd.slice(
        x, starts, [start + 1 for start in starts], axes=list(places), infer_flags=[1] * len(starts)
    )


def _read(op: Source, scale: list[float]) -> Resize:
    attrs = {name: op.attr(name) for name in (*SIZE_ATTRS, "interp_method", "align_corners", "align_mode")}
    attrs |= {"data_format": op.attr("data_layout"), "scale": scale}
    settings = op.optional("OutSize"), op.inputs("SizeTensor") or None, op.optional("Scale")
    return Resize(op.input("X"), *settings, attrs)


@forward(*(f"{name}_v2" for name in OPS))
def interp_v2(op: Source) -> None:
    scale = op.attr("scale")
    resize = _read(op, [] if len(scale) == 1 and op.input("X").rank > 3 else scale)
    resize.pin_size("float32")
    if lone := resize.lone_samples():
        if (scales := resize.scales()) and None not in scales:
            resize.multiply_scales({i: 2 / scales[i] for i in lone})  # any scale from 1 up gives the first
        else:
            resize.x = _one_element(resize.x, {resize.axes[i]: 0 for i in lone})
    op.by_table(**resize.overrides())


@forward("nearest_interp", "bilinear_interp")
def interp_v1(op: Source) -> None:
    scale = op.attr("scale")
    resize = _read(op, [scale] * (op.input("X").rank - 2) if scale > 0 else [])
    scales = resize.scales()
    if resize.scale_tensor and None not in scales and scales and scales[0] <= 0:
        scales = []  # which leaves the size to the attributes
    # With a whole scale, the step is the same whether it comes from the scale or from the sizes.
    is_plain = resize.out_size is None and scales and all(s is not None and s % 1 == 0 for s in scales)
    if scales and resize.out_size is None and not is_plain:
        resize.out_size = resize.scaled_sizes("float32")
    resize.scale_tensor, resize.attrs["scale"] = None, scales if is_plain else []
    op.by_table(**resize.overrides())


@reverse(*OPS)
def interp_back(op: Target) -> Any:
    x, out_size, size_tensor, scale_tensor = op.operands()
    resize = Resize(x, out_size, size_tensor, scale_tensor, dict(op.attrs))
    resize.pin_size("float64")
    if _picks_other_pixels(resize):
        return _gathered(resize)
    if lone := resize.lone_samples():
        return _middle_of_several(resize, lone)
    resize.out_size = resize.out_size and cast(resize.out_size, "int32")
    resize.size_tensor = size_tensor and [cast(member, "int32") for member in size_tensor]
    return op.by_table(**resize.overrides())


def _picks_other_pixels(resize: Resize) -> bool:
    """Whether rounding a scale to float32 changes the step of a `nearest` resize."""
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


def _middle_of_several(resize: Resize, lone: list[int]) -> Term:
    """The centre of an axis is the middle one of an odd number of samples."""
    counts = {i: 5 if resize.old[i] == 3 else 3 for i in lone}  # an unchanged size would be copied
    if resize.scales():
        resize.multiply_scales(dict(counts))
    sizes = resize.size_tensor or resize.out_size
    new = entries(sizes) if sizes else [resize.attrs[name] for name in SIZE_ATTRS[-len(resize.axes) :]]
    out_size = size_vector([counts.get(i, size) for i, size in enumerate(new)])
    attrs = resize.attrs | ({"scale": []} if resize.size_tensor else {})
    scale_tensor = None if resize.size_tensor else resize.scale_tensor
    several = emit(f"{attrs['interp_method']}_interp", resize.x, out_size, None, scale_tensor, **attrs)[0]
    return _one_element(several, {resize.axes[i]: count // 2 for i, count in counts.items()})
