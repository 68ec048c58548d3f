"""An addition and an activation in one op, and its gradient op.

`functor_list` names the outer function first: [f, add] is f(x + y), and [add, f] is x + f(y).
"""

from collections.abc import Callable
from typing import Any

from pirtool.ops.autodiff.gradients import Cotangents, Tape
from pirtool.ops.core.algebra import reshape_like, select, sum_like
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import broadcast, expect_float, merge_shapes, same_dtype
from pirtool.ops.core.terms import Term, current_emitter, emitting, pd
from pirtool.ops.numerics.axis_broadcast import aligned
from pirtool.ops.numerics.fused_faults import ADD, gradient_fault, paddle_fault, warn_of_fault

FUNCTIONS: dict[str, Callable[[Term, float], Term]] = {
    "relu": lambda x, _: pd.relu(x),
    "scale": lambda x, scale: pd.scale(x, scale),
    "tanh": lambda x, _: pd.tanh(x),
    "sigmoid": lambda x, _: pd.sigmoid(x),
    "gelu": lambda x, _: pd.gelu(x, approximate=True),
}
_SLOPES_FROM_OUT: dict[str, Callable[[Term, Term], Term]] = {
    "relu": lambda g, out: select(pd.greater_than(out, 0), g, 0),
    "tanh": lambda g, out: g * (1 - out * out),
    "sigmoid": lambda g, out: g * (out * (1 - out)),
}


def check_functors(functor_list: list[str]) -> None:
    if len(functor_list) != 2 or not any({*functor_list} == {ADD, name} for name in FUNCTIONS):
        raise Invalid(f"functor_list must be {ADD} and one of {', '.join(FUNCTIONS)}, found {functor_list}")


def forward_functors(functor_list: list[str]) -> list[str]:
    """A gradient op's list without its suffixes, which Paddle 3 does not insist on."""
    functors = [name.removesuffix("_grad") for name in functor_list]
    check_functors(functors)
    return functors


def _lined_up(x: Term, y: Term, axis: int) -> tuple[Term, Term]:
    if x.rank == y.rank > axis > 0 and x.shape != y.shape and set(y.shape[-axis:]) == {1}:
        y = pd.squeeze(y, list(range(y.rank - axis, y.rank)))  # which elementwise_add would refuse
    return aligned(x, y, axis)


@composite("fused_elemwise_add_activation")
def fused_elemwise_add_activation(
    x: Term, y: Term, *, functor_list: list[str], axis: int, scale: float, save_intermediate_out: bool
) -> tuple[Any, ...]:
    expect_float(x.tensor_type)
    check_functors(functor_list)
    outer, inner = functor_list
    if outer == ADD:
        intermediate = FUNCTIONS[inner](y, scale)
        out = pd.add(*_lined_up(x, intermediate, axis))
    else:
        intermediate = pd.add(*_lined_up(x, y, axis))
        out = FUNCTIONS[outer](intermediate, scale)
    warn_of_fault(paddle_fault(x.shape, y.shape, functor_list, axis))
    return out, intermediate if save_intermediate_out else None


@composite("fused_elemwise_add_activation_grad")
def fused_elemwise_add_activation_grad(*operands: Any, **attrs: Any) -> tuple[Term, Term]:
    return all_gradients(*operands, **attrs)[:2]


def all_gradients(
    x: Term | None,
    y: Term,
    out: Term | None,
    intermediate: Term | None,
    g: Term,
    *,
    functor_list: list[str],
    axis: int,
    scale: float,
    save_intermediate_out: bool,
) -> tuple[Term, Term, Term]:
    """Those of x, of y and of the value in between. An absent x has the shape of `g`."""
    outer, inner = functors = forward_functors(functor_list)
    expect_float(g.tensor_type, "out_grad")
    same_dtype(*(term.tensor_type for term in (x, y, g) if term is not None))
    require(intermediate or not save_intermediate_out, "save_intermediate_out needs 'intermediate_out'")
    saved = intermediate if save_intermediate_out else None
    left, right = _lined_up(x or g, y, axis)
    merge_shapes(broadcast(left.shape, right.shape), g.shape, "the shapes of the sum and of its gradient")

    def summed(gradient: Term, placed: Term, operand: Term) -> Term:
        total = sum_like(gradient, placed)
        return total if placed is operand else reshape_like(total, operand)

    def the_sum() -> Term:
        require(saved or x, f"the gradient of {outer} needs X, or a saved IntermediateOut")
        return saved or pd.add(left, right)

    if outer == ADD:
        between, to_x = summed(g, right, y), g
        dy = _through(inner, between, lambda: y, saved, scale)
    else:
        between = to_x = _through(outer, g, the_sum, out, scale)
        dy = summed(between, right, y)
    has = {"has_out": out is not None, "is_saved": save_intermediate_out}
    warn_of_fault(gradient_fault((x or g).shape, y.shape, functors, axis, **has), "_grad")
    return to_x if x is None else summed(to_x, left, x), dy, between


def _through(name: str, g: Term, argument: Callable[[], Term], result: Term | None, scale: float) -> Term:
    """The gradient of an activation's argument, from its result where that is given and is enough."""
    if name == "scale":
        return pd.scale(g, scale)
    if name in _SLOPES_FROM_OUT:
        return _SLOPES_FROM_OUT[name](g, result or FUNCTIONS[name](argument(), scale))
    return pulled_back(g, lambda x: FUNCTIONS[name](x, scale), argument())


def pulled_back(g: Term, function: Callable[[Term], Term], x: Term) -> Term:
    """The gradient of `x`, given that of `function(x)`."""
    tape, cotangents = Tape(current_emitter()), Cotangents()
    with emitting(tape):
        result = function(x)
    cotangents.add(result, g)
    tape.sweep(cotangents, [x])
    return cotangents.sums[x]
