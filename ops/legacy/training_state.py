"""Steps of many parameters at once, loss scaling, and other state of training."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics import updates
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.pir.training_state import average_accumulates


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
