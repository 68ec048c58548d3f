"""What `pirtool grad` does: gradients up to an order, and the map that says which output is which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.ops.core.types import compatible
from pirtool.translator import progress
from pirtool.translator.backward.activity import active_nodes
from pirtool.translator.backward.directions import add_series
from pirtool.translator.backward.marking import Marked, mark, unmark
from pirtool.translator.backward.matrices import Form, add_form
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.backward.rowwise import is_rowwise
from pirtool.translator.backward.stops import propagate_stops
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.state import untrained

FIRST_ORDER_BY_SERIES = 3
"""Below this, one more reverse sweep is no larger."""


@dataclass(frozen=True)
class Request:
    wrt: Sequence[str] = ()
    of: Sequence[str] = ()
    order: int = 1
    wrt_params: bool = False
    grad_outputs: Mapping[str, str] = field(default_factory=dict)
    no_grad: Sequence[str] = ()
    named_ops: bool = False
    """Whether to use Paddle's gradient ops, such as `cos_grad`, where there is one."""
    form: Form | None = None
    """A Jacobian or one of its kin, in place of the gradients of the sum."""
    pylayer_forward: bool = False
    """Whether the forward ops of a `pylayer` may stand in for its backward function."""


@dataclass(frozen=True)
class Gradient:
    """One entry of the map. A name says nothing: `x@GRAD` may be the user's own variable."""

    of: tuple[str, ...]
    """The targets, which are summed."""
    wrt: str
    order: int
    name: str
    """The output of the new program that holds it."""
    connected: bool
    """False if the target does not depend on the variable, so that the gradient is zeros."""
    form: Form | None = None


def marked_for(program: PirProgram, request: Request) -> Marked:
    """The program made ready, with the defaults of the request filled in."""
    if request.order < 1:
        raise InputError(f"the order must be at least 1, found {request.order}")
    of = request.of or [name for name, value in program.outputs().items() if value.is_differentiable]
    wrt = [*request.wrt, *(_trainable(program) if request.wrt_params else ())]
    if not request.wrt and not request.wrt_params:
        wrt = [
            name
            for name, value in program.inputs().items()
            if value.is_differentiable and name not in request.no_grad
        ]
        wrt = [name for name in wrt if name not in request.grad_outputs.values()]
    if not of:
        raise InputError(f"{program.source}: there is no float output to differentiate")
    if not wrt:
        what = (
            "parameter" if request.wrt_params else "input; name a parameter with --wrt, or pass --wrt-params"
        )
        raise InputError(f"{program.source}: there is no float {what}")
    return mark(
        program, list(dict.fromkeys(wrt)), list(dict.fromkeys(of)), request.no_grad, request.pylayer_forward
    )


def _trainable(program: PirProgram) -> list[str]:
    """Return the trainable parameters or, if all are frozen as in many exports, the float ones."""
    state = untrained(program)
    floats = {
        n: value for n, value in program.parameters().items() if value.is_differentiable and n not in state
    }
    return [name for name, value in floats.items() if not value.stop_gradient] or list(floats)


def differentiate(program: PirProgram, request: Request) -> tuple[PirProgram, list[Gradient]]:
    """The result fetches the program's outputs, and then orders 1 to N of each variable in turn."""
    marked = marked_for(program, request)
    if request.form:
        return _with_form(program, marked, request.form)
    names = {
        (variable, order): marked.names.fresh(variable + "@GRAD" * order)
        for variable in marked.sources
        for order in range(1, request.order + 1)
    }
    derived, unconnected = _first_order(
        marked, request, {variable: names[variable, 1] for variable in marked.sources}
    )
    for variable, source in marked.sources.items():
        orders = [names[variable, order] for order in range(1, request.order + 1)]
        with progress.stage(f"higher orders by {variable}"):
            derived = _higher_orders(derived, list(marked.targets.values()), source, orders, request)
    derived = unmark(derived, marked.nudges, [*program.outputs(), *names.values()])
    propagate_stops(derived)
    of = tuple(marked.targets)
    return derived, [
        Gradient(of, variable, order, name, variable not in unconnected)
        for (variable, order), name in names.items()
    ]


def _higher_orders(
    program: PirProgram, targets: Sequence[str], source: str, orders: Sequence[str], request: Request
) -> PirProgram:
    """`orders` names the outputs for orders 1 to N, of which the program has the first.

    Order k is the gradient of the sum of order k-1. Since derivatives commute, that is also the
    (k-1)-th derivative of order 1 along ones, and one series gives all of those. Where each row has one
    number to vary with, a series of the target itself does, which spares that of the backward ops.
    """
    if len(orders) >= FIRST_ORDER_BY_SERIES and not request.named_ops:
        if len(targets) == 1 and not request.grad_outputs and is_rowwise(program, targets[0], source):
            derived = add_series(program, targets[0], source, None, dict(enumerate(orders[1:], 2)), True)
        else:
            derived = add_series(program, orders[0], source, None, dict(enumerate(orders[1:], 1)))
        if derived is not None:
            return derived
    for below, name in pairwise(orders):
        program, _ = add_gradients(program, {below: None}, {source: name}, request.named_ops)
    return program


def _with_form(program: PirProgram, marked: Marked, form: Form) -> tuple[PirProgram, list[Gradient]]:
    (of, target), (wrt, source) = next(iter(marked.targets.items())), next(iter(marked.sources.items()))
    name = marked.names.fresh(f"{of}@{form.kind.upper()}")
    with progress.stage(f"the {form.kind}"):
        derived = add_form(marked, form, name)
    x = (marked.program.parameters() | marked.program.inputs())[source]
    connected = x in active_nodes(marked.program.block.ops, [x], [marked.program.outputs()[target]])
    if not connected:
        warn(f"{program.source}: {of} does not depend on {wrt}, so the {form.kind} is zeros")
    derived = unmark(derived, marked.nudges, [*program.outputs(), name])
    propagate_stops(derived)
    return derived, [Gradient((of,), wrt, form.order, name, connected, form)]


def _first_order(marked: Marked, request: Request, names: Mapping[str, str]) -> tuple[PirProgram, list[str]]:
    _check_cotangents(marked, request.grad_outputs)
    targets = {output: request.grad_outputs.get(name) for name, output in marked.targets.items()}
    with progress.stage("order 1"):
        derived, zeros = add_gradients(
            marked.program, targets, {s: names[v] for v, s in marked.sources.items()}, request.named_ops
        )
    unconnected = [variable for variable, source in marked.sources.items() if source in zeros]
    if unconnected:
        shown = ", ".join(unconnected[:5]) + (", ..." if len(unconnected) > 5 else "")
        warn(f"{marked.program.source}: the target does not depend on {shown}, so the gradient is zeros")
    return derived, unconnected


def _check_cotangents(marked: Marked, grad_outputs: Mapping[str, str]) -> None:
    outputs, sources = marked.program.outputs(), marked.program.parameters() | marked.program.inputs()
    for target, feed in grad_outputs.items():
        if target not in marked.targets:
            raise InputError(f"--grad-output: '{target}' is not a target{suggestion(target, marked.targets)}")
        wanted = outputs[marked.targets[target]].type
        if feed in sources and not compatible(sources[feed].type, wanted):
            raise InputError(f"--grad-output: '{feed}' is {sources[feed].type}, but '{target}' is {wanted}")
        if (
            feed not in sources
            and marked.names.fresh(feed) != feed
            and list(grad_outputs.values()).count(feed) == 1
        ):
            raise InputError(f"--grad-output: '{feed}' is already a variable of the program, and no input")
