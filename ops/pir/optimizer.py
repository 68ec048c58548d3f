"""Steps of the optimisers, and their state, as in `paddle.optimizer`."""

from collections.abc import Mapping, Sequence
from typing import Any

from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.definitions.registry import composite, gradient
from pirtool.ops.notation.algebra import as_tensor, broadcast_like, cast, select, zeros_like
from pirtool.ops.notation.terms import Scalar, Term, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import expect_float, merge_shapes, same_dtype

# Optimiser steps, as Paddle's CPU kernels take them. Each returns the new contents of its state.


def check_state(param: Term, **alike: Term | None) -> None:
    expect_float(param.tensor_type, "the parameter")
    for name, term in alike.items():
        if term is not None:
            same_dtype(param.tensor_type, term.tensor_type)
            merge_shapes(param.shape, term.shape, f"the shapes of the parameter and of {name}")


def single(number: Scalar, dtype: str, name: str) -> Term:
    """Return a number, or a tensor that holds one, as a 0-D tensor."""
    if isinstance(number, Term) and number.tensor_type.size not in (1, None):
        raise Invalid(f"{name} must hold one number, found {number.type}")
    return as_tensor(number, dtype)


def refuse_master(master_param: Term | None, multi_precision: bool) -> None:
    if multi_precision or master_param is not None:
        raise Unsupported(
            "multi_precision and master_param are not supported: Paddle's CPU kernel lacks them"
        )


def length(x: Term) -> Term:
    """Return the Euclidean norm."""
    return pd.sqrt(pd.sum(x * x, []))


def shrunk(x: Term, amount: Term | float) -> Term:
    """Move each element towards 0 by the amount, and no further."""
    return pd.sign(x) * pd.relu(pd.abs(x) - amount)


def either(flag: Term, then: Sequence[Term], otherwise: Sequence[Term]) -> tuple[Term, ...]:
    """Choose between two lists of tensors by one flag."""
    flag = single(flag, "bool", "the flag")
    return tuple(pd.where(broadcast_like(flag, a), a, b) for a, b in zip(then, otherwise, strict=True))


@composite("sgd_")
def sgd(
    param: Term, learning_rate: Term, grad: Term, master_param: Term | None, *, multi_precision: bool
) -> tuple[Term]:
    refuse_master(master_param, multi_precision)
    check_state(param, grad=grad)
    return (param - single(learning_rate, param.dtype, "the learning rate") * grad,)


@composite("momentum_")
def momentum(
    param: Term,
    grad: Term,
    velocity: Term,
    learning_rate: Term,
    master_param: Term | None,
    *,
    mu: float,
    use_nesterov: bool,
    regularization_method: str,
    regularization_coeff: float,
    multi_precision: bool,
    rescale_grad: float,
) -> tuple[Term, Term]:
    refuse_master(master_param, multi_precision)
    check_state(param, grad=grad, velocity=velocity)
    if regularization_method == "l2_decay":
        grad = grad + param * regularization_coeff
    velocity = velocity * mu + grad
    direction = grad + velocity * mu if use_nesterov else velocity
    return param - single(learning_rate, param.dtype, "the learning rate") * direction, velocity


@composite("sparse_momentum")
def sparse_momentum(
    param: Term,
    grad: Term,
    velocity: Term,
    index: Term,
    learning_rate: Term,
    master_param: Term | None,
    axis: Scalar,
    **attrs: Any,
) -> tuple[Term, Term]:
    """Take a step of momentum, with a gradient that has only the slices at `index`."""
    if isinstance(axis, Term):
        pairs = enumerate(zip(param.shape, grad.shape, strict=False))
        if len(shorter := [at for at, (m, n) in pairs if m and n and m != n]) != 1:
            raise Unsupported("'axis' must be known before the program runs, or follow from the shapes")
        axis = shorter[0]
    require(axis in (0, 1), f"the axis must be 0 or 1, found {axis}")
    slices = grad * attrs["rescale_grad"]
    dense = pd.index_add(zeros_like(param), pd.reshape(index, [-1]), slices, axis=int(axis))
    return momentum(param, dense, velocity, learning_rate, master_param, **attrs)


@composite("adam_", "adamw_")
def adam(
    param: Term,
    grad: Term,
    learning_rate: Term,
    moment1: Term,
    moment2: Term,
    moment2_max: Term | None,
    beta1_pow: Term,
    beta2_pow: Term,
    master_param: Term | None,
    skip_update: Term | None,
    beta1: Scalar,
    beta2: Scalar,
    epsilon: Scalar,
    *,
    multi_precision: bool,
    use_global_beta_pow: bool,
    amsgrad: bool,
    with_decay: bool = False,
    lr_ratio: float = 1.0,
    coeff: float = 0.0,
    **_: object,
) -> tuple[Term | None, ...]:
    refuse_master(master_param, multi_precision)
    check_state(param, grad=grad, moment1=moment1, moment2=moment2, moment2_max=moment2_max)
    require(moment2_max is not None or not amsgrad, "amsgrad needs the operand 'moment2_max'")
    dtype = same_dtype(param.tensor_type, beta1_pow.tensor_type, beta2_pow.tensor_type)
    rate = single(learning_rate, dtype, "the learning rate")
    b1, b2 = single(beta1, dtype, "beta1"), single(beta2, dtype, "beta2")

    mean = b1 * moment1 + (1 - b1) * grad
    square = b2 * moment2 + (1 - b2) * (grad * grad)
    peak = pd.maximum(square, moment2_max) if amsgrad and moment2_max else None
    correction = pd.sqrt(1 - single(beta2_pow, dtype, "beta2_pow"))
    step_size = rate * correction / (1 - single(beta1_pow, dtype, "beta1_pow"))
    spread = pd.sqrt(peak or square) + single(epsilon, dtype, "epsilon") * correction
    # Paddle's CPU kernel applies lr_ratio to the decay alone.
    decayed = param - rate * (lr_ratio * coeff) * param if with_decay else param
    stepped = decayed - step_size * (mean / spread)
    powers = (beta1_pow, beta2_pow) if use_global_beta_pow else (beta1_pow * b1, beta2_pow * b2)

    before = (param, moment1, moment2, moment2_max, beta1_pow, beta2_pow)
    after = (stepped, mean, square, peak or moment2_max, *powers)
    if skip_update is None:
        return after
    skip = single(skip_update, "bool", "skip_update")
    return tuple(
        old if old is None or new is None or new is old else pd.where(broadcast_like(skip, old), old, new)
        for old, new in zip(before, after, strict=True)
    )


# The optimisers besides SGD, momentum and Adam.


_FTRL_FLOOR = 1e-10
_NADAM_BASE = 0.96
_RADAM_WARM = 5


def _rate(
    param: Term, rate: Term, master: Term | None, attrs: Mapping[str, float], **alike: Term | None
) -> Term:
    """Return the learning rate as a 0-D tensor, once the state is checked."""
    refuse_master(master, bool(attrs.get("multi_precision")))
    check_state(param, **alike)
    return single(rate, param.dtype, "the learning rate")


def _running(old: Term, new: Term, decay: float) -> Term:
    return old * decay + new * (1 - decay)


@composite("adagrad_", "decayed_adagrad")
def adagrad(
    param: Term, grad: Term, moment: Term, rate: Term, master: Term | None = None, **attrs: float
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, moment=moment)
    moment = _running(moment, grad * grad, attrs["decay"]) if "decay" in attrs else moment + grad * grad
    return param - rate * grad / (pd.sqrt(moment) + attrs["epsilon"]), moment


@composite("adadelta_")
def adadelta(
    param: Term, grad: Term, squares: Term, updates: Term, rate: Term, master: Term | None, **attrs: float
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, avg_squared_grad=squares, avg_squared_update=updates)
    squares = _running(squares, grad * grad, attrs["rho"])
    update = pd.sqrt(updates + attrs["epsilon"]) / pd.sqrt(squares + attrs["epsilon"]) * grad
    return param - rate * update, squares, _running(updates, update * update, attrs["rho"])


@composite("adamax_")
def adamax(
    param: Term,
    grad: Term,
    rate: Term,
    moment: Term,
    peak: Term,
    power: Term,
    master: Term | None,
    **attrs: float,
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, moment=moment, inf_norm=peak)
    moment = _running(moment, grad, attrs["beta1"])
    peak = pd.maximum(pd.abs(grad), peak * attrs["beta2"] + attrs["epsilon"])
    return param - rate / (1 - single(power, param.dtype, "beta1_pow")) * (moment / peak), moment, peak


@composite("rmsprop_")
def rmsprop(
    param: Term,
    square: Term,
    grad: Term,
    moment: Term,
    rate: Term,
    mean: Term | None,
    master: Term | None,
    **attrs: float,
) -> tuple[Term | None, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, mean_square=square, moment=moment, mean_grad=mean)
    spread = square = _running(square, grad * grad, attrs["decay"])
    require(mean or not attrs["centered"], "centered needs the operand 'mean_grad'")
    if mean and attrs["centered"]:
        mean = _running(mean, grad, attrs["decay"])
        spread = square - mean * mean
    moment = moment * attrs["momentum"] + rate * grad / pd.sqrt(spread + attrs["epsilon"])
    return param - moment, moment, square, mean


@composite("lamb_")
def lamb(
    param: Term,
    grad: Term,
    rate: Term,
    moment1: Term,
    moment2: Term,
    power1: Term,
    power2: Term,
    master: Term | None,
    skip: Term | None,
    **attrs: float,
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, moment1=moment1, moment2=moment2)
    mean, square = _running(moment1, grad, attrs["beta1"]), _running(moment2, grad * grad, attrs["beta2"])
    spread = pd.sqrt(square / (1 - single(power2, param.dtype, "beta2_pow"))) + attrs["epsilon"]
    update = mean / (1 - single(power1, param.dtype, "beta1_pow")) / spread + param * attrs["weight_decay"]
    if attrs["weight_decay"] > 0 or attrs["always_adapt"]:
        sizes = length(param), length(update)
        rate = select(pd.greater_than(pd.minimum(*sizes), 0.0), rate * sizes[0] / sizes[1], rate)
    after = param - rate * update, mean, square, power1 * attrs["beta1"], power2 * attrs["beta2"]
    return after if skip is None else either(skip, (param, moment1, moment2, power1, power2), after)


@composite("ftrl")
def ftrl(
    param: Term, squares: Term, linear: Term, grad: Term, rate: Term, **attrs: float
) -> tuple[Term, ...]:
    rate = _rate(param, rate, None, attrs, grad=grad, squared_accumulator=squares, linear_accumulator=linear)
    total = squares + grad * grad
    old, new = (pd.pow(x, y=-attrs["lr_power"]) for x in (squares, total))
    linear = linear + grad - (new - old) / rate * param
    return (
        -shrunk(linear, attrs["l1"] + _FTRL_FLOOR) / (new / rate + 2 * (attrs["l2"] + _FTRL_FLOOR)),
        total,
        linear,
    )


@composite("dpsgd")
def dpsgd(
    param: Term, grad: Term, rate: Term, *, clip: float, batch_size: float, sigma: float, seed: int
) -> Term:
    """Take a clipped, noisy step. As in Paddle, one number is the noise of every element."""
    rate = _rate(param, rate, None, {}, grad=grad)
    noise = pd.gaussian([], std=sigma, seed=seed, dtype=param.dtype) / batch_size
    return param - rate * (grad / pd.maximum(length(grad) / clip, 1.0) + noise)


@gradient("dpsgd")
def dpsgd_grad(*_: object, **__: object) -> None:
    raise Unsupported("pd_op.dpsgd has no gradient rule, since it does not keep its noise")


@composite("nadam_")
def nadam(
    param: Term,
    grad: Term,
    rate: Term,
    decay: Term,
    power: Term,
    product: Term,
    moment1: Term,
    moment2: Term,
    master: Term | None,
    **attrs: float,
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, moment1=moment1, moment2=moment2)
    decay, power = decay * _NADAM_BASE, power * attrs["beta2"]
    cooling = pd.pow(decay, y=attrs["momentum_decay"]) * 0.5
    now, following = (
        (1 - cooling * factor) * attrs["beta1"] for factor in (1, _NADAM_BASE ** attrs["momentum_decay"])
    )
    product = product * now
    moment1, moment2 = _running(moment1, grad, attrs["beta1"]), _running(moment2, grad * grad, attrs["beta2"])
    direction = following * moment1 / (1 - product * following) + (1 - now) * grad / (1 - product)
    spread = pd.sqrt(moment2 / (1 - power)) + attrs["epsilon"]
    return param - rate * direction / spread, decay, power, product, moment1, pd.assign(moment2)


@composite("radam_")
def radam(
    param: Term,
    grad: Term,
    rate: Term,
    power1: Term,
    power2: Term,
    rho: Term,
    moment1: Term,
    moment2: Term,
    master: Term | None,
    *,
    beta1: float,
    beta2: float,
    **attrs: float,
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, moment1=moment1, moment2=moment2)
    require(0 <= beta2 < 1, f"beta2 must be at least 0 and below 1, found {beta2}")
    power1, power2 = power1 * beta1, power2 * beta2
    rho = (rho * (beta2 - power2) + power2) / (1 - power2)
    moment1, moment2 = _running(moment1, grad, beta1), _running(moment2, grad * grad, beta2)
    limit = 2 / (1 - beta2) - 1
    memory = limit - item(pd.flatten(rho), 0) * 2
    warm = pd.maximum(memory, float(_RADAM_WARM))
    rectifier = pd.sqrt((warm - 4) * (warm - 2) * limit / (warm * ((limit - 4) * (limit - 2))))
    adapted = rectifier * pd.sqrt(1 - power2) / (pd.sqrt(moment2) + attrs["epsilon"])
    (factor,) = either(pd.greater_than(memory, float(_RADAM_WARM)), [adapted], [pd.full_like(adapted, 1.0)])
    return param - rate * moment1 / (1 - power1) * factor, power1, power2, rho, moment1, pd.assign(moment2)


@composite("asgd_")
def asgd(
    param: Term,
    grad: Term,
    rate: Term,
    total: Term,
    last: Term,
    count: Term,
    master: Term | None,
    **attrs: float,
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, d=total, y=last)
    total = total - last + grad
    return param - rate / single(count, param.dtype, "n") * total, total, pd.assign(grad)


@composite("rprop_")
def rprop(
    param: Term,
    grad: Term,
    prev: Term,
    rate: Term,
    master: Term | None,
    bounds: Term,
    etas: Term,
    **attrs: float,
) -> tuple[Term, ...]:
    refuse_master(master, bool(attrs["multi_precision"]))
    check_state(param, grad=grad, prev=prev, learning_rate=rate)
    (low, high), (shrink, grow) = (
        [item(cast(pair, param.dtype), i) for i in (0, 1)] for pair in (bounds, etas)
    )
    turned, held = pd.less_than(grad * prev, 0.0), pd.greater_than(grad * prev, 0.0)
    rate = pd.minimum(pd.maximum(select(turned, rate * shrink, select(held, rate * grow, rate)), low), high)
    grad = select(turned, 0.0, grad)
    return param - pd.sign(grad) * rate, grad, pd.assign(rate)


# The running sums from which a model's parameters are averaged.


_TERMS_IN_A_SUM = 16384


@composite("average_accumulates_")
def average_accumulates(
    param: Term, recent: Term, earlier: Term, last: Term, *counts: Term, **attrs: float
) -> tuple[Term, ...]:
    check_state(param, in_sum_1=recent, in_sum_2=earlier, in_sum_3=last)
    count, last_count, updates = counts[0] + 1, counts[1], counts[2] + 1
    recent, zeros = recent + param, zeros_like(param)
    is_long = pd.equal(pd.remainder(updates, _TERMS_IN_A_SUM), 0)
    recent, earlier = either(is_long, [zeros, earlier + recent], [recent, earlier])
    share = cast(cast(updates, "float32") * attrs["average_window"], "int64")
    # Paddle holds a constant as a float, which cannot be the largest int64.
    longest = pd.minimum(share, min(attrs["max_average_window"], 2**62))
    is_full = pd.greater_equal(count, pd.maximum(longest, attrs["min_average_window"]))
    anew = zeros, zeros, recent + earlier, zeros_like(count), count
    return *either(is_full, anew, [recent, earlier, last, count, last_count]), updates
