"""Steps of the optimisers, and their state, as in `paddle.optimizer`."""

from collections.abc import Sequence

from pirtool.ops.core.errors import warn
from pirtool.ops.running.legacy_call import Slot
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import decomposed, step

# Paddle 3 has most steps only in place.
forward("sgd", "adagrad", "adadelta", "adamax", "rmsprop", "lamb", "average_accumulates")(step)
forward("sparse_momentum")(decomposed)
reverse("sparse_momentum")(PirOp.decomposed)


@forward("momentum")
def momentum(op: LegacyOp) -> None:
    if (factor := op.attr("rescale_grad")) != 1:
        warn(f"momentum: Paddle ignores the rescale_grad of {factor:g} on the CPU, and so does pirtool")
    step(op)


@forward("adam", "adamw")
def adam(op: LegacyOp) -> None:
    step(op, ("Beta1Pow", "Beta2Pow") if op.attr("use_global_beta_pow") else ())


@reverse("adam_", "adamw_")
def adam_back(op: PirOp) -> Sequence[Slot]:
    return op.decomposed() if op.operand("moment2_max") is not None else op.by_table()
