"""Inputs, outputs, parameters and vectors on the way back. None of them leaves a legacy op."""

from pirtool.ops.core.types import is_image
from pirtool.ops.notation.terms import Term
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("data")
def data(op: PirOp) -> Term:
    term: Term = op.writer.new_term(op.result_type(), op.attrs["name"])
    variable = op.writer.variables[term]
    variable.stop_gradient = op.op.results[0].stop_gradient
    variable.need_check_feed = not is_image(term.tensor_type)
    op.writer.legacy.feeds.append(op.writer.name(term))
    return term


@reverse("builtin.parameter")
def parameter(op: PirOp) -> Term:
    term: Term = op.writer.new_term(op.result_type(), op.attrs["name"])
    variable = op.writer.variables[term]
    variable.persistable = op.attrs["persistable"]
    variable.stop_gradient = not op.attrs["trainable"]
    variable.need_clip = op.attrs["need_clip"] or op.attrs["state"]
    variable.state = op.attrs["state"]
    return term


@reverse("fetch")
def fetch(op: PirOp) -> Term:
    x: Term = op.operand("x")
    op.writer.name(x)  # refuses a result that has no legacy form, while the place is at hand
    op.writer.outputs[op.attrs["col"]] = op.attrs["name"], x
    return x


@reverse("builtin.combine")
def combine(op: PirOp) -> list[Term]:
    return list(map(op.writer.unpack, op.op.operands))


@reverse("builtin.split")
def split(op: PirOp) -> tuple[Term, ...]:
    return tuple(op.operand("vector"))


@reverse("builtin.slice")
def member(op: PirOp) -> Term:
    chosen: Term = op.operand("vector")[op.attrs["index"]]
    return chosen
