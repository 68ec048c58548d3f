"""Most of these losses become plain ops. For `nce`, that lets a gradient see the classes that were drawn."""

from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.numerics.loss_formulas import noise_contrastive_loss
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import bind_all, decomposed

forward("margin_cross_entropy")(decomposed)


@forward("hierarchical_sigmoid")
def hierarchical_sigmoid(op: LegacyOp) -> None:
    """W_Out names the weight itself, and Paddle 3 leaves that result unset."""
    op.by_table()
    op.bind("W_Out", op.input("W"))


@forward("nce")
def nce(op: LegacyOp) -> None:
    needed = op.input("Input"), op.input("Label"), op.input("Weight")
    optional = op.optional("Bias"), op.optional("SampleWeight"), op.optional("CustomDistProbs")
    attrs = attrs_of(op, "num_total_classes num_neg_samples sampler seed custom_neg_classes")
    bind_all(op, "Cost SampleLogits SampleLabels", noise_contrastive_loss(*needed, *optional, **attrs))
