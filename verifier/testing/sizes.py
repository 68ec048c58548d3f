"""Other sizes for unknown dimensions. Many faults show only at a size of 1, an odd one or a large one."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from pirtool.ops.core.types import Shape, TensorType
from pirtool.translator.ir.core import PirProgram
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.first_sizes import Shapes, with_sizes
from pirtool.verifier.testing.values import Generator

Change: TypeAlias = Callable[[int, int], int]
"""The new size of an unknown axis, given the axis and its first size."""


def varied_shapes(
    program: PirProgram, declared: Mapping[str, Shape], first: Shapes, sizes: Sequence[int] = ()
) -> Iterator[Shapes]:
    """Other sizes than `first` that infermeta accepts, some of them just beyond each of `sizes`."""
    changes = size_changes(_open_sizes(declared, first), sizes, "pd_op.while" in program.op_names())
    return _accepted(program, declared, first, changes)


def random_shapes(
    program: PirProgram, declared: Mapping[str, Shape], first: Shapes, rng: Generator
) -> Shapes | None:
    """Steps of each power of two are tried, for a side that must stay a multiple of one."""
    turns = {size: int(rng.integers(-1, 4)) for size in _open_sizes(declared, first)}
    steps = [step for step in (1, 2, 4, 8, 16, limits.IMAGE_SIDE) if step >= rng.choice([1, 1, 2, 4, 8])]

    def by(step: int) -> Change:
        return lambda _, size: max(1, size + turns[size] * (step if size >= limits.IMAGE_SIDE else 1))

    return next(_accepted(program, declared, first, [map(by, steps)]), None)


def _open_sizes(declared: Mapping[str, Shape], first: Shapes) -> list[int]:
    pairs = (pair for name, shape in first.items() for pair in zip(declared[name], shape, strict=True))
    return list(dict.fromkeys(size for fixed, size in pairs if fixed is None))


def size_changes(open_sizes: list[int], reached: Sequence[int], has_loop: bool) -> Iterator[Iterable[Change]]:
    """Yield groups of changes, of which the first that is accepted counts.

    Sizes that are equal stay so, as operands may need, unless only the batch can change.
    """

    def only(old: int, new: int) -> Change:
        return lambda _, size: new if size == old else size

    def odd(axis: int, size: int) -> int:
        # Halved again and again, 65 stays odd if it is rounded up, and 95 if it is rounded down.
        return size + 1 if size < limits.IMAGE_SIDE or axis % 2 == 0 else size - 1

    def grown(_: int, size: int) -> int:
        return size + (1 if size < limits.IMAGE_SIDE else limits.IMAGE_SIDE)

    def doubled(_: int, size: int) -> int:
        return 2 * size + 1 if size < limits.IMAGE_SIDE else size

    def with_batch(batch: int | None, change: Change) -> Change:
        return lambda axis, size: change(axis, size) if axis else batch or size

    def kept(_: int, size: int) -> int:
        return size

    yield [with_batch(batch, change) for batch in (1, None) for change in (odd, grown, kept)]
    yield [doubled, with_batch(5, kept)]
    yield [odd, grown, with_batch(3, kept)]
    yield [lambda *_: 1]
    yield from ([only(size, 1)] for size in open_sizes)
    large_sizes = limits.LARGE_SIZES[-1:] if has_loop else limits.LARGE_SIZES
    yield from ([only(size, large) for large in large_sizes] for size in open_sizes)
    for limit in [limit for limit in reached if limit > min(open_sizes, default=0)][
        : limits.MOST_BOUNDS_PASSED
    ]:
        yield from ([only(size, limit + 1)] for size in open_sizes if size <= limit)


def _accepted(
    program: PirProgram, declared: Mapping[str, Shape], first: Shapes, groups: Iterable[Iterable[Change]]
) -> Iterator[Shapes]:
    seen, most = [first], max(limits.MOST_INPUT_ELEMENTS, 3 * _elements(first))

    @cache
    def largest_at_first() -> int | None:
        return _largest_value(sized) if (sized := with_sizes(program, first)) else None

    def is_affordable(sized: PirProgram) -> bool:
        """Attention grows with the square of a length, so small inputs may take gigabytes."""
        largest = _largest_value(sized)
        return (
            largest <= limits.LARGEST_VALUE or (usual := largest_at_first()) is None or largest <= 4 * usual
        )

    for group in groups:
        for change in group:
            shapes = {
                name: tuple(
                    change(axis, size) if declared[name][axis] is None else size
                    for axis, size in enumerate(shape)
                )
                for name, shape in first.items()
            }
            if shapes not in seen and _elements(shapes) <= most:
                seen.append(shapes)
                if (sized := with_sizes(program, shapes)) and is_affordable(sized):
                    yield shapes
                    break


def _largest_value(program: PirProgram) -> int:
    computed = (op for op in program.walk() if op.name != "builtin.parameter")
    types = (value.type for op in computed for value in op.results)
    return max((type.size or 0 for type in types if isinstance(type, TensorType)), default=0)


def _elements(shapes: Shapes) -> int:
    return sum(map(math.prod, shapes.values()))
