"""Resizing keeps its sizes and its samples, where Paddle 2.6 and 3.3 work them out differently.

- A scaled size is a float32 product in 2.6 and a float64 one in 3.3: 10 * 0.7 may be 7 or 6.
- The scale of a first-version op sets only the size; later it also sets the step between samples.
- A lone sample of `linear` or `trilinear` is the first element in 2.6 and the centre in 3.3.

The usual cases, such as doubling, need none of this and translate one op to one op.
"""

from typing import Any

from pirtool.ops.core.algebra import cast, entries
from pirtool.ops.core.errors import require, warn
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import fits_float32
from pirtool.ops.numerics.resize_settings import (
    OPS,
    SIZE_ATTRS,
    Resize,
    size_vector,
)
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


def _one_element(x: Term, places: dict[int, int]) -> Term:
    starts = list(places.values())
    return pd.slice(
        x, starts, [start + 1 for start in starts], axes=list(places), infer_flags=[1] * len(starts)
    )


def _lone_samples(resize: Resize) -> list[int]:
    """Those that are known now. There is a warning if others may turn up."""
    attrs, scales = resize.attrs, resize.scales() or [None] * len(resize.axes)
    is_affected = "linear" in attrs["interp_method"] and resize.x.rank != 4
    if is_affected and not attrs["align_corners"] and attrs["align_mode"] == 0:
        sizes = zip(resize.old, resize.new(), scales, strict=True)
        if any(new is None and old != 1 and (scale or 0) < 1 for old, new, scale in sizes):
            warn(
                f"{attrs['interp_method']}_interp: an axis that is resized to 1 takes its first element in "
                "Paddle 2.6 and its centre in 3.3, and this size is known only at run time"
            )
    return resize.lone_samples()


def _read(op: LegacyOp, scale: list[float]) -> Resize:
    attrs = {name: op.attr(name) for name in (*SIZE_ATTRS, "interp_method", "align_corners", "align_mode")}
    attrs |= {"data_format": op.attr("data_layout"), "scale": scale}
    settings = op.optional("OutSize"), op.inputs("SizeTensor") or None, op.optional("Scale")
    return Resize(op.input("X"), *settings, attrs)


@forward(*(f"{name}_v2" for name in OPS))
def interp_v2(op: LegacyOp) -> None:
    scale = op.attr("scale")
    resize = _read(op, [] if len(scale) == 1 and op.input("X").rank > 3 else scale)
    resize.pin_size("float32")
    if lone := _lone_samples(resize):
        if (scales := resize.scales()) and None not in scales:
            resize.multiply_scales({i: 2 / scales[i] for i in lone})  # any scale from 1 up gives the first
        else:
            resize.x = _one_element(resize.x, {resize.axes[i]: 0 for i in lone})
    op.by_table(**resize.overrides())


@forward(*OPS)
def interp_v1(op: LegacyOp) -> None:
    scale = op.attr("scale")
    resize = _read(op, [scale] * (op.input("X").rank - 2) if scale > 0 else [])
    if (tensor := resize.scale_tensor) and not resize.size_tensor:
        require(tensor.tensor_type.size in (1, None), f"Scale must hold one number, found {tensor.type}")
    scales = resize.scales()
    if resize.scale_tensor and None not in scales and scales and scales[0] <= 0:
        scales = []  # which leaves the size to the attributes
    # With a whole scale, the step is the same whether it comes from the scale or from the sizes.
    is_plain = resize.out_size is None and scales and all(s is not None and s % 1 == 0 for s in scales)
    if scales and resize.out_size is None and not is_plain:
        resize.out_size = resize.scaled_sizes("float32")
    resize.scale_tensor, resize.attrs["scale"] = None, scales if is_plain else []
    if lone := _lone_samples(resize):
        resize.x = _one_element(resize.x, {resize.axes[i]: 0 for i in lone})
    op.by_table(**resize.overrides())


@reverse(*OPS)
def interp_back(op: PirOp) -> Any:
    if not all(map(fits_float32, op.attrs["scale"])):
        return op.decomposed()
    x, out_size, size_tensor, scale_tensor = op.operands()
    resize = Resize(x, out_size, size_tensor, scale_tensor, dict(op.attrs))
    resize.pin_size("float64")
    if lone := _lone_samples(resize):
        return _middle_of_several(resize, lone)
    resize.out_size = resize.out_size and cast(resize.out_size, "int32")
    resize.size_tensor = size_tensor and [cast(member, "int32") for member in size_tensor]
    return op.by_table(**resize.overrides())


def _middle_of_several(resize: Resize, lone: list[int]) -> Term:
    """The centre of an axis is the middle one of an odd number of samples."""
    counts = {i: 5 if resize.old[i] == 3 else 3 for i in lone}  # an unchanged size would be copied
    if resize.scales():
        resize.multiply_scales(dict(counts))
    sizes = resize.size_tensor or resize.out_size
    new = entries(sizes) if sizes else [resize.attrs[name] for name in SIZE_ATTRS[-len(resize.axes) :]]
    if resize.size_tensor:  # which had the scales ignored, as out_size does not
        resize.size_tensor, resize.scale_tensor, resize.attrs["scale"] = None, None, []
    resize.out_size = size_vector([counts.get(i, size) for i, size in enumerate(new)])
    return _one_element(resize.apply(), {resize.axes[i]: count // 2 for i, count in counts.items()})
