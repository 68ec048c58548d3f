"""The optimisers besides SGD, momentum and Adam. Each returns the new contents of its state."""

from typing import Any

from pirtool.ops.core.algebra import cast, select
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.loops import item
from pirtool.ops.core.registry import composite, gradient
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.updates import either, length, shrunk
from pirtool.ops.pir.optimizers import check_state, refuse_master, single

_FTRL_FLOOR = 1e-10
_NADAM_BASE = 0.96
_RADAM_WARM = 5


def _rate(param: Term, rate: Term, master: Term | None, attrs: dict[str, Any], **alike: Term | None) -> Term:
    """The learning rate as a 0-D tensor, once the state is checked."""
    refuse_master(master, attrs.get("multi_precision", False))
    check_state(param, **alike)
    return single(rate, param.dtype, "the learning rate")


def _running(old: Term, new: Term, decay: float) -> Term:
    return old * decay + new * (1 - decay)


@composite("adagrad_", "decayed_adagrad")
def adagrad(
    param: Term, grad: Term, moment: Term, rate: Term, master: Term | None = None, **attrs: Any
) -> tuple[Term, ...]:
    rate = _rate(param, rate, master, attrs, grad=grad, moment=moment)
    moment = _running(moment, grad * grad, attrs["decay"]) if "decay" in attrs else moment + grad * grad
    return param - rate * grad / (pd.sqrt(moment) + attrs["epsilon"]), moment


@composite("adadelta_")
def adadelta(
    param: Term, grad: Term, squares: Term, updates: Term, rate: Term, master: Term | None, **attrs: Any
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
    **attrs: Any,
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
    **attrs: Any,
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
def lamb(param: Term, grad: Term, rate: Term, *others: Any, **attrs: Any) -> tuple[Term, ...]:
    moment1, moment2, power1, power2, master, skip = others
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
def ftrl(param: Term, squares: Term, linear: Term, grad: Term, rate: Term, **attrs: Any) -> tuple[Term, ...]:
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
    """As in Paddle, one number is the noise of every element."""
    rate = _rate(param, rate, None, {}, grad=grad)
    noise = pd.gaussian([], std=sigma, seed=seed, dtype=param.dtype) / batch_size
    return param - rate * (grad / pd.maximum(length(grad) / clip, 1.0) + noise)


@gradient("dpsgd")
def dpsgd_grad(*_: Any, **__: Any) -> None:
    raise Unsupported("pd_op.dpsgd has no gradient rule, since it does not keep its noise")


@composite("nadam_")
def nadam(param: Term, grad: Term, rate: Term, *state: Any, **attrs: Any) -> tuple[Term, ...]:
    decay, power, product, moment1, moment2, master = state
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
    param: Term, grad: Term, rate: Term, *state: Any, beta1: float, beta2: float, **attrs: Any
) -> tuple[Term, ...]:
    power1, power2, rho, moment1, moment2, master = state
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
    **attrs: Any,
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
    **attrs: Any,
) -> tuple[Term, ...]:
    refuse_master(master, attrs["multi_precision"])
    check_state(param, grad=grad, prev=prev, learning_rate=rate)
    (low, high), (shrink, grow) = (
        [item(cast(pair, param.dtype), i) for i in (0, 1)] for pair in (bounds, etas)
    )
    turned, held = pd.less_than(grad * prev, 0.0), pd.greater_than(grad * prev, 0.0)
    rate = pd.minimum(pd.maximum(select(turned, rate * shrink, select(held, rate * grow, rate)), low), high)
    grad = select(turned, 0.0, grad)
    return param - pd.sign(grad) * rate, grad, pd.assign(rate)
