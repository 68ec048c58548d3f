"""Forward mode: derivatives of an output along a direction of an input, to any order."""

import math
from collections.abc import Mapping

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.notation.algebra import cast, ones_like, sum_like, zeros_like
from pirtool.translator.backward.activity import active_nodes
from pirtool.translator.backward.marking import unmark
from pirtool.translator.backward.orders import add_gradients, before_updates
from pirtool.translator.backward.series import Series
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.names import Names
from pirtool.translator.passes.cleanup import clean, rebuilt
from pirtool.translator.passes.purify import with_updates_last
from pirtool.translator.passes.vectors import unpack_vectors


def add_series(
    program: PirProgram,
    target: str,
    source: str,
    direction: str | None,
    outputs: Mapping[int, str],
    summed: bool = False,
) -> PirProgram | None:
    """A program that also fetches derivatives of the output `target`, under the names in `outputs` by order.

    `direction` is an input, which is added if it is new, or None for ones. Returns None where a series
    cannot pass, as through a loop. Reverse sweeps may, and if they cannot either, they say where.
    With `summed`, each derivative is summed down to the shape of the source.
    """
    program, builder = rebuilt(with_updates_last(program), unpack_vectors)
    sources, fetched = program.parameters() | program.inputs(), program.outputs()
    x, y, ops = sources[source], fetched[target], list(program.block.ops)
    values = [result for op in ops for result in op.results]
    varying, needed = active_nodes(ops, [x], values), active_nodes(ops, [x], [y])
    if any(op.regions and op in needed for op in ops) or not (x.is_float and y.is_float):
        return None
    with before_updates(program), builder.at(program.block):
        builder.origin = None
        if direction is not None and direction not in sources:
            sources[direction] = builder.input(direction, x.tensor_type)
        along = ones_like(x) if direction is None else sources[direction]
        series = Series(builder, x, along, (value for value in values if value not in varying))
        try:
            # Value by value, so that no request recurses far, and a run can free each series early.
            for value in filter(needed.__contains__, values):
                builder.origin = value.op.origin if value.op else None
                for order in range(1, max(outputs) + 1):
                    series.coefficient(value, order)
        except RULE_ERRORS:
            return None
        builder.origin = None
        for column, (order, name) in enumerate(outputs.items(), len(fetched)):
            found = series.coefficient(y, order)
            derivative = found * float(math.factorial(order)) if found else zeros_like(y)
            derivative = cast(sum_like(derivative, x), x.dtype) if summed else derivative
            builder.fetch(as_value(derivative), name, column)
    return clean(program)


def add_derivative(
    program: PirProgram, target: str, source: str, direction: str, order: int, names: Names
) -> tuple[PirProgram, str]:
    """One derivative along the input `direction`, and the name of the output that holds it."""
    name = names.fresh("slope")
    if derived := add_series(program, target, source, direction, {order: name}):
        return derived, name
    for _ in range(order):
        program, target = _transposed(program, target, source, direction, names)
    return program, target


def _transposed(
    program: PirProgram, target: str, source: str, direction: str, names: Names
) -> tuple[PirProgram, str]:
    """The gradient is linear in its cotangent, so a second sweep by that gives the slope.

    This passes through all that a sweep does. The cotangent's value never counts, so it becomes zeros.
    """
    cotangent, gradient, slope = map(names.fresh, ("cotangent", "gradient", "slope"))
    kept = [*program.outputs(), slope]
    program, _ = add_gradients(program, {target: cotangent}, {source: gradient})
    program, _ = add_gradients(program, {gradient: direction}, {cotangent: slope})
    return unmark(program, {cotangent: target}, kept), slope
