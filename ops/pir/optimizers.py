"""Optimiser steps, as Paddle's CPU kernels take them. Each returns the new contents of its state."""

from typing import Any

from pirtool.ops.core.algebra import as_tensor, broadcast_like
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_float, merge_shapes, same_dtype
from pirtool.ops.core.terms import Scalar, Term, pd


def check_state(param: Term, **alike: Term | None) -> None:
    expect_float(param.tensor_type, "the parameter")
    for name, term in alike.items():
        if term is not None:
            same_dtype(param.tensor_type, term.tensor_type)
            merge_shapes(param.shape, term.shape, f"the shapes of the parameter and of {name}")


def single(number: Scalar, dtype: str, name: str) -> Term:
    """A number, or a tensor that holds one, as a 0-D tensor."""
    if isinstance(number, Term) and number.tensor_type.size not in (1, None):
        raise Invalid(f"{name} must hold one number, found {number.type}")
    return as_tensor(number, dtype)


def refuse_master(master_param: Term | None, multi_precision: bool) -> None:
    if multi_precision or master_param is not None:
        raise Unsupported(
            "multi_precision and master_param are not supported: Paddle's CPU kernel lacks them"
        )


@composite("sgd_")
def sgd(
    param: Term, learning_rate: Term, grad: Term, master_param: Term | None, *, multi_precision: bool
) -> Term:
    refuse_master(master_param, multi_precision)
    check_state(param, grad=grad)
    return param - single(learning_rate, param.dtype, "the learning rate") * grad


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
    **_: Any,
) -> tuple[Term | None, ...]:
    refuse_master(master_param, multi_precision)
    check_state(param, grad=grad, moment1=moment1, moment2=moment2, moment2_max=moment2_max)
    require(moment2_max is not None or not amsgrad, "amsgrad needs the operand 'moment2_max'")
    dtype = same_dtype(param.tensor_type, beta1_pow.tensor_type, beta2_pow.tensor_type)
    rate = single(learning_rate, dtype, "the learning rate")
    b1, b2 = single(beta1, dtype, "beta1"), single(beta2, dtype, "beta2")

    mean = b1 * moment1 + (1 - b1) * grad
    square = b2 * moment2 + (1 - b2) * (grad * grad)
    peak = pd.maximum(square, moment2_max) if amsgrad else None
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
        old if old is None or new is old else pd.where(broadcast_like(skip, old), old, new)
        for old, new in zip(before, after, strict=True)
    )
