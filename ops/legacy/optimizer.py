"""Steps of the optimisers, and their state, as in `paddle.optimizer`."""

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir import optimizer as steps
from pirtool.ops.pir.optimizer import check_state, single
from pirtool.ops.running.eager import one_number, unwrap
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# Optimiser steps, as Paddle 2.6's CPU kernels take them.


def _state(op: Call, *slots: str) -> list[Term]:
    """Return the parameter, and the inputs that have its shape."""
    alike = {slot: op.input(slot) for slot in slots}
    check_state(op.input("Param"), **alike)
    return [op.input("Param"), *alike.values()]


def _number(op: Call, slot: str, attr: str | None = None) -> Term:
    given = op.input(slot) if attr is None else op.optional(slot) or op.attr(attr)
    return single(given, op.input("Param").dtype, slot)


def _has_sparse_gradient(op: Call) -> bool:
    declared = op.executor.declaration(op.desc.inputs["Grad"][0])
    return declared is not None and declared.kind == "selected_rows"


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
    if op.attr("lazy_mode") and _has_sparse_gradient(op):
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
    if op.type == "ftrl" and _has_sparse_gradient(op):
        raise Unsupported("a sparse gradient is not supported")
    inputs, state = map(str.split, _SLOTS[op.type])
    operands = [op.optional(slot) if op.schema.inputs[slot].optional else op.input(slot) for slot in inputs]
    attrs = attrs_of(op, " ".join(op.schema.attrs))
    if op.type in ("decayed_adagrad", "ftrl", "dpsgd"):
        results = emit(op.type, *operands, **attrs)
    else:  # PIR has these only in place
        results = getattr(steps, op.type)(*operands, **attrs)
    return {f"{slot}Out": result for slot, result in zip(state, results, strict=True)}


@legacy_kernel("average_accumulates")
def average_accumulates(op: Call) -> Outputs:
    attrs = attrs_of(op, "average_window max_average_window min_average_window")
    return in_slots(op, steps.average_accumulates(*map(op.input, op.schema.inputs), **attrs))
