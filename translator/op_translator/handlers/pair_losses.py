"""Losses that Paddle 3 dropped."""

from pirtool.ops.numerics import loss_formulas
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import bind_all


@forward("bpr_loss")
def bpr_loss(op: LegacyOp) -> None:
    op.bind("Y", loss_formulas.bpr_loss(op.input("X"), op.input("Label")))


@forward("rank_loss")
def rank_loss(op: LegacyOp) -> None:
    op.bind("Out", loss_formulas.rank_loss(op.input("Label"), op.input("Left"), op.input("Right")))


@forward("modified_huber_loss")
def modified_huber_loss(op: LegacyOp) -> None:
    bind_all(op, "IntermediateVal Out", loss_formulas.modified_huber_loss(op.input("X"), op.input("Y")))


@forward("teacher_student_sigmoid_loss")
def teacher_student_sigmoid_loss(op: LegacyOp) -> None:
    op.bind("Y", loss_formulas.teacher_student_loss(op.input("X"), op.input("Label")))
