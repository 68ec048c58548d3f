"""One step of a recurrent cell."""

from pirtool.ops.core.errors import require
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.gated_cells import ACTIVATIONS, gru_matrices, gru_step


@composite("gru_unit")
def gru_unit(
    x: Term,
    hidden: Term,
    weight: Term,
    bias: Term | None,
    *,
    activation: int,
    gate_activation: int,
    origin_mode: bool,
) -> tuple[Term, Term, Term]:
    expect_rank(x.tensor_type, 2, "the input")
    numbered = list(ACTIVATIONS.values())
    for number in (activation, gate_activation):
        require(0 <= number < len(numbered), f"an activation's number must be from 0 to 3, found {number}")
    acts = numbered[gate_activation], numbered[activation]
    gates, kept, hidden = gru_step(
        x if bias is None else x + bias, hidden, gru_matrices(weight), *acts, origin_mode
    )
    return pd.concat(gates, 1), kept, hidden
