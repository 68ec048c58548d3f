"""One step of a recurrent cell."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics import gated_cells
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("gru_unit")
def gru_unit(op: Call) -> Outputs:
    operands = map(op.optional, ("Input", "HiddenPrev", "Weight", "Bias"))
    gates, kept, hidden = emit(
        "gru_unit", *operands, **attrs_of(op, "activation gate_activation origin_mode")
    )
    return {"Hidden": hidden, "Gate": gates, "ResetHiddenPrev": kept}


@legacy_kernel("lstm_unit")
def lstm_unit(op: Call) -> Outputs:
    hidden, cell = gated_cells.lstm_unit(op.input("X"), op.input("C_prev"), op.attr("forget_bias"))
    return {"H": hidden, "C": cell}
