"""The layers of click-through and tree-based recommendation models."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.numerics.legacy_attrs import same_op
from pirtool.ops.numerics.running_sums import batch_sums, normalized_by_sums, with_counts


@legacy_kernel("partial_concat", "partial_sum", "cvm", "tdm_child")
def same_name(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))


@legacy_kernel("cvm_grad")
def cvm_grad(op: Call) -> Outputs:
    return {"X@GRAD": with_counts(op.input("CVM"), op.input("Y@GRAD"), op.attr("use_cvm"))}


@legacy_kernel("data_norm")
def data_norm(op: Call) -> Outputs:
    x, size, total, squares = map(op.input, ("X", "BatchSize", "BatchSum", "BatchSquareSum"))
    affine = (op.input("scale_w"), op.input("bias")) if op.attr("enable_scale_and_shift") else None
    return normalized_by_sums(x, size, total, squares, affine, op.attr("slot_dim"))


@legacy_kernel("data_norm_grad")
def data_norm_grad(op: Call) -> Outputs:
    x, g, means, scales = map(op.input, ("X", "Y@GRAD", "Means", "Scales"))
    gain = op.input("scale_w") if op.attr("enable_scale_and_shift") else None
    return batch_sums(x, g, means, scales, gain, op.attr("epsilon"))
