"""The same op with plainer attributes, or a near relation of it. These add few ops, so they come first."""

import itertools
from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import INTEGERS, TensorType
from pirtool.ops.formulas.indices import end_of_pick
from pirtool.ops.notation.algebra import cast, constant, dims, entries, static_ints
from pirtool.ops.notation.terms import Ints, Scalar, Term, emit, pd
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless

PLAIN_FORMS = Lowerings()

_AXES = ("axis", "perm", "start_axis", "stop_axis")


@PLAIN_FORMS.at_site_of(
    "argmax", "argmin", "concat", "cumsum", "flatten", "flip", "softmax", "topk", "transpose"
)
def axes_from_start(site: Site) -> tuple[Any, ...]:
    operands, attrs = site.operands(), dict(site.attrs)
    rank = (operands[0][0] if isinstance(operands[0], list) else operands[0]).rank
    decline_unless(rank)

    def counted(axes: Any) -> Any:
        decline_unless(not isinstance(axes, Term))
        return [axis % rank for axis in axes] if isinstance(axes, list) else int(axes) % rank

    attrs |= {name: counted(attrs[name]) for name in _AXES if name in attrs}
    if site.definition.signature.operands[-1].name == "axis":
        operands[-1] = 0 if attrs.get("flatten") else counted(operands[-1])
    if "dtype" in attrs:
        attrs["dtype"] = site.op.results[0].dtype
    return tuple(emit(site.definition.signature.pure_name, *operands, **attrs))


@PLAIN_FORMS.of("unsqueeze")
def one_axis_at_a_time(x: Term, axes: Ints) -> Term:
    for axis in static_ints(axes, "axis"):
        x = pd.unsqueeze(x, [axis % (x.rank + 1)])
    return x


@PLAIN_FORMS.of("squeeze")
def squeeze_named_axes(x: Term, axes: Ints) -> Term:
    """With no axes named, the rank of the result would depend on the sizes that are unknown."""
    decline_unless(not static_ints(axes, "axis"))
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    return pd.squeeze(x, ones) if ones else pd.assign(x)


@PLAIN_FORMS.of("reverse")
def reverse_as_flip(x: Term, axes: Ints) -> Term:
    return pd.flip(x, axis=sorted({axis % x.rank for axis in static_ints(axes, "axis")})) if x.rank else x


@PLAIN_FORMS.at_site_of("cast")
def constant_in_its_new_dtype(site: Site) -> Term:
    """Paddle saves a Python float as a float64, and casts it where it is used."""
    source, dtype = site.op.operands[0], site.attrs["dtype"]
    while source is not None and (assign := source.made_by("pd_op.assign")):
        source = assign.operands[0]
    maker = None if source is None else source.made_by("pd_op.full", "pd_op.assign_value")
    if maker is None or (maker.attrs["dtype"], dtype) != ("float64", "float32"):
        raise Unsupported("the lowering does not apply")
    narrow: Term = emit(maker.name, **maker.attrs | {"dtype": dtype})[0]
    return narrow


@PLAIN_FORMS.of("share_data", "share_data_")
def copy(x: Term) -> Term:
    return pd.assign(x)


@PLAIN_FORMS.of("assign")
def copy_of_a_scalar(x: Term) -> Term:
    decline_unless(isinstance(x.type, TensorType) and x.rank == 0)
    return pd.reshape(x, [])


@PLAIN_FORMS.of("full_like")
def with_its_dtype(x: Term, value: Scalar, *, dtype: str | None, **_: object) -> Term:
    decline_unless(dtype is None)
    return pd.full_like(x, value, dtype=x.dtype)


@PLAIN_FORMS.of("full")
def exact_integer(*, shape: list[int], value: float, dtype: str, **_: object) -> Term:
    """A list of values keeps the digits that the one value of `fill_constant` loses."""
    decline_unless(dtype in INTEGERS)
    one = pd.assign_value(shape=[1], dtype=dtype, values=[int(value)])
    return one if shape == [1] else pd.expand(one, shape) if shape else pd.reshape(one, [])


@PLAIN_FORMS.of("slice")
def slice_then_squeeze(
    x: Term, starts: Ints, ends: Ints, *, axes: list[int], decrease_axis: list[int], **_: object
) -> Term:
    decline_unless(decrease_axis)
    dropped = sorted({axis % x.rank for axis in decrease_axis})
    ends = [end_of_pick(e) if a % x.rank in dropped else e for a, e in zip(axes, entries(ends), strict=True)]
    kept = pd.slice(x, starts, ends, axes=axes)
    # A runtime may not know that the size is 1, and would then not know the rank.
    sizes = [size for axis, size in enumerate(dims(kept)) if axis not in dropped]
    return pd.reshape(kept, sizes)


@PLAIN_FORMS.of("strided_slice")
def ascending_slice(x: Term, starts: Ints, ends: Ints, strides: Ints, *, axes: list[int]) -> Term:
    """In a flipped axis, position `i` is `-1 - i`, whichever end it counts from."""
    steps = static_ints(strides, "strides")
    decline_unless(min(steps, default=0) < 0)
    first, last = (
        [-1 - b if step < 0 else b for b, step in zip(entries(side), steps, strict=True)]
        for side in (starts, ends)
    )
    flipped = pd.flip(x, axis=[axis % x.rank for axis, step in zip(axes, steps, strict=True) if step < 0])
    return pd.strided_slice(flipped, first, last, list(map(abs, steps)), axes=axes)


@PLAIN_FORMS.of("floor_divide")
def floor_of_quotient(x: Term, y: Term) -> Term:
    decline_unless(x.is_float)
    return pd.floor(x / y)


@PLAIN_FORMS.of("divide")
def quotient_towards_zero(x: Term, y: Term) -> Term:
    decline_unless(x.dtype in INTEGERS)
    return pd.floor_divide(pd.abs(x), pd.abs(y)) * pd.sign(x) * pd.sign(y)


@PLAIN_FORMS.at_site_of("exp", "expm1", "log", "log10", "log1p", "log2")
def on_floats(site: Site) -> Any:
    (x,) = site.operands()
    decline_unless(not x.is_float)
    return emit(site.op.name, cast(x, site.op.results[0].dtype))[0]


@PLAIN_FORMS.at_site_of("layer_norm", "batch_norm", "group_norm")
def with_scale_and_bias(site: Site) -> tuple[Any, ...]:
    x, *statistics, scale, bias = site.operands()
    given = [each for each in (*statistics, scale, bias) if each is not None]
    decline_unless(given and None in (scale, bias))
    like = given[0]
    scale, bias = scale or constant(1, x.dtype, like.sizes), bias or constant(0, x.dtype, like.sizes)
    return tuple(emit(site.definition.signature.pure_name, x, *statistics, scale, bias, **site.attrs))


@PLAIN_FORMS.at_site_of("arange")
def arange_of_known_length(site: Site) -> Any:
    (start, _, step), (out,) = site.operands(), site.op.results
    decline_unless(
        out.is_float and out.shape[0] and not isinstance(start, Term) and not isinstance(step, Term)
    )
    return cast(pd.arange(0, out.sizes[0], 1, dtype="int64"), out.dtype) * step + start


@PLAIN_FORMS.of("tile")
def tile_each_axis(x: Term, repeats: Ints) -> Term:
    counts, sizes = entries(repeats), dims(x)
    decline_unless(counts or sizes)
    pairs = list(itertools.zip_longest(reversed(counts), reversed(sizes), fillvalue=1))[::-1]
    x = pd.reshape(x, [size for _, size in pairs])
    for axis, (count, size) in enumerate(pairs):
        if count != 1:
            x = pd.gather(x, pd.remainder(pd.arange(0, count * size, 1, dtype="int64"), size), axis)
    return x


@PLAIN_FORMS.of("expand")
def expand_from_rank_one(x: Term, shape: Ints) -> Term:
    decline_unless(x.rank == 0)
    return pd.expand(pd.reshape(x, [1]), shape) if entries(shape) else pd.assign(x)


@PLAIN_FORMS.of("matmul")
def product_of_vectors(x: Term, y: Term, **_: object) -> Term:
    decline_unless(x.rank == y.rank == 1)
    return pd.sum(x * y, [0], dtype=x.dtype)
