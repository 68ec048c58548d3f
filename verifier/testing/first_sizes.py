"""Chooses the first sizes for unknown dimensions: distinct, above 1, and accepted by the program.

Equal sizes hide transpositions, and a size of 1 hides broadcasting faults.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from pirtool.ops.core.errors import InputError, PirtoolError, suggestion
from pirtool.ops.core.types import Shape, TensorType, is_image, shapes_compatible, show_shape
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite

Shapes: TypeAlias = dict[str, tuple[int, ...]]
Scheme: TypeAlias = Callable[[int, int], int]
"""The size for an unknown axis, given the axis and the rank."""

_SMALL = (2, 3, 5, 7, 4, 6, 9, 8)
_DIVISIBLE = (12, 24, 36, 48)
# Networks halve an image up to five or six times, and some are built for one size.
_IMAGES = (
    (64, 96),
    (128, 192),
    (48, 320),
    (32, 100),
    (224, 224),
    (256, 320),
    (488, 488),
    (512, 512),
    (640, 640),
)
_MOST_KNOWN_SIZES = 24


def declared_shapes(
    inputs: Mapping[str, TensorType], chosen: Mapping[str, Sequence[int | None]]
) -> dict[str, Shape]:
    """The declared shapes, with those that the user chose in their place."""
    shapes = {name: type.shape for name, type in inputs.items()}
    for name, shape in chosen.items():
        if name not in inputs:
            raise InputError(f"--shape: '{name}' is not an input{suggestion(name, inputs)}")
        wanted = tuple(None if size is None or size < 0 else size for size in shape)
        is_resized_image = is_image(inputs[name]) and len(wanted) == inputs[name].rank
        if not is_resized_image and not shapes_compatible(wanted, shapes[name]):
            raise InputError(
                f"--shape: {list(shape)} does not fit '{name}', declared {show_shape(shapes[name])}"
            )
        shapes[name] = tuple(
            old if new is None else new for old, new in zip(shapes[name], wanted, strict=True)
        )
    return shapes


def candidate_shapes(program: PirProgram, declared: Mapping[str, Shape]) -> Iterator[Shapes]:
    """The choices that infermeta accepts, best first. If there is none, one that fails with a reason."""
    tried: list[Shapes] = []
    is_open = any(None in shape for shape in declared.values())
    accepted = False
    for scheme in _schemes(program, declared):
        shapes = {
            name: tuple(scheme(axis, len(shape)) if size is None else size for axis, size in enumerate(shape))
            for name, shape in declared.items()
        }
        if shapes not in tried:
            tried.append(shapes)
            if not is_open or with_sizes(program, shapes):
                accepted = True
                yield shapes
        if not is_open:
            return
    if not accepted:
        yield tried[0]


def _schemes(program: PirProgram, declared: Mapping[str, Shape]) -> Iterator[Scheme]:
    def by_axis(sizes: Sequence[int]) -> Scheme:
        return lambda axis, rank: sizes[axis % len(sizes)]

    def image(height: int, width: int, first: int) -> Scheme:
        sizes = {first: height, first + 1: width}
        return lambda axis, rank: sizes.get(axis, _SMALL[axis]) if rank == 4 else _SMALL[axis % len(_SMALL)]

    is_channels_last = any(
        len(shape) == 4 and shape[3] is not None and shape[1] is None for shape in declared.values()
    )
    images = [image(*size, 1 if is_channels_last else 2) for size in _IMAGES]
    has_windows = any("conv" in op.name or "pool" in op.name for op in program.walk())
    plain = [
        by_axis(_SMALL),
        lambda axis, rank: _SMALL[(rank - 1 - axis) % len(_SMALL)],
        by_axis((2, 8, 12, 16, 20)),
    ]
    yield from [images[0], *plain, *images[1:]] if has_windows else [*plain, *images[:1]]
    yield from (by_axis(_DIVISIBLE), by_axis((3,)))
    # Another operand, or a weight, may fix the size that the input leaves open.
    known = Counter(
        size
        for op in program.walk()
        for result in op.results
        for size in getattr(result.type, "shape", None) or ()
        if size
    )
    for size, _ in known.most_common(_MOST_KNOWN_SIZES):
        yield from (by_axis((2, *[size] * 7)), by_axis((size, *_SMALL[1:])), by_axis((size,)))
    # Some networks take only one sample at a time.
    for scheme in [*images, *plain]:
        yield _single(scheme)
    yield by_axis((1,))


def _single(scheme: Scheme) -> Scheme:
    return lambda axis, rank: scheme(axis, rank) if axis else 1


def with_sizes(program: PirProgram, shapes: Shapes) -> PirProgram | None:
    """The program inferred again for inputs of these shapes, or None if it does not take them."""

    def sized(rewriter: Rewriter, op: Operation) -> list[Any] | None:
        if op.name != "pd_op.data":
            return None
        name, levels = op.attrs["name"], op.results[0].tensor_type.lod_level
        return [rewriter.builder.input(name, TensorType(op.attrs["dtype"], shapes[name]).with_lod(levels))]

    try:
        return rewrite(program, sized)
    except PirtoolError:
        return None
