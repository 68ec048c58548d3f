"""One legacy op stands for both triangles."""

from typing import Any

from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.source import Source
from pirtool.translator.op_translator.target import Target


@forward("tril_triu")
def tril_triu(op: Source) -> None:
    op.by_table("tril" if op.attr("lower") else "triu")


@reverse("tril", "triu")
def triangle_back(op: Target) -> Any:
    return op.by_table("tril_triu", lower=op.definition.signature.pure_name == "pd_op.tril")
