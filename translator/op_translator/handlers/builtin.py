"""Inputs, outputs, parameters and vectors on the way back. None of them leaves a legacy op."""

from typing import Any

from pirtool.ops.core.types import is_image
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("data")
def data(op: PirOp) -> Any:
    term = op.writer.new_term(op.result_type(), op.attrs["name"])
    variable = op.writer.variables[term]
    variable.stop_gradient = op.op.results[0].stop_gradient
    variable.need_check_feed = not is_image(term.tensor_type)
    op.writer.legacy.feeds.append(op.writer.name(term))
    return term


@reverse("builtin.parameter")
def parameter(op: PirOp) -> Any:
    term = op.writer.new_term(op.result_type(), op.attrs["name"])
    variable = op.writer.variables[term]
    variable.persistable = op.attrs["persistable"]
    variable.stop_gradient = not op.attrs["trainable"]
    variable.need_clip = op.attrs["need_clip"]
    return term


@reverse("fetch")
def fetch(op: PirOp) -> Any:
    x = op.operand("x")
    op.writer.name(x)  # refuses a result that has no legacy form, while the place is at hand
    op.writer.outputs[op.attrs["col"]] = op.attrs["name"], x
    return x


@reverse("builtin.combine")
def combine(op: PirOp) -> list[Any]:
    return list(map(op.writer.unpack, op.op.operands))


@reverse("builtin.split")
def split(op: PirOp) -> tuple[Any, ...]:
    return tuple(op.operand("vector"))


@reverse("builtin.slice")
def member(op: PirOp) -> Any:
    return op.operand("vector")[op.attrs["index"]]
