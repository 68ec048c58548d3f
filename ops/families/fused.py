"""An addition and an activation in one op.

`functor_list` names the outer function first: [f, add] is f(x + y), and [add, f] is x + f(y).
"""

from collections.abc import Callable
from typing import Any

from pirtool.ops.errors import Invalid, warn
from pirtool.ops.families.axis_broadcast import aligned
from pirtool.ops.registry import composite
from pirtool.ops.shapes import expect_float
from pirtool.ops.terms import Term, pd
from pirtool.ops.types import Shape, show_shape

ADD = "elementwise_add"

_FUNCTIONS: dict[str, Callable[[Term, float], Term]] = {
    "relu": lambda x, _: pd.relu(x),
    "scale": lambda x, scale: pd.scale(x, scale),
    "tanh": lambda x, _: pd.tanh(x),
    "sigmoid": lambda x, _: pd.sigmoid(x),
    "gelu": lambda x, _: pd.gelu(x, approximate=True),
}
_IN_PADDLE = [[name, ADD] for name in ("relu", "scale", "tanh", "gelu")] + [[ADD, "relu"], [ADD, "scale"]]


def check_functors(functor_list: list[str]) -> None:
    if len(functor_list) != 2 or not any({*functor_list} == {ADD, name} for name in _FUNCTIONS):
        raise Invalid(f"functor_list must be {ADD} and one of {', '.join(_FUNCTIONS)}, found {functor_list}")


def paddle_fault(x: Term, y: Term, functor_list: list[str], axis: int) -> str | None:
    """Why Paddle's kernel cannot be trusted with this op, as far as the known dimensions tell."""
    if functor_list not in _IN_PADDLE:
        return f"has no kernel for {functor_list}"
    if not _kernel_broadcasts(x.shape, y.shape, axis):
        return f"does not broadcast {show_shape(x.shape)} with {show_shape(y.shape)} correctly"
    return None


def warn_of_fault(fault: str | None) -> None:
    if fault:
        warn(f"fused_elemwise_add_activation: Paddle {fault}; pirtool computes what the op stands for")


def _kernel_broadcasts(x: Shape, y: Shape, axis: int) -> bool:
    """The kernel needs the smaller operand, less its trailing 1s, to match a run of the other's sizes."""
    if len(x) < len(y):
        # It picks the larger operand by element count here, and the result's shape by rank.
        same_count = [size for size in x if size != 1] == [size for size in y if size != 1]
        return not same_count and _is_run(x, y, axis)
    if len(x) == len(y) and any(m == 1 != n for m, n in zip(x, y, strict=True)):
        return _is_run(x, y, axis)
    return x == y or _is_run(y, x, axis)


def _is_run(small: Shape, large: Shape, axis: int) -> bool:
    start = len(large) - len(small) if axis == -1 else axis
    while small and small[-1] == 1:
        small = small[:-1]
    run = large[start : start + len(small)]
    return len(run) == len(small) and all((m == 1) == (n == 1) for m, n in zip(small, run, strict=True))


def _added(x: Term, y: Term, axis: int) -> Term:
    if x.rank == y.rank > axis > 0 and x.shape != y.shape and set(y.shape[-axis:]) == {1}:
        y = pd.squeeze(y, list(range(y.rank - axis, y.rank)))  # which elementwise_add would refuse
    return pd.add(*aligned(x, y, axis))


@composite("fused_elemwise_add_activation")
def fused_elemwise_add_activation(
    x: Term, y: Term, *, functor_list: list[str], axis: int, scale: float, save_intermediate_out: bool
) -> tuple[Any, ...]:
    expect_float(x.tensor_type)
    check_functors(functor_list)
    outer, inner = functor_list
    if outer == ADD:
        intermediate = _FUNCTIONS[inner](y, scale)
        out = _added(x, intermediate, axis)
    else:
        intermediate = _added(x, y, axis)
        out = _FUNCTIONS[outer](intermediate, scale)
    warn_of_fault(paddle_fault(x, y, functor_list, axis))
    return out, intermediate if save_intermediate_out else None
