"""Compares the derivatives of the two sides of a diff."""

import warnings
from collections.abc import Mapping

from pirtool.ops.errors import InputError, PirtoolWarning
from pirtool.ops.types import Array
from pirtool.translator.backward.differentiate import Request, differentiate
from pirtool.verifier.comparison import Comparison, Tolerance, compare
from pirtool.verifier.sides import OwnSide


def compare_derivatives(
    a: OwnSide, b: object, feeds: Mapping[str, Array], order: int, tolerance: Tolerance
) -> list[Comparison]:
    """Orders 1 to `order` by each float input, as `pirtool grad` defines them."""
    if not isinstance(b, OwnSide):
        raise InputError("--grad-order needs two programs that pirtool runs, so not --expected or --paddle")
    theirs = b.model.input_types()
    wrt = [
        name
        for name, type in a.model.input_types().items()
        if type.is_float and b.input_names.get(name, name) in theirs
    ]
    if not wrt:
        raise InputError("--grad-order needs a float input to differentiate by")
    left, right = (_derivatives(side, feeds, wrt, order) for side in (a, b))
    # Equal functions written with other ops have derivatives that round differently.
    loose = Tolerance(tolerance.rtol, tolerance.atol, outside=True)
    labels = [f"order {k} by {name}" for name in wrt for k in range(1, order + 1)]
    return [compare(label, x, y, loose) for label, x, y in zip(labels, left, right, strict=True)]


def _derivatives(side: OwnSide, feeds: Mapping[str, Array], wrt: list[str], order: int) -> list[Array]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PirtoolWarning)
        request = Request([side.input_names.get(name, name) for name in wrt], order=order)
        program, gradients = differentiate(side.model.as_pir(), request)
    derived = OwnSide(side.model.holding(program), f"the derivatives of {side.label}", side.settings)
    derived.input_names = side.input_names
    outputs = derived.run(feeds).outputs
    return [outputs[gradient.name] for gradient in gradients]
