"""What forward bodies keep for gradient blocks, while a program is translated.

A gradient block is translated as if it could see the values of its forward body. Once every body
has its final form, stacks are put in to carry those values across.
"""

from dataclasses import dataclass
from typing import TypeAlias

from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation
from pirtool.translator.op_translator.bindings import Binding

BodyPair: TypeAlias = tuple[Block, Block]
"""A forward body and its backward body."""


@dataclass
class KeptScope:
    bindings: dict[str, Binding]
    body: Block | None = None
    """None for a branch with a constant condition, whose ops stand in the block around it."""
    loop: tuple[Block, Operation] | None = None
    """The `while` that has this body, after the block that holds it."""


def connect(builder: Builder, bodies: list[BodyPair]) -> None:
    """Join each forward body to its backward body. Inner pairs must come before those around them."""
    from pirtool.translator.backward.stacks import Stacks

    stacks = Stacks(builder)
    for forward, backward in bodies:
        stacks.hand_over(forward, backward)
