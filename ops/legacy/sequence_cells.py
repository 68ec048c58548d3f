"""Recurrent cells over ragged sequences."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit


def _results(name: str, op: Call) -> list[Any]:
    return emit(
        name, *map(op.optional, op.schema.inputs), **{attr: op.attr(attr) for attr in op.schema.attrs}
    )


@legacy_kernel("lstm")
def lstm(op: Call) -> Outputs:
    hidden, cell, *_ = _results("lstm", op)
    return {"Hidden": hidden, "Cell": cell}


@legacy_kernel("lstmp")
def lstmp(op: Call) -> Outputs:
    projection, cell = _results("lod.lstmp", op)
    return {"Projection": projection, "Cell": cell}


@legacy_kernel("gru")
def gru(op: Call) -> Term:
    hidden: Term = _results("gru", op)[-1]
    return hidden
