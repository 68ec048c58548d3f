"""Where Paddle's kernels for the fused addition and its gradient are missing or wrong."""

import itertools
from collections.abc import Hashable, Sequence

from pirtool.ops.core.errors import warn
from pirtool.ops.core.types import Shape, show_shape

ADD = "elementwise_add"

_IN_PADDLE = [[name, ADD] for name in ("relu", "scale", "tanh", "gelu")] + [[ADD, "relu"], [ADD, "scale"]]
# The gradient kernel is given the shapes of X and Y but not their data, and these lists read it.
_NEED_INTERMEDIATE = [[ADD, "relu"], ["gelu", ADD]]


def paddle_fault(x: Shape, y: Shape, functors: list[str], axis: int) -> str | None:
    """Why Paddle's kernel cannot be trusted with this op, if no unknown dimension is 1."""
    if functors not in _IN_PADDLE:
        return f"has no kernel for {functors}"
    if not _kernel_broadcasts(x, y, axis):
        return f"does not broadcast {show_shape(x)} with {show_shape(y)} correctly"
    return None


def gradient_fault(
    x: Shape, y: Shape, functors: list[str], axis: int, *, has_out: bool, is_saved: bool
) -> str | None:
    """The same for the gradient op. `functors` are those of the forward op."""
    if functors in _NEED_INTERMEDIATE and not is_saved:
        return f"gives wrong gradients for {functors} without save_intermediate_out"
    if functors[0] in ("relu", "tanh") and not has_out:
        return f"gives wrong gradients for {functors} without Out"
    return paddle_fault(x, y, functors, axis)


def warn_of_fault(fault: str | None, suffix: str = "") -> None:
    if fault:
        warn(
            f"fused_elemwise_add_activation{suffix}: Paddle {fault}; pirtool computes what the op stands for"
        )


def always_broadcasts(x: Sequence[Hashable], y: Sequence[Hashable], axis: int, is_gradient: bool) -> bool:
    """Whether the kernel is right whichever unknown sizes are 1. A size is an int, or else a symbol."""
    symbols = list({size for size in [*x, *y] if not isinstance(size, int)})

    def shape(sizes: Sequence[Hashable], guess: dict[Hashable, int | None]) -> Shape:
        return tuple(size if isinstance(size, int) else guess[size] for size in sizes)

    guesses = (dict(zip(symbols, g, strict=True)) for g in itertools.product((None, 1), repeat=len(symbols)))
    # Paddle 3 frees X before the gradient op, which then takes it for absent and gives it Out's shape.
    return all(
        _kernel_broadcasts(a, b, axis) and not (is_gradient and _is_smaller(a, b))
        for a, b in ((shape(x, guess), shape(y, guess)) for guess in guesses)
    )


def reads_freed_data(shapes_only: Sequence[object], data: Sequence[object]) -> bool:
    """Paddle 3 frees the gradient op's X and Y early, even if one is also an operand whose data it reads."""
    return any(a is b is not None for a in shapes_only for b in data)


def may_stay_fused(x: Shape, y: Shape, axis: int, is_gradient: bool = False) -> bool:
    """For an op that is fused already. Two unknown sizes that meet are taken for one, as batch sizes are."""
    rank = max(len(x), len(y))

    def named(shape: Shape) -> list[Hashable]:
        start = rank - len(shape) if axis == -1 or len(shape) == rank else axis
        return [f"axis {at}" if size is None else size for at, size in enumerate(shape, start)]

    return always_broadcasts(named(x), named(y), axis, is_gradient)


def _kernel_broadcasts(x: Shape, y: Shape, axis: int) -> bool:
    """The kernel needs the smaller operand, less its trailing 1s, to match a run of the other's sizes."""
    if len(x) < len(y):
        # It picks the larger operand by element count here, and the result's shape by rank.
        same_count = len(x) - x.count(1) == len(y) - y.count(1)
        return not same_count and _is_run(x, y, axis)
    if _is_smaller(x, y):
        return _is_run(x, y, axis)
    return x == y or _is_run(y, x, axis)


def _is_smaller(x: Shape, y: Shape) -> bool:
    return len(x) < len(y) or (len(x) == len(y) and any(m == 1 != n for m, n in zip(x, y, strict=True)))


def _is_run(small: Shape, large: Shape, axis: int) -> bool:
    start = len(large) - len(small) if axis == -1 else axis
    while small and small[-1] == 1:
        small = small[:-1]
    run = large[start : start + len(small)]
    return len(run) == len(small) and all((m == 1) == (n == 1) for m, n in zip(small, run, strict=True))
