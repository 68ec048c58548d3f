"""Keeps what a training script may fetch. No op reads the loss, so a rewrite would drop it."""

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.effects import has_effect
from pirtool.translator.ir.rewriter import rewrite


def _is_metric(op: Operation) -> bool:
    signature = find_signature(op.name)
    if signature is None or signature.gradient_of or not op.operands or not op.results or has_effect(op):
        return False
    first = op.results[0]
    is_gradient = "@GRAD" in (first.name or "")
    return (
        isinstance(first.type, TensorType) and not is_gradient and not any(each.uses for each in op.results)
    )


def with_metrics_fetched(program: PirProgram) -> PirProgram:
    """Return a copy of a program that has no outputs, with one for each result that nothing reads."""
    copy = rewrite(program)
    names = set[str]()
    for col, op in enumerate(list(filter(_is_metric, copy.block.ops))):
        name = op.results[0].name
        names.add(name := name if name and name not in names else f"metric_{col}")
        Builder(copy.block).fetch(op.results[0], name, col)
    return copy


def without_fetches(program: PirProgram) -> PirProgram:
    """Change the program itself, which `with_metrics_fetched` must have made."""
    for op in program.ops_where("pd_op.fetch".__eq__):
        op.drop_uses()
    program.block.ops = [op for op in program.block.ops if op.name != "pd_op.fetch"]
    return program
