"""Keeps resizes away from oneDNN, which the predictor of Paddle 3 turns on by default.

Its kernel for `nearest_interp` and `bilinear_interp` ignores `align_corners` and `align_mode`, and 3.3
cannot even call it. The predictor chooses that kernel by the op's name, while Paddle's own kernels choose
the method by `interp_method`. So both are written as `trilinear_interp`, which oneDNN lacks.
"""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.notation.terms import emit, pd
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass

_IN_ONEDNN = ("pd_op.nearest_interp", "pd_op.bilinear_interp")
_ONEDNN_DTYPES = ("float32", "float16", "bfloat16", "uint8")
_STAND_IN = "pd_op.trilinear_interp"
_CHANNELS_LAST, _CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


def goes_to_onednn(op: Operation) -> bool:
    """Whether the default predictor would give this op to oneDNN's resize."""
    return op.name in _IN_ONEDNN and op.results[0].dtype in _ONEDNN_DTYPES


def _renamed(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not goes_to_onednn(op):
        return None
    x, *settings = rewriter.rule_operands(op)
    # In a body the predictor may share the first transpose with an outer one, and then loses the layout.
    is_in_body = rewriter.builder.block is not rewriter.target.block
    if is_in_body or (op.attrs["interp_method"], op.attrs["data_format"], x.rank) != ("nearest", "NCHW", 4):
        return rewriter.builder.create(_STAND_IN, rewriter.operands(op), dict(op.attrs)).results
    # Paddle's nearest kernel has the channels in its innermost loop, and is much faster if they are adjacent.
    x = pd.transpose(x, perm=_CHANNELS_LAST)
    resized = emit(_STAND_IN, x, *settings, **op.attrs | {"data_format": "NHWC"})[0]
    return [pd.transpose(resized, perm=_CHANNELS_FIRST)]


def is_stand_in(op: Operation) -> bool:
    return op.name == _STAND_IN and op.attrs["interp_method"] != "trilinear"


def _producer(op: Operation, name: str) -> Operation | None:
    """The op that makes the first operand, if it has that name."""
    x = op.operands[0]
    return None if x is None else x.made_by(name)


def _transposes(op: Operation, perm: list[int]) -> bool:
    return op.name == "pd_op.transpose" and list(op.attrs["perm"]) == perm


def _named_by_method(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not is_stand_in(op):
        return None
    return emit(f"{op.attrs['interp_method']}_interp", *rewriter.rule_operands(op), **op.attrs)


def _without_transposes(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    resize = _producer(op, _STAND_IN) if _transposes(op, _CHANNELS_FIRST) else None
    if not resize or not is_stand_in(resize) or resize.attrs["data_format"] != "NHWC":
        return None
    before = _producer(resize, "pd_op.transpose")
    if before is None or not _transposes(before, _CHANNELS_LAST):
        return None
    operands = rewriter.operands(before)[0], *rewriter.rule_operands(resize)[1:]
    rewriter.builder.origin = resize.origin
    return emit(
        f"{resize.attrs['interp_method']}_interp", *operands, **resize.attrs | {"data_format": "NCHW"}
    )


def _restored(program: PirProgram) -> PirProgram:
    return remove_dead_code(rewrite(program, _without_transposes, _named_by_method))


RESIZE_WITHOUT_ONEDNN = Pass(
    "keep resizes from oneDNN",
    lambda program: rewrite(program, _renamed),
    applies=lambda program: any(map(goes_to_onednn, program.ops_where(_IN_ONEDNN.__contains__))),
)
RESTORE_RESIZES = Pass(
    "restore plain resizes",
    _restored,
    needs=(PURIFY,),
    applies=lambda program: any(map(is_stand_in, program.ops_where(_STAND_IN.__eq__))),
)
