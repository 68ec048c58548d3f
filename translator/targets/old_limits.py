"""Limits and wrong fusions that Paddle-Lite and FastDeploy share."""

from pirtool.ops.core.op_desc import VarRef
from pirtool.translator.targets.rewrites.barriers import Pair
from pirtool.translator.targets.table import Limit
from pirtool.translator.targets.written import WrittenOp

CONVOLUTIONS = ("conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose", "conv3d")


def constant_attributes(op: WrittenOp) -> str | None:
    name = next((name for name, value in op.attrs.items() if isinstance(value, VarRef)), None)
    return name and f"with a tensor in '{name}'"


def inference_only(op: WrittenOp) -> str | None:
    is_test = op.attrs["is_test"] and not op.attrs["trainable_statistics"]
    return None if is_test or op.attrs["use_global_stats"] else "in training"


def growing_pad(op: WrittenOp) -> str | None:
    return "with a negative padding" if min(op.attrs["paddings"]) < 0 else None


def hazards(**words: str) -> dict[str, Limit]:
    """For ops that a runtime has, and that other people's files hold, but that pirtool writes otherwise."""
    older = "bilinear_interp flatten2 lookup_table matmul mul multiclass_nms nearest_interp"
    shared = dict.fromkeys(older.split(), "in some settings: only its successor was tried") | {
        "dropout": "beside an input or an output, whose name it then loses",
        "elementwise_floordiv": "where the quotient is negative",
        "log_softmax": "where the inputs lie far apart",
    }

    def always(text: str) -> Limit:
        return lambda op: text

    return {type: always(text) for type, text in (shared | words).items()}


def is_misfused_by_both(pair: Pair) -> bool:
    maker, user = pair.maker, pair.user.op
    if maker.type in CONVOLUTIONS and user.type in ("batch_norm", "scale", *CONVOLUTIONS):
        # They fold the second op into the weights, whoever else reads those.
        weights = {*maker.inputs["Filter"], *user.reads()} - {pair.name}
        return not weights <= pair.own_weights
    # They take it for a channel shuffle, without looking at all the sizes.
    return (maker.type, user.type) == ("reshape2", "transpose2") and len(user.attrs["axis"]) >= 5


def is_bias(pair: Pair) -> bool:
    """Whether what is added to a convolution has one number for each channel."""
    shape = pair.user.type_of(pair.other or pair.name).shape
    return shape[-3:] == (pair.user.type_of(pair.name).shape[1], 1, 1) and shape[:-3] in ((), (1,))
