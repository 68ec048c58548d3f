"""More losses that compare scores with labels element by element."""

from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_choice, expect_float
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.loss_formulas import check_alike


@composite("log_loss")
def log_loss(input: Term, label: Term, *, epsilon: float) -> Term:
    check_alike(input, label)
    return -(label * pd.log(input + epsilon)) - (1 - label) * pd.log(1 - input + epsilon)


@composite("hinge_loss")
def hinge_loss(logits: Term, labels: Term) -> Term:
    check_alike(logits, labels)
    return pd.relu(1 - logits * (labels * 2 - 1))


@composite("identity_loss")
def identity_loss(x: Term, *, reduction: int) -> Term:
    expect_float(x.tensor_type)
    expect_choice(reduction, (0, 1, 2), "reduction")
    return pd.assign(x) if reduction == 2 else (pd.sum, pd.mean)[reduction](x, [])
