"""Resizing, sampling and shuffling images, as in `paddle.nn.functional.vision`."""

from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import fits_float32
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.formulas.resize_settings import OPS, SIZE_ATTRS, Resize, size_vector
from pirtool.ops.formulas.sampling_terms import grid_positions, is_in_image, read_pixels
from pirtool.ops.inference.infermeta import infer_shapes
from pirtool.ops.notation.algebra import cast, constant, dim, entries
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Resizing keeps its sizes and its samples, where Paddle 2.6 and 3.3 work them out differently.
#
# - A scaled size is a float32 product in 2.6 and a float64 one in 3.3: 10 * 0.7 may be 7 or 6.
# - The scale of a first-version op sets only the size; later it also sets the step between samples.
# - A lone sample of `linear` or `trilinear` is the first element in 2.6 and the centre in 3.3.
#
# The usual cases, such as doubling, need none of this and translate one op to one op.


def _one_element(x: Term, places: dict[int, int]) -> Term:
    starts = list(places.values())
    return pd.slice(
        x, starts, [start + 1 for start in starts], axes=list(places), infer_flags=[1] * len(starts)
    )


def _lone_samples(resize: Resize) -> list[int] | None:
    """Return the axes that shrink to a lone sample, or None if that shows only at run time."""
    lone = resize.lone_samples()
    if lone and not resize.size_tensor and _is_at_least_two(resize.out_size):
        return []
    return None if any(resize.new()[i] is None for i in lone) else lone


def _is_at_least_two(sizes: Term | None) -> bool:
    """Return whether the sizes are known to be 2 or more.

    True of what `_with_several_samples` writes, so that a program does not grow with each translation.
    """
    maximum = sizes.made_by("pd_op.maximum") if isinstance(sizes, Value) else None
    return maximum is not None and any(x and x.tensor_type.known == (2,) for x in maximum.operands)


def _with_several_samples(resize: Resize, is_centred: bool) -> Term:
    """Resize to sizes that show only at run time.

    Where a size turns out to be 1, take several samples, on which all releases agree, and keep one.
    The centre is the middle one of an odd number, and the first element is the first of an enlargement.
    Their number is never the old size, since Paddle copies the input if no size changes.
    """
    old, new, known = resize.old_sizes(), _new_sizes(resize), resize.new()
    is_lone = _equals(new, 1)
    starts = is_lone * (_equals(old, 3) + 1) if is_centred else None
    counts = new + (starts * 2 if starts else is_lone * old)
    if resize.scales():
        scales = _scales_in_effect(resize, old, new)
        resize.scale_tensor = (
            scales * cast(starts * 2 + 1, "float32")
            if starts
            else pd.maximum(scales, cast(is_lone * 2, "float32"))
        )
    else:
        resize.scale_tensor = None
    resize.out_size, resize.size_tensor, resize.attrs["scale"] = pd.maximum(counts, 2), None, []
    bounds = (starts, starts + new) if starts else ([0] * len(known), new)
    kept = pd.slice(resize.apply(), *bounds, axes=resize.axes, infer_flags=[-1] * len(known))
    if not any(known):
        return kept
    stated = dict(zip(resize.axes, known, strict=True))  # which the slice has made unknown
    return pd.reshape(kept, [stated.get(axis) or dim(kept, axis) for axis in range(kept.rank)])


def _equals(sizes: Term, number: int) -> Term:
    return cast(pd.equal(sizes, constant(number, "int32")), "int32")


def _new_sizes(resize: Resize) -> Term:
    if resize.size_tensor:
        return size_vector(resize.size_tensor)
    return cast(resize.out_size or resize.scaled_sizes("float64"), "int32")


def _scales_in_effect(resize: Resize, old: Term, new: Term) -> Term:
    """Return the scales as a tensor. If no size changes, they count as 1."""
    given = resize.scale_tensor or pd.assign_value(
        shape=[len(resize.axes)], dtype="float32", values=resize.scales()
    )
    moves = cast(pd.any(pd.not_equal(old, new)), "float32")
    return cast(given, "float32") * moves + (1 - moves)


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
    _translate(op, resize)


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
    _translate(op, resize)


def _translate(op: LegacyOp, resize: Resize) -> None:
    """Bytes along one axis go through float32, since Paddle 3.3 would round the weights to bytes too."""
    is_widened = resize.x.dtype == "uint8" and resize.x.rank == 3
    resize.x = cast(resize.x, "float32") if is_widened else resize.x
    _write(op, resize)
    if is_widened:
        op.bind("Out", [cast(op.bound[name], "uint8") for name in op.outputs("Out")])


def _write(op: LegacyOp, resize: Resize) -> None:
    """Write the PIR op so that a lone sample is the first element."""
    lone, scales = _lone_samples(resize), resize.scales()
    if lone is None or (lone and None in scales):
        op.bind("Out", _with_several_samples(resize, is_centred=False))
        return
    if lone and scales:
        resize.multiply_scales({i: 2 / scales[i] for i in lone})  # any scale from 1 up gives the first
    elif lone:
        resize.x = _one_element(resize.x, {resize.axes[i]: 0 for i in lone})
    op.by_table(**resize.overrides())


@reverse(*OPS)
def interp_back(op: PirOp) -> Any:
    if not all(map(fits_float32, op.attrs["scale"])):
        return op.decomposed()
    x, out_size, size_tensor, scale_tensor = op.operands()
    resize = Resize(x, out_size, size_tensor, scale_tensor, dict(op.attrs))
    resize.pin_size("float64")
    if (lone := _lone_samples(resize)) is None:
        return _with_several_samples(resize, is_centred=True)
    if lone:
        return _middle_of_several(resize, lone)
    resize.out_size = resize.out_size and cast(resize.out_size, "int32")
    resize.size_tensor = size_tensor and [cast(member, "int32") for member in size_tensor]
    return op.by_table(**resize.overrides())


def _middle_of_several(resize: Resize, lone: list[int]) -> Term:
    """Resize so that each lone sample is the centre.

    The centre of an axis is the middle one of an odd number of samples.
    """
    counts = {i: 5 if resize.old[i] == 3 else 3 for i in lone}  # an unchanged size would be copied
    if resize.scales():
        resize.multiply_scales(dict(counts))
    sizes = resize.size_tensor or resize.out_size
    new = entries(sizes) if sizes else [resize.attrs[name] for name in SIZE_ATTRS[-len(resize.axes) :]]
    if resize.size_tensor:  # which had the scales ignored, as out_size does not
        resize.size_tensor, resize.scale_tensor, resize.attrs["scale"] = None, None, []
    resize.out_size = size_vector([counts.get(i, size) for i, size in enumerate(new)])
    return _one_element(resize.apply(), {resize.axes[i]: count // 2 for i, count in counts.items()})


# Nearest-pixel sampling keeps its rounding: halves go away from zero in Paddle 2.6 and to even in 3.3.
#
# Halves are no rarity here. A regular grid that halves an image puts every point on one.


@forward("grid_sampler")
def grid_sampler(op: LegacyOp) -> None:
    if op.attr("mode") != "nearest":
        op.by_table()
        return
    x, grid, padding_mode = op.input("X"), op.input("Grid"), op.attr("padding_mode")
    infer_shapes(
        op_def("pd_op.grid_sample"), [x.type, grid.type], {"mode": "nearest", "padding_mode": padding_mode}
    )  # for its checks
    positions, last = grid_positions(x, grid, padding_mode, op.attr("align_corners"))
    low = pd.floor(positions)
    # Of the negative halves only -0.5 matters: it must leave the image.
    goes_up = pd.logical_and(pd.greater_equal(positions - low, 0.5), pd.greater_than(positions, -0.5))
    pixels = low + cast(goes_up, low.dtype)
    # In three dimensions, Paddle 2.6 checks the bounds before it rounds.
    op.bind("Output", read_pixels(x, grid, pixels, is_in_image(pixels if x.rank == 4 else positions, last)))


@reverse("grid_sample")
def grid_sample_back(op: PirOp) -> Any:
    return op.decomposed() if op.attrs["mode"] == "nearest" else op.by_table()
