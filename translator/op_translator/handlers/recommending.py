"""`data_norm` has no PIR op. Its gradient op and that of `cvm` carry statistics, so no rule derives them."""

from pirtool.ops.numerics.running_sums import batch_sums, normalized_by_sums, with_counts
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("cvm_grad")
def cvm_grad(op: LegacyOp) -> None:
    op.bind("X@GRAD", with_counts(op.input("CVM"), op.input("Y@GRAD"), op.attr("use_cvm")))


@forward("data_norm")
def data_norm(op: LegacyOp) -> None:
    sums = op.input("BatchSize"), op.input("BatchSum"), op.input("BatchSquareSum")
    affine = (op.input("scale_w"), op.input("bias")) if op.attr("enable_scale_and_shift") else None
    for slot, result in normalized_by_sums(op.input("X"), *sums, affine, op.attr("slot_dim")).items():
        op.bind(slot, result)


@forward("data_norm_grad")
def data_norm_grad(op: LegacyOp) -> None:
    saved = op.input("Means"), op.input("Scales")
    gain = op.input("scale_w") if op.attr("enable_scale_and_shift") else None
    for slot, result in batch_sums(
        op.input("X"), op.input("Y@GRAD"), *saved, gain, op.attr("epsilon")
    ).items():
        op.bind(slot, result)
