"""Normalization layers."""

from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import in_slots, same_op
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.symbols.shapes import expect_choice, expect_rank, merge_dims


def _normalized(op: Call, slots: str, *statistics: Term, **attrs: Any) -> Outputs:
    operands = op.input("X"), *statistics, op.optional("Scale"), op.optional("Bias")
    return dict(
        zip(slots.split(), emit(op.type, *operands, epsilon=op.attr("epsilon"), **attrs), strict=True)
    )


@legacy_kernel("batch_norm")
def batch_norm(op: Call) -> Outputs:
    names = ("momentum", "is_test", "use_global_stats", "trainable_statistics")
    return _normalized(
        op,
        "Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace",
        op.input("Mean"),
        op.input("Variance"),
        data_format=op.attr("data_layout"),
        **{name: op.attr(name) for name in names},
    )


@legacy_kernel("layer_norm")
def layer_norm(op: Call) -> Outputs:
    return _normalized(op, "Y Mean Variance", begin_norm_axis=op.attr("begin_norm_axis"))


@legacy_kernel("group_norm")
def group_norm(op: Call) -> Outputs:
    return _normalized(op, "Y Mean Variance", groups=op.attr("groups"), data_format=op.attr("data_layout"))


@legacy_kernel("instance_norm")
def instance_norm(op: Call) -> Outputs:
    return _normalized(op, "Y SavedMean SavedVariance")


@legacy_kernel("affine_channel")
def affine_channel(op: Call) -> Term:
    x = op.input("X")
    require(x.rank >= 2, f"X must have a batch and channels, found {x.type}")
    expect_choice(op.attr("data_layout"), ("NCHW", "NHWC", "AnyLayout"), "data_layout")
    axis = 1 if op.attr("data_layout") == "NCHW" else x.rank - 1

    def along_channels(slot: str) -> Term:
        vector = op.input(slot)
        expect_rank(vector.tensor_type, 1, slot)
        merge_dims(x.shape[axis], vector.shape[0], f"the channels of X and the length of {slot}")
        return pd.reshape(vector, [size if at == axis else 1 for at, size in enumerate(x.sizes)])

    return x * along_channels("Scale") + along_channels("Bias")


@legacy_kernel("lrn")
def lrn(op: Call) -> Outputs:
    return in_slots(op, same_op(op, op.type))
