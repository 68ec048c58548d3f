"""Gradients of any order: each order is one more sweep over the program that the last one left."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pirtool.ops.autodiff.gradients import Cotangents
from pirtool.ops.notation.algebra import ones_like, zeros_like
from pirtool.translator.backward.sweep import Sweep
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.passes.cleanup import clean, rebuilt
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.purify import with_updates_last
from pirtool.translator.passes.vectors import unpack_vectors


@contextmanager
def before_updates(program: PirProgram) -> Iterator[None]:
    """Ops appended meanwhile go before the closing updates, and see the weights that the forward ops saw."""
    updates = []
    while program.block.ops[-1].name == "pd_op.assign_out_":
        updates.append(program.block.ops.pop())
    yield
    program.block.ops += reversed(updates)


def add_gradients(
    program: PirProgram,
    targets: Mapping[str, str | None],
    gradients: Mapping[str, str],
    named_ops: bool = False,
) -> tuple[PirProgram, list[str]]:
    """A program that also fetches gradients, and the sources that the targets do not depend on.

    `targets` maps each output to the input that holds its cotangent, which is added if it is new,
    or to None for ones. `gradients` maps each input or parameter to the name of its gradient.
    """
    program, builder = rebuilt(with_updates_last(program), unpack_vectors)
    sources = program.parameters() | program.inputs()
    sweep = Sweep(program, builder, [sources[name] for name in gradients], named_ops)
    outputs = program.outputs()
    with before_updates(program), builder.at(program.block):
        forward, cotangents = list(program.block.ops), Cotangents()
        for name, feed in targets.items():
            if feed is not None and feed not in sources:
                sources[feed] = builder.input(feed, outputs[name].tensor_type)
            cotangents.add(outputs[name], ones_like(outputs[name]) if feed is None else sources[feed])
        sweep.run(forward, cotangents)
        builder.origin = None
        for col, (name, output) in enumerate(gradients.items(), len(outputs)):
            gradient = cotangents.get(sources[name]) or zeros_like(sources[name])
            assert isinstance(gradient, Value)
            builder.fetch(gradient, output, col)
    # What passed through a stack or a tape was emitted as it came.
    program = clean(program) if program.has_bodies() or builder.has_skipped else remove_dead_code(program)
    return program, [name for name in gradients if cotangents.get(sources[name]) is None]
