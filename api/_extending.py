"""Adding to a program from Python: more values, and an optimiser."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from pirtool._gradients import clip_gradients, grad
from pirtool._programs import PathLike, Program, TensorSpec, listed, model_of
from pirtool.ops.core.errors import RULE_ERRORS, InputError, located, suggestion
from pirtool.ops.core.types import ITEM_SIZES, TensorType, from_paddle_dims
from pirtool.translator.backward.clipping import Clip
from pirtool.translator.backward.marking import named_values
from pirtool.translator.backward.optimizers import OPTIMIZERS, with_steps
from pirtool.translator.backward.orders import before_updates
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Value
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.passes.purify import with_updates_last
from pirtool.translator.translation import as_pir


class _Named(dict[str, Value]):
    def __missing__(self, name: str) -> Value:
        raise InputError(f"the program has no variable {name!r}{suggestion(str(name), self)}")


def extend(
    program: Program | PathLike,
    build: Callable[[Mapping[str, Any]], Mapping[str, Any]],
    *,
    inputs: Mapping[str, TensorSpec] | None = None,
) -> Program:
    """The program in PIR with more outputs, which `build` makes with `pd` and arithmetic.

    `build` takes the program's values by name, the new `inputs` among them, and returns new ones by name.
    """
    model = model_of(program)
    extended = rewrite(with_updates_last(as_pir(model)))
    values, builder = _Named(named_values(extended)), Builder(extended.block)
    with before_updates(extended), builder.at(extended.block):
        for name, spec in (inputs or {}).items():
            _require_new(name, values)
            if not isinstance(spec, TensorSpec) or spec.dtype not in ITEM_SIZES:
                raise InputError(f"input '{name}' needs a TensorSpec with a known dtype, found {spec!r:.60}")
            shape = from_paddle_dims(-1 if size is None else size for size in spec.shape)
            values[name] = builder.input(name, TensorType(spec.dtype, shape))
        try:
            made = build(values)
        except RULE_ERRORS as error:
            raise located(error, f"extending {model.source}") from None
        if not isinstance(made, Mapping):
            raise InputError(f"`build` must return new values by name, found {made!r:.60}")
        own = {result for op in extended.block.ops for result in op.results}
        for column, (name, value) in enumerate(made.items(), len(extended.outputs())):
            _require_new(name, values)
            if not isinstance(value, Value) or value not in own or not isinstance(value.type, TensorType):
                raise InputError(
                    f"'{name}' must be a tensor made from this program's values, found {value!r:.60}"
                )
            builder.fetch(value, name, column)
    return Program(model.holding(extended))


def _require_new(name: str, values: Collection[str]) -> None:
    if not isinstance(name, str) or not name or name in values:
        raise InputError(f"{name!r} cannot name a new value: it must be text, and no variable of the program")


def minimize(
    program: Program | PathLike,
    loss: str,
    *,
    optimizer: str = "adam",
    learning_rate: float = 0.001,
    clip: Clip | None = None,
    parameters: str | Sequence[str] = (),
    pylayer_forward: bool = False,
) -> Program:
    """A training program: each run gives the same outputs, and then takes one step against the sum of `loss`.

    `optimizer` is "adam" or "sgd". `parameters` defaults to the trainable ones. `pylayer_forward` is
    that of `grad`.
    """
    if optimizer not in OPTIMIZERS:
        raise InputError(f"`optimizer` must be 'adam' or 'sgd', found {optimizer!r}")
    if not isinstance(learning_rate, int | float) or not 0 < learning_rate < math.inf:
        raise InputError(f"`learning_rate` must be a positive number, found {learning_rate!r}")
    model = model_of(program)
    known = model.parameter_types()
    for name in listed(parameters):
        if name not in known:
            raise InputError(f"`parameters`: '{name}' is not a parameter{suggestion(name, known)}")
    gradients = grad(
        Program(model), parameters, loss, wrt_params=not parameters, pylayer_forward=pylayer_forward
    )
    clipped, pairs = clip_gradients(gradients.program, gradients.pairs(), clip)
    if not pairs:
        raise InputError(f"{model.source}: '{loss}' depends on none of the parameters")
    outputs = clipped.outputs[: -len(gradients.entries)]
    stepping, state = with_steps(as_pir(model_of(clipped)), pairs, optimizer, learning_rate, outputs)
    return Program(model.holding(stepping).with_weights(dict(state)))
