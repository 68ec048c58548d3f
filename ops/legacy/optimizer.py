"""Steps of the optimisers, and their state, as in `paddle.optimizer`."""

from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.formulas import updates
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir import optimizer as steps
from pirtool.ops.pir.optimizer import average_accumulates, check_state, single
from pirtool.ops.running.eager import one_number, unwrap
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# Optimiser steps, as Paddle 2.6's CPU kernels take them.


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


# The optimisers besides SGD, momentum and Adam.


_ADAGRAD = "Param Grad Moment LearningRate"

# The inputs in the order that the step takes them, and the state that it gives.
_SLOTS = {
    "adagrad": (_ADAGRAD, "Param Moment"),
    "decayed_adagrad": (_ADAGRAD, "Param Moment"),
    "adadelta": (
        "Param Grad AvgSquaredGrad AvgSquaredUpdate LearningRate MasterParam",
        "Param AvgSquaredGrad AvgSquaredUpdate",
    ),
    "adamax": ("Param Grad LearningRate Moment InfNorm Beta1Pow MasterParam", "Param Moment InfNorm"),
    "rmsprop": (
        "Param MeanSquare Grad Moment LearningRate MeanGrad MasterParam",
        "Param Moment MeanSquare MeanGrad",
    ),
    "lamb": (
        "Param Grad LearningRate Moment1 Moment2 Beta1Pow Beta2Pow MasterParam SkipUpdate",
        "Param Moment1 Moment2 Beta1Pow Beta2Pow",
    ),
    "ftrl": (
        "Param SquaredAccumulator LinearAccumulator Grad LearningRate",
        "Param SquaredAccum LinearAccum",
    ),
    "dpsgd": ("Param Grad LearningRate", "Param"),
}


@legacy_kernel(*_SLOTS)
def step(op: Call) -> Outputs:
    if op.type == "ftrl":
        declared = op.executor.declaration(op.desc.inputs["Grad"][0])
        if declared is not None and declared.kind == "selected_rows":
            raise Unsupported("a sparse gradient is not supported")
    inputs, state = map(str.split, _SLOTS[op.type])
    operands = [op.optional(slot) if op.schema.inputs[slot].optional else op.input(slot) for slot in inputs]
    attrs = attrs_of(op, " ".join(op.schema.attrs))
    if op.type in ("decayed_adagrad", "ftrl", "dpsgd"):
        results = emit(op.type, *operands, **attrs)
    else:  # PIR has these only in place
        results = getattr(steps, op.type)(*operands, **attrs)
    return {f"{slot}Out": result for slot, result in zip(state, results, strict=True)}


# Steps of many parameters at once, loss scaling, and other state of training.


def _in_order(op: Call, results: tuple[Any, ...]) -> Outputs:
    return dict(zip(op.schema.outputs, results, strict=False))


@legacy_kernel("merged_momentum", "lars_momentum")
def momentum_steps(op: Call) -> Outputs:
    state = map(op.inputs, ("Param", "Grad", "Velocity", "LearningRate"))
    if op.type == "lars_momentum":
        return _in_order(
            op,
            updates.lars_steps(
                *state, **attrs_of(op, "mu lars_coeff lars_weight_decay epsilon rescale_grad")
            ),
        )
    attrs = attrs_of(op, "mu use_nesterov regularization_method regularization_coeff rescale_grad")
    return _in_order(op, updates.momentum_steps(*state, **attrs))


@legacy_kernel("merged_adam", "fused_adam")
def adam_steps(op: Call) -> Outputs:
    slots, attrs = "Param Grad Moment1 Moment2 Beta1Pow Beta2Pow", attrs_of(op, "use_global_beta_pow")
    if op.type == "fused_adam":
        slots = "Params Grads Moments1 Moments2 Beta1Pows Beta2Pows"
        attrs |= attrs_of(op, with_decay="use_adamw", coeff="weight_decay")
    state, settings = list(map(op.inputs, slots.split())), list(map(op.attr, ("beta1", "beta2", "epsilon")))
    return _in_order(
        op, updates.adam_steps(state, op.inputs("LearningRate"), op.optional("SkipUpdate"), settings, **attrs)
    )


@legacy_kernel("proximal_gd")
def proximal_gd(op: Call) -> Term:
    return updates.proximal_step(*map(op.input, ("Param", "Grad", "LearningRate")), **attrs_of(op, "l1 l2"))


@legacy_kernel("check_finite_and_unscale")
def check_finite_and_unscale(op: Call) -> Outputs:
    return _in_order(op, updates.unscaled(op.inputs("X"), op.input("Scale")))


@legacy_kernel("update_loss_scaling")
def update_loss_scaling(op: Call) -> Outputs:
    state = list(map(op.input, ("PrevLossScaling", "InGoodSteps", "InBadSteps")))
    attrs = attrs_of(op, "incr_every_n_steps decr_every_n_nan_or_inf incr_ratio decr_ratio")
    stop = op.optional("StopUpdate") or op.attr("stop_update")
    return _in_order(
        op, updates.next_loss_scaling(op.inputs("X"), op.input("FoundInfinite"), state, stop, **attrs)
    )


@legacy_kernel("pow2_decay_with_linear_warmup")
def warm_up(op: Call) -> Outputs:
    attrs = attrs_of(op, "warmup_steps total_steps base_lr end_lr")
    return _in_order(op, updates.warmed_rate(op.input("LearningRate"), op.input("Step"), **attrs))


@legacy_kernel("average_accumulates")
def accumulate(op: Call) -> Outputs:
    attrs = attrs_of(op, "average_window max_average_window min_average_window")
    return _in_order(op, average_accumulates(*map(op.input, op.schema.inputs), **attrs))
