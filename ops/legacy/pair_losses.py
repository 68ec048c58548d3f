"""More losses that compare scores with labels element by element, or row by row."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics import loss_formulas


@legacy_kernel("log_loss")
def log_loss(op: Call) -> Term:
    return pd.log_loss(op.input("Predicted"), op.input("Labels"), epsilon=op.attr("epsilon"))


@legacy_kernel("hinge_loss")
def hinge_loss(op: Call) -> Term:
    return pd.hinge_loss(op.input("Logits"), op.input("Labels"))


@legacy_kernel("identity_loss")
def identity_loss(op: Call) -> Term:
    return pd.identity_loss(op.input("X"), reduction=op.attr("reduction"))


@legacy_kernel("bpr_loss")
def bpr_loss(op: Call) -> Term:
    return loss_formulas.bpr_loss(op.input("X"), op.input("Label"))


@legacy_kernel("rank_loss")
def rank_loss(op: Call) -> Term:
    return loss_formulas.rank_loss(op.input("Label"), op.input("Left"), op.input("Right"))


@legacy_kernel("modified_huber_loss")
def modified_huber_loss(op: Call) -> Outputs:
    margin, loss = loss_formulas.modified_huber_loss(op.input("X"), op.input("Y"))
    return {"IntermediateVal": margin, "Out": loss}


@legacy_kernel("teacher_student_sigmoid_loss")
def teacher_student_sigmoid_loss(op: Call) -> Term:
    return loss_formulas.teacher_student_loss(op.input("X"), op.input("Label"))
