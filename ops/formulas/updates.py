"""Updates of training state. Those of the legacy ops that PIR gets in plain ops are here in full."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import broadcast_like, cast, select, zeros_like
from pirtool.ops.notation.terms import Scalar, Term, pd
from pirtool.ops.pir.optimizer import adam, check_state, either, length, momentum, shrunk, single

Columns = tuple[list[Term], ...]
"""For each kind of state, its new contents for every parameter."""


def proximal_step(param: Term, grad: Term, rate: Term, *, l1: float, l2: float) -> Term:
    check_state(param, grad=grad)
    rate = single(rate, param.dtype, "the learning rate")
    return shrunk(param - rate * grad, rate * max(l1, 0)) / (rate * l2 + 1)


def _rows(lists: Sequence[Sequence[Any]], shared: Sequence[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """One entry of each list for each parameter. A shared list may have one entry for all."""
    count = len(lists[0])
    columns = [*lists, *(list(each) * count if len(each) == 1 else each for each in shared)]
    found = [len(column) for column in columns]
    require(count and set(found) == {count}, f"each list needs an entry for each parameter, found {found}")
    return list(zip(*columns, strict=True))


def _columns(rows: Sequence[Sequence[Any]]) -> Columns:
    return tuple(map(list, zip(*rows, strict=True)))


def lars_steps(
    *state: list[Term],
    mu: float,
    lars_coeff: float,
    lars_weight_decay: list[float],
    epsilon: float,
    rescale_grad: float,
) -> Columns:
    """`state` is the parameters, their gradients, their velocities and the learning rates."""
    stepped = []
    for param, grad, velocity, rate, decay in _rows(state[:3], [state[3], lars_weight_decay]):
        check_state(param, grad=grad, velocity=velocity)
        rate, grad = single(rate, param.dtype, "the learning rate"), grad * rescale_grad
        if decay > 0:
            size, slope = length(param), length(grad)
            local = rate * lars_coeff * size / (slope + size * decay + epsilon)
            rate = select(pd.greater_than(pd.minimum(size, slope), 0.0), local, rate)
        velocity = velocity * mu + rate * (grad + param * decay)
        stepped.append((param - velocity, velocity))
    return _columns(stepped)


def momentum_steps(
    *state: list[Term], regularization_method: list[str], regularization_coeff: list[float], **attrs: Any
) -> Columns:
    """As `lars_steps`. On the CPU, Paddle rescales the gradients only in the plainest setting."""
    is_plain = len(state[3]) == 1 and not attrs["use_nesterov"] and not regularization_method
    rows = _rows(state[:3], [state[3], regularization_method or [""], regularization_coeff or [0.0]])
    factor, attrs["multi_precision"] = attrs["rescale_grad"] if is_plain else 1, False
    return _columns(
        [
            momentum(
                param,
                grad * factor,
                velocity,
                rate,
                None,
                regularization_method=method,
                regularization_coeff=coeff,
                **attrs,
            )
            for param, grad, velocity, rate, method, coeff in rows
        ]
    )


def adam_steps(
    state: Sequence[list[Term]],
    rates: list[Term],
    skip: Term | None,
    settings: Sequence[Scalar],
    **attrs: Any,
) -> Columns:
    """`state` is the parameters, their gradients, both moments and both powers."""
    attrs |= {"multi_precision": False, "amsgrad": False}
    params, means, squares, _, *powers = _columns(
        [
            adam(param, grad, rate, mean, square, None, power1, power2, None, skip, *settings, **attrs)
            for param, grad, mean, square, power1, power2, rate in _rows(state, [rates])
        ]
    )
    return params, means, squares, *powers


def unscaled(grads: Sequence[Term], scale: Term) -> tuple[list[Term], Term]:
    """As on Paddle's CPU, the first gradient that is not finite and all later ones are multiplied by 0."""
    is_sound, results = pd.full(shape=[], value=True, dtype="bool"), []
    for grad in grads:
        is_sound = pd.logical_and(is_sound, pd.all(pd.isfinite(grad)))
        results.append(grad * select(is_sound, 1 / single(scale, grad.dtype, "the scale"), 0.0))
    return results, pd.reshape(pd.logical_not(is_sound), [1])


def next_loss_scaling(
    grads: Sequence[Term], overflowed: Term, state: Sequence[Term], stop: Term | bool, **attrs: Any
) -> tuple[list[Term], Term, Term, Term]:
    """`state` is the scale, and the numbers of good and of bad steps in a row."""
    scale, good, bad = state
    grads = list(either(overflowed, list(map(zeros_like, grads)), grads))
    good, bad = either(overflowed, [zeros_like(good), bad + 1], [good + 1, zeros_like(bad)])
    rises, falls = (
        pd.equal(good, attrs["incr_every_n_steps"]),
        pd.equal(bad, attrs["decr_every_n_nan_or_inf"]),
    )
    higher = scale * attrs["incr_ratio"]
    scale, good = either(rises, [select(pd.isfinite(higher), higher, scale), zeros_like(good)], [scale, good])
    scale, bad = either(falls, [pd.maximum(scale * attrs["decr_ratio"], 1.0), zeros_like(bad)], [scale, bad])
    if stop:
        scale, good, bad = either(stop, state, [scale, good, bad]) if isinstance(stop, Term) else state
    return grads, scale, good, bad


def warmed_rate(
    rate: Term, step: Term, *, warmup_steps: int, total_steps: int, base_lr: float, end_lr: float
) -> tuple[Term, Term]:
    """The rate rises in a line, and then falls as a square."""
    require(
        0 <= warmup_steps <= total_steps,
        f"warmup_steps must be from 0 to {total_steps}, found {warmup_steps}",
    )
    now = single(step := step + 1, "float64", "the step")
    left = pd.relu(total_steps - now) / max(total_steps - warmup_steps, 1)
    rising, falling = now / max(warmup_steps, 1) * base_lr, left * left * (base_lr - end_lr) + end_lr
    return broadcast_like(
        cast(select(pd.less_equal(now, warmup_steps), rising, falling), rate.dtype), rate
    ), step
