"""Dead code elimination."""

from pirtool.translator.ir.core import Block, PirProgram
from pirtool.translator.ir.effects import has_effect


def remove_dead_code(program: PirProgram) -> PirProgram:
    """Changes the program itself. Inputs and parameters stay, so that feeds and weights still fit."""
    _sweep(program.block)
    return program


def _sweep(block: Block) -> None:
    kept = []
    for op in reversed(block.ops):
        if any(result.uses for result in op.results) or has_effect(op):
            kept.append(op)
            for body in op.blocks:
                _sweep(body)
        else:
            op.drop_uses()
    block.ops = kept[::-1]
