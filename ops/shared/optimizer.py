"""Steps of many parameters at once, loss scaling, and other state of training, in plain ops.

Paddle 3 has these ops only in place on lists of tensors, or not at all.
"""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import broadcast_like, cast, select, zeros_like
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.pir.optimizer import adam, check_state, either, length, momentum, shrunk, single
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots
from pirtool.ops.running.legacy_call import Outputs


@shared_formula("proximal_gd")
def proximal_gd(op: LegacyView) -> Term:
    param, grad, rate = map(op.input, ("Param", "Grad", "LearningRate"))
    l1, l2 = float(op.attr("l1")), float(op.attr("l2"))
    check_state(param, grad=grad)
    rate = single(rate, param.dtype, "the learning rate")
    return shrunk(param - rate * grad, rate * max(l1, 0)) / (rate * l2 + 1)


def _rows(lists: Sequence[list[Term]], shared: Sequence[Sequence[object]]) -> list[tuple[Any, ...]]:
    """Return one entry of each list for each parameter. A shared list may have one entry for all."""
    count = len(lists[0])
    columns: list[Sequence[object]] = [
        *lists,
        *(list(each) * count if len(each) == 1 else each for each in shared),
    ]
    found = [len(column) for column in columns]
    require(count and set(found) == {count}, f"each list needs an entry for each parameter, found {found}")
    return list(zip(*columns, strict=True))


def _by_slot(op: LegacyView, rows: Sequence[Sequence[Term | None]]) -> Outputs:
    """Return the outputs, given each parameter's new state in the order of the slots."""
    return in_slots(op, map(list, zip(*rows, strict=True)))


@shared_formula("lars_momentum")
def lars_momentum(op: LegacyView) -> Outputs:
    *state, rates = map(op.inputs, ("Param", "Grad", "Velocity", "LearningRate"))
    mu, lars_coeff, epsilon, rescale_grad = map(op.attr, ("mu", "lars_coeff", "epsilon", "rescale_grad"))
    stepped = []
    for param, grad, velocity, rate, decay in _rows(state, [rates, op.attr("lars_weight_decay")]):
        check_state(param, grad=grad, velocity=velocity)
        rate, grad = single(rate, param.dtype, "the learning rate"), grad * rescale_grad
        if decay > 0:
            size, slope = length(param), length(grad)
            local = rate * lars_coeff * size / (slope + size * decay + epsilon)
            rate = select(pd.greater_than(pd.minimum(size, slope), 0.0), local, rate)
        velocity = velocity * mu + rate * (grad + param * decay)
        stepped.append((param - velocity, velocity))
    return _by_slot(op, stepped)


@shared_formula("merged_momentum")
def merged_momentum(op: LegacyView) -> Outputs:
    *state, rates = map(op.inputs, ("Param", "Grad", "Velocity", "LearningRate"))
    methods, coeffs = op.attr("regularization_method"), op.attr("regularization_coeff")
    attrs = attrs_of(op, "mu use_nesterov rescale_grad")
    # On the CPU, Paddle rescales the gradients only in the plainest setting.
    factor = attrs["rescale_grad"] if len(rates) == 1 and not attrs["use_nesterov"] and not methods else 1
    stepped = []
    for param, grad, velocity, rate, method, coeff in _rows(state, [rates, methods or [""], coeffs or [0.0]]):
        attrs |= {"regularization_method": method, "regularization_coeff": coeff}
        stepped.append(momentum(param, grad * factor, velocity, rate, None, multi_precision=False, **attrs))
    return _by_slot(op, stepped)


@shared_formula("merged_adam", "fused_adam")
def merged_adam(op: LegacyView) -> Outputs:
    slots = "Param Grad Moment1 Moment2 Beta1Pow Beta2Pow"
    attrs = attrs_of(op, "use_global_beta_pow") | {"multi_precision": False, "amsgrad": False}
    if op.type == "fused_adam":
        slots = "Params Grads Moments1 Moments2 Beta1Pows Beta2Pows"
        attrs |= attrs_of(op, with_decay="use_adamw", coeff="weight_decay")
    # With no slot of that name, `scalar` reads the attribute, which may name a variable.
    attrs |= {name: op.scalar(name, name) for name in ("beta1", "beta2", "epsilon")}
    state, skip, stepped = list(map(op.inputs, slots.split())), op.optional("SkipUpdate"), []
    for param, grad, mean, square, power1, power2, rate in _rows(state, [op.inputs("LearningRate")]):
        new = adam(param, grad, rate, mean, square, None, power1, power2, None, skip, **attrs)
        stepped.append(new[:3] + new[4:])  # without amsgrad's maximum
    return _by_slot(op, stepped)


@shared_formula("check_finite_and_unscale")
def check_finite_and_unscale(op: LegacyView) -> Outputs:
    """Unscale the gradients. As on Paddle's CPU, from the first that is not finite on, the factor is 0."""
    grads, scale = op.inputs("X"), op.input("Scale")
    is_sound, results = pd.full(shape=[], value=True, dtype="bool"), []
    for grad in grads:
        is_sound = pd.logical_and(is_sound, pd.all(pd.isfinite(grad)))
        results.append(grad * select(is_sound, 1 / single(scale, grad.dtype, "the scale"), 0.0))
    return {"Out": results, "FoundInfinite": pd.reshape(pd.logical_not(is_sound), [1])}


@shared_formula("update_loss_scaling")
def update_loss_scaling(op: LegacyView) -> Outputs:
    """Return the gradients, the next scale, and the numbers of good and of bad steps in a row."""
    scale, good, bad = state = list(map(op.input, ("PrevLossScaling", "InGoodSteps", "InBadSteps")))
    grads, overflowed = op.inputs("X"), op.input("FoundInfinite")
    grads = list(either(overflowed, list(map(zeros_like, grads)), grads))
    good, bad = either(overflowed, [zeros_like(good), bad + 1], [good + 1, zeros_like(bad)])
    rises = pd.equal(good, op.attr("incr_every_n_steps"))
    falls = pd.equal(bad, op.attr("decr_every_n_nan_or_inf"))
    higher = scale * op.attr("incr_ratio")
    scale, good = either(rises, [select(pd.isfinite(higher), higher, scale), zeros_like(good)], [scale, good])
    scale, bad = either(
        falls, [pd.maximum(scale * op.attr("decr_ratio"), 1.0), zeros_like(bad)], [scale, bad]
    )
    if stop := op.optional("StopUpdate"):
        scale, good, bad = either(stop, state, [scale, good, bad])
    elif op.attr("stop_update"):
        scale, good, bad = state
    return {"Out": grads, "LossScaling": scale, "OutGoodSteps": good, "OutBadSteps": bad}


@shared_formula("pow2_decay_with_linear_warmup")
def pow2_decay_with_linear_warmup(op: LegacyView) -> Outputs:
    """Return the next step and its rate, which rises in a line and then falls as a square."""
    rate, step = op.input("LearningRate"), op.input("Step")
    warmup, total, base_lr, end_lr = map(op.attr, ("warmup_steps", "total_steps", "base_lr", "end_lr"))
    require(0 <= warmup <= total, f"warmup_steps must be from 0 to {total}, found {warmup}")
    now = single(step := step + 1, "float64", "the step")
    left = pd.relu(total - now) / max(total - warmup, 1)
    rising, falling = now / max(warmup, 1) * base_lr, left * left * (base_lr - end_lr) + end_lr
    new_rate = cast(select(pd.less_equal(now, warmup), rising, falling), rate.dtype)
    return {"LearningRateOut": broadcast_like(new_rate, rate), "StepOut": step}
