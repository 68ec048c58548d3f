"""Losses over many classes that look at only some of them, and the loss of a transducer."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.numerics.loss_formulas import noise_contrastive_loss


@legacy_kernel("hierarchical_sigmoid")
def hierarchical_sigmoid(op: Call) -> Outputs:
    operands = *map(op.input, ("X", "Label", "W")), *map(op.optional, ("Bias", "PathTable", "PathCode"))
    loss, softened, weight = emit("hsigmoid_loss", *operands, **attrs_of(op, "num_classes is_sparse"))
    return {"Out": loss, "PreOut": softened, "W_Out": weight}


@legacy_kernel("nce")
def nce(op: Call) -> Outputs:
    attrs = attrs_of(op, "num_total_classes num_neg_samples sampler seed custom_neg_classes")
    x, label, weight = map(op.input, ("Input", "Label", "Weight"))
    bias, row_weight, chances = map(op.optional, ("Bias", "SampleWeight", "CustomDistProbs"))
    cost, odds, classes = noise_contrastive_loss(x, label, weight, bias, row_weight, chances, **attrs)
    return {"Cost": cost, "SampleLogits": odds, "SampleLabels": classes}


@legacy_kernel("margin_cross_entropy")
def margin_cross_entropy(op: Call) -> Outputs:
    attrs = attrs_of(op, "return_softmax ring_id margin1 margin2 margin3 scale")
    softmax, loss = emit(op.type, op.input("Logits"), op.input("Label"), **attrs)
    return {"Softmax": softmax, "Loss": loss}


@legacy_kernel("warprnnt")
def warprnnt(op: Call) -> Outputs:
    operands = map(op.input, ("input", "label", "input_lengths", "label_lengths"))
    loss, slopes = emit(op.type, *operands, **attrs_of(op, "blank fastemit_lambda"))
    return {"loss": loss, "warprnntgrad": slopes}
