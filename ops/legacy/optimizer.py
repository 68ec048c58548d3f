"""Steps of the optimisers, and their state, as in `paddle.optimizer`."""

from typing import Any

from pirtool.ops.notation.terms import Term, emit
from pirtool.ops.pir import optimizer as steps
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# Optimiser steps, as Paddle 2.6's CPU kernels take them.


@legacy_kernel("adam", "adamw")
def adam(op: Call) -> Outputs:
    state = [op.input(slot) for slot in ("Param", "Grad", "LearningRate", "Moment1", "Moment2")]
    numbers = [op.scalar(f"{name}Tensor", name.lower()) for name in ("Beta1", "Beta2", "Epsilon")]
    operands: list[Any] = [
        *state,
        None,
        op.input("Beta1Pow"),
        op.input("Beta2Pow"),
        None,
        op.optional("SkipUpdate"),
    ]
    decay = " lr_ratio coeff with_decay" * (op.type == "adamw")
    attrs: dict[str, Any] = attrs_of(op, f"use_global_beta_pow multi_precision{decay}") | {"amsgrad": False}
    param, mean, square, _, *powers = steps.adam(*operands, *numbers, **attrs)
    stepped = {"ParamOut": param, "Moment1Out": mean, "Moment2Out": square}
    return (
        stepped
        if attrs["use_global_beta_pow"]
        else stepped | dict(zip(("Beta1PowOut", "Beta2PowOut"), powers, strict=True))
    )


_ADAGRAD = "Param Grad Moment LearningRate"

# The inputs in the order that the step takes them, and the state that it gives.
_SLOTS = {
    "sgd": ("Param LearningRate Grad MasterParam", "Param"),
    "momentum": ("Param Grad Velocity LearningRate MasterParam", "Param Velocity"),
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
    inputs, state = map(str.split, _SLOTS[op.type])
    operands = [op.optional(slot) if op.schema.inputs[slot].optional else op.input(slot) for slot in inputs]
    attrs = attrs_of(op, " ".join(op.schema.attrs))
    if op.type in ("decayed_adagrad", "ftrl", "dpsgd"):
        results = emit(op.type, *operands, **attrs)
    else:  # PIR has these only in place
        results = getattr(steps, op.type)(*operands, **attrs)
    return {f"{slot}Out": result for slot, result in zip(state, results, strict=True)}


@legacy_kernel("sparse_momentum")
def sparse_momentum(op: Call) -> Outputs:
    operands = map(op.input, ("Param", "Grad", "Velocity", "Index", "LearningRate"))
    attrs = attrs_of(op, "mu use_nesterov regularization_method regularization_coeff rescale_grad")
    return in_slots(op, emit(op.type, *operands, None, op.scalar("Axis", "axis"), **attrs))


@legacy_kernel("merge_selected_rows", "get_tensor_from_selected_rows")
def dense_rows(op: Call) -> Term:
    return op.input("X")


@legacy_kernel("average_accumulates")
def average_accumulates(op: Call) -> Outputs:
    attrs = attrs_of(op, "average_window max_average_window min_average_window")
    return in_slots(op, steps.average_accumulates(*map(op.input, op.schema.inputs), **attrs))
