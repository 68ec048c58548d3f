"""Paddle 3 draws exponentials only in place, and Paddle 2.6 always truncates at two deviations."""

from typing import Any

from pirtool.ops.core.types import to_float32
from pirtool.ops.numerics.draws import exponential
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("exponential")
def exponential_like(op: LegacyOp) -> None:
    op.bind("Out", exponential(op.input("X"), op.attr("lambda")))


def _legacy_bounds(mean: float, std: float) -> dict[str, float]:
    return {"a": to_float32(mean - 2 * std), "b": to_float32(mean + 2 * std)}


@forward("truncated_gaussian_random")
def truncated_gaussian(op: LegacyOp) -> None:
    op.by_table(**_legacy_bounds(op.attr("mean"), op.attr("std")))


@reverse("truncated_gaussian_random")
def truncated_gaussian_back(op: PirOp) -> Any:
    is_usual = _legacy_bounds(op.attrs["mean"], op.attrs["std"]).items() <= op.attrs.items()
    return op.by_table(a=None, b=None) if is_usual else op.decomposed()
