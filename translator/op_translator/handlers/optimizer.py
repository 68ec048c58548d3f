"""Steps of the optimisers, and their state, as in `paddle.optimizer`."""

from typing import Any

from pirtool.ops.core.errors import Unsupported, warn
from pirtool.ops.formulas import updates
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import bind_all, step

# Settings of the steps that Paddle passes over, or that only Paddle 3 has.


forward("sgd")(step)


@forward("momentum")
def momentum(op: LegacyOp) -> None:
    if (factor := op.attr("rescale_grad")) != 1:
        warn(f"momentum: Paddle ignores the rescale_grad of {factor:g} on the CPU, and so does pirtool")
    step(op)


def has_sparse_gradient(op: LegacyOp) -> bool:
    declared = op.translator.legacy.find_var(op.block, op.desc.inputs["Grad"][0])
    return declared is not None and declared.kind == "selected_rows"


@forward("adam", "adamw")
def adam(op: LegacyOp) -> None:
    if op.attr("lazy_mode") and has_sparse_gradient(op):
        raise Unsupported("attribute 'lazy_mode' is not supported with a sparse gradient")
    step(op, ("Beta1Pow", "Beta2Pow") if op.attr("use_global_beta_pow") else ())


@reverse("adam_", "adamw_")
def adam_back(op: PirOp) -> Any:
    return op.decomposed() if op.operand("moment2_max") is not None else op.by_table()


# Paddle 3 has most steps only in place.


forward("adagrad", "adadelta", "adamax", "rmsprop", "lamb")(step)


@forward("ftrl")
def ftrl(op: LegacyOp) -> None:
    if has_sparse_gradient(op):  # which leaves the other rows alone, where a zero gradient would not
        raise Unsupported("a sparse gradient is not supported")
    op.by_table()


# Paddle 3 has these ops only in place on lists of tensors, or not at all, so they become plain ops.


forward("average_accumulates")(step)


def _lists(op: LegacyOp, slots: str) -> list[Any]:
    return list(map(op.inputs, slots.split()))


@forward("merged_momentum")
def merged_momentum(op: LegacyOp) -> None:
    attrs = attrs_of(op, "mu use_nesterov regularization_method regularization_coeff rescale_grad")
    bind_all(
        op,
        "ParamOut VelocityOut",
        updates.momentum_steps(*_lists(op, "Param Grad Velocity LearningRate"), **attrs),
    )


@forward("lars_momentum")
def lars_momentum(op: LegacyOp) -> None:
    attrs = attrs_of(op, "mu lars_coeff lars_weight_decay epsilon rescale_grad")
    bind_all(
        op,
        "ParamOut VelocityOut",
        updates.lars_steps(*_lists(op, "Param Grad Velocity LearningRate"), **attrs),
    )


def _adam_steps(op: LegacyOp, slots: str, skip: Any = None, **attrs: Any) -> None:
    settings = list(map(op.first_given, ("beta1", "beta2", "epsilon")))
    attrs |= attrs_of(op, "use_global_beta_pow")
    results = updates.adam_steps(_lists(op, slots), op.inputs("LearningRate"), skip, settings, **attrs)
    bind_all(op, " ".join(f"{slot}Out" for slot in slots.split() if not slot.startswith("Grad")), results)


@forward("merged_adam")
def merged_adam(op: LegacyOp) -> None:
    _adam_steps(op, "Param Grad Moment1 Moment2 Beta1Pow Beta2Pow")


@forward("fused_adam")
def fused_adam(op: LegacyOp) -> None:
    decay = attrs_of(op, with_decay="use_adamw", coeff="weight_decay")
    _adam_steps(op, "Params Grads Moments1 Moments2 Beta1Pows Beta2Pows", op.optional("SkipUpdate"), **decay)


@forward("proximal_gd")
def proximal_gd(op: LegacyOp) -> None:
    operands = op.input("Param"), op.input("Grad"), op.input("LearningRate")
    op.bind("ParamOut", updates.proximal_step(*operands, l1=op.attr("l1"), l2=op.attr("l2")))


@forward("check_finite_and_unscale")
def check_finite_and_unscale(op: LegacyOp) -> None:
    bind_all(op, "Out FoundInfinite", updates.unscaled(op.inputs("X"), op.input("Scale")))


@forward("update_loss_scaling")
def update_loss_scaling(op: LegacyOp) -> None:
    state = [op.input("PrevLossScaling"), op.input("InGoodSteps"), op.input("InBadSteps")]
    operands = op.inputs("X"), op.input("FoundInfinite"), state, op.first_given("StopUpdate", "stop_update")
    attrs = attrs_of(op, "incr_every_n_steps decr_every_n_nan_or_inf incr_ratio decr_ratio")
    bind_all(op, "Out LossScaling OutGoodSteps OutBadSteps", updates.next_loss_scaling(*operands, **attrs))


@forward("pow2_decay_with_linear_warmup")
def warm_up(op: LegacyOp) -> None:
    attrs = attrs_of(op, "warmup_steps total_steps base_lr end_lr")
    bind_all(
        op,
        "LearningRateOut StepOut",
        updates.warmed_rate(op.input("LearningRate"), op.input("Step"), **attrs),
    )
