"""The optimisers besides SGD, momentum and Adam."""

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.pir import adaptive_steps as steps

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
