"""Optimiser steps, as Paddle 2.6's CPU kernels take them."""

from pirtool.ops.core.eager import one_number, unwrap
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.pir.optimizers import check_state, single


def _state(op: Call, *slots: str) -> list[Term]:
    """The parameter, and the inputs that have its shape."""
    alike = {slot: op.input(slot) for slot in slots}
    check_state(op.input("Param"), **alike)
    return [op.input("Param"), *alike.values()]


def _number(op: Call, slot: str, attr: str | None = None) -> Term:
    given = op.input(slot) if attr is None else op.optional(slot) or op.attr(attr)
    return single(given, op.input("Param").dtype, slot)


@legacy_kernel("sgd")
def sgd(op: Call) -> Term:
    param, grad = _state(op, "Grad")
    return param - grad * _number(op, "LearningRate")


@legacy_kernel("momentum")
def momentum(op: Call) -> Outputs:
    param, grad, velocity = _state(op, "Grad", "Velocity")
    mu, rate = op.attr("mu"), _number(op, "LearningRate")
    if op.attr("regularization_method") == "l2_decay":
        grad = param * op.attr("regularization_coeff") + grad
    velocity = velocity * mu + grad
    step = (grad + velocity * mu if op.attr("use_nesterov") else velocity) * rate
    return {"ParamOut": param - step, "VelocityOut": velocity}


@legacy_kernel("adam", "adamw")
def adam(op: Call) -> Outputs:
    param, grad, moment1, moment2 = _state(op, "Grad", "Moment1", "Moment2")
    declared = op.executor.declaration(op.desc.inputs["Grad"][0])
    if op.attr("lazy_mode") and declared is not None and declared.kind == "selected_rows":
        raise Unsupported("attribute 'lazy_mode' is not supported with a sparse gradient")
    powers = () if op.attr("use_global_beta_pow") else ("Beta1", "Beta2")
    skip = op.optional("SkipUpdate")
    if skip is not None and one_number(unwrap(skip), "SkipUpdate"):
        state = ["Param", "Moment1", "Moment2", *(f"{beta}Pow" for beta in powers)]
        return {f"{slot}Out": op.input(slot) for slot in state}

    rate = _number(op, "LearningRate")
    betas = {beta: _number(op, f"{beta}Tensor", beta.lower()) for beta in ("Beta1", "Beta2")}
    moment1 = moment1 * betas["Beta1"] + grad * (1 - betas["Beta1"])
    moment2 = moment2 * betas["Beta2"] + grad * grad * (1 - betas["Beta2"])
    if op.type == "adamw" and op.attr("with_decay"):
        param = param - param * (rate * op.attr("lr_ratio") * op.attr("coeff"))
    root = pd.sqrt(1 - _number(op, "Beta2Pow"))
    direction = moment1 / (pd.sqrt(moment2) + _number(op, "EpsilonTensor", "epsilon") * root)
    return {
        "ParamOut": param - direction * (rate * (root / (1 - _number(op, "Beta1Pow")))),
        "Moment1Out": moment1,
        "Moment2Out": moment2,
    } | {f"{beta}PowOut": op.input(f"{beta}Pow") * betas[beta] for beta in powers}
