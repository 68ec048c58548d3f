"""Gradients of any order, their check, and clipping."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from pirtool._programs import PathLike, Program, listed, model_of
from pirtool.ops.core.errors import InputError
from pirtool.translator.backward import clipping
from pirtool.translator.backward.differentiate import Gradient, Request, differentiate
from pirtool.translator.backward.matrices import KINDS, Form
from pirtool.translator.backward.stops import flags_set_by_hand
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.pylayers import with_backward_rules, without_backward_rules
from pirtool.translator.translation import as_pir

if TYPE_CHECKING:
    from pirtool._running import Arrays
    from pirtool.verifier.gradcheck.faults import GradientCheck

MAP_VERSION = 1


@dataclass(frozen=True)
class Gradients:
    """A gradient program, and the map that says which of its outputs is which gradient."""

    program: Program
    entries: list[Gradient]

    def name(self, wrt: str, order: int = 1) -> str:
        """The output that holds a derivative. Never build this name: a variable may have taken it."""
        for entry in self.entries:
            if entry.wrt == wrt and entry.order == order:
                return entry.name
        raise KeyError((wrt, order))

    def pairs(self) -> list[tuple[str, str | None]]:
        """(variable, first-order gradient) pairs, with None where the target does not depend on it."""
        first = [entry for entry in self.entries if entry.order == 1 and not entry.form]
        return [(entry.wrt, entry.name if entry.connected else None) for entry in first]

    def to_json(self) -> dict[str, Any]:
        columns = {name: column for column, name in enumerate(self.program.outputs)}
        entries = [
            {
                "of": list(e.of),
                "wrt": e.wrt,
                "order": e.order,
                "name": e.name,
                "fetch": columns[e.name],
                "connected": e.connected,
            }
            | (asdict(e.form) | {"partial": list(e.form.partial)} if e.form else {})
            for e in self.entries
        ]
        return {"version": MAP_VERSION, "gradients": entries}


def grad(
    program: Program | PathLike,
    wrt: str | Sequence[str] = (),
    of: str | Sequence[str] = (),
    order: int = 1,
    *,
    wrt_params: bool = False,
    grad_outputs: Mapping[str, str] | None = None,
    no_grad: str | Collection[str] = (),
    native: bool = False,
    kind: str | None = None,
    per_sample: bool = False,
    partial: Sequence[int] = (),
    component: int | None = None,
    feeds: "Arrays | None" = None,
    shapes: Mapping[str, Sequence[int | None]] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    pylayer_forward: bool = False,
) -> Gradients:
    """Differentiate the sum of `of` (default: the float outputs) by each `wrt` (default: the float inputs).

    Order k is the gradient of the sum of order k-1. `grad_outputs` maps a target to the input that
    holds its cotangent, `no_grad` stops the flow at a value, and `native` prefers Paddle's named
    gradient ops. A `pylayer` has the gradient of its saved backward block. One that has none needs
    `pylayer_forward`, which gives that of its forward ops.

    For one `of` and one `wrt`, `kind` asks for the "jacobian", "hessian" or "laplacian" instead, and
    `partial` for the derivative by those components of `wrt` in turn, of all of `of` or of one `component`.
    With `per_sample`, axis 0 of both is the batch. That its rows stay apart is tested at `feeds`, or at
    inputs that are generated with `shapes` and `ranges`.
    """
    model = model_of(program)
    form = _form(kind, per_sample, partial, component, order)
    if form and (grad_outputs or native):
        raise InputError(f"--{form.kind} cannot be combined with --grad-output or --native")
    request = Request(
        listed(wrt),
        listed(of),
        order,
        wrt_params,
        grad_outputs or {},
        listed(no_grad),
        native,
        form,
        pylayer_forward,
    )
    source = as_pir(model)
    ruled = source if pylayer_forward else with_backward_rules(source)
    derived, entries = differentiate(ruled, _obeying_flags(request, model, source))
    derived = without_backward_rules(derived, source)
    if per_sample:
        _require_separate_rows(model.holding(ruled), request, feeds, shapes or {}, ranges or {})
    return Gradients(Program(model.holding(derived)), entries)


def _obeying_flags(request: Request, model: Model, source: PirProgram) -> Request:
    """Add to the request's stops the variables that a person has flagged in a short form."""
    if model.is_exported or not isinstance(model.program, LegacyProgram):
        return request
    variables = [variable for block in model.program.blocks for variable in block.vars.values()]
    flagged = {variable.name for variable in variables if variable.stop_gradient}
    declared = {variable.name for variable in variables if variable.shape is not None}
    stops = [name for name in flags_set_by_hand(source, flagged, declared) if name not in request.wrt]
    return replace(request, no_grad=[*request.no_grad, *stops])


def _require_separate_rows(
    model: Model,
    request: Request,
    feeds: "Arrays | None",
    shapes: Mapping[str, Sequence[int | None]],
    ranges: Mapping[str, tuple[float, float]],
) -> None:
    from pirtool._running import read_arrays
    from pirtool.verifier.gradcheck.rows import require_separate_rows
    from pirtool.verifier.testing.feeds import checked_feeds
    from pirtool.verifier.testing.maker import InputChoices

    choices = InputChoices(0, shapes, ranges)
    if feeds is None:
        require_separate_rows(model, request, None, choices)
        return
    given, source = read_arrays(feeds, "feeds", choices.max_memory)
    with checked_feeds(given, model, source) as point:
        require_separate_rows(model, request, point, choices)


def _form(
    kind: str | None, per_sample: bool, partial: Sequence[int], component: int | None, order: int
) -> Form | None:
    if not isinstance(partial, Sequence) or not all(isinstance(at, int) for at in [*partial, component or 0]):
        raise InputError("`partial` must be a list of whole numbers, and `component` one")
    kind = kind or ("partial" if partial else None)
    if kind is not None and kind not in KINDS:
        raise InputError(f"`kind` must be 'jacobian', 'hessian' or 'laplacian', found {kind!r}")
    if (kind == "partial") != bool(partial):
        raise InputError(f"--partial and --{kind} do not go together" if partial else "`partial` is empty")
    if component is not None and not partial:
        raise InputError("--component needs --partial")
    if kind is None and per_sample:
        raise InputError("--per-sample needs --jacobian, --hessian, --laplacian or --partial")
    if kind is not None and order != 1:
        raise InputError(f"--{kind} has an order of its own, so it takes no --order")
    return Form(kind, per_sample, tuple(partial), component) if kind else None


def check_grad(
    program: Program | PathLike,
    wrt: str | Sequence[str] = (),
    of: str | Sequence[str] = (),
    order: int = 1,
    *,
    wrt_params: bool = False,
    no_grad: str | Collection[str] = (),
    feeds: "Arrays | None" = None,
    shapes: Mapping[str, Sequence[int | None]] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    seed: int = 0,
    random_params: bool = False,
    kind: str | None = None,
    per_sample: bool = False,
    partial: Sequence[int] = (),
    component: int | None = None,
    pylayer_forward: bool = False,
) -> "list[GradientCheck]":
    """Hold each order against float64 finite differences, at `feeds` or at generated inputs.

    Returns one entry an order, and stops after the first whose verdict is not "same".
    """
    from pirtool._running import read_arrays
    from pirtool.verifier.gradcheck.faults import check_at_generated_inputs, check_gradients
    from pirtool.verifier.testing.feeds import checked_feeds
    from pirtool.verifier.testing.maker import InputChoices
    from pirtool.verifier.testing.weights import random_weights

    original = model_of(program)
    choices = InputChoices(seed, shapes or {}, ranges or {})
    model = original.holding(pir := as_pir(original))
    if random_params and (missing := model.missing_weights()):
        model = model.with_weights(random_weights(pir, missing, seed, choices.max_memory, model.weights))
    model.require_weights("name their file with --params, or pass --random-params")
    form = _form(kind, per_sample, partial, component, order)
    request = Request(
        listed(wrt),
        listed(of),
        order,
        wrt_params,
        no_grad=listed(no_grad),
        form=form,
        pylayer_forward=pylayer_forward,
    )
    request = _obeying_flags(request, original, pir)
    model = model if pylayer_forward else model.holding(with_backward_rules(pir))
    if feeds is None:
        return check_at_generated_inputs(model, request, choices)
    given, source = read_arrays(feeds, "feeds", choices.max_memory)
    with checked_feeds(given, model, source) as point:
        return check_gradients(model, request, point, seed)


def clip_gradients(
    program: Program | PathLike,
    pairs: Sequence[tuple[str, str | None]],
    clip: clipping.Clip | None,
    *,
    no_clip: str | Collection[str] = (),
) -> tuple[Program, list[tuple[str, str]]]:
    """Clip the gradient outputs named in (parameter, gradient) pairs, such as `Gradients.pairs()` gives.

    Returns the new program, and the pairs without those that have no gradient. A parameter whose
    `need_clip` is false, or that is in `no_clip`, keeps its gradient as it is.
    """
    model = model_of(program)
    if clip is not None and not isinstance(clip, clipping.Clip):
        raise InputError(
            f"clip must be a ClipGradByValue, ClipGradByNorm or ClipGradByGlobalNorm, found {clip!r}"
        )
    clipped, kept = clipping.clip_gradients(as_pir(model), pairs, clip, listed(no_clip))
    return Program(model.holding(clipped)), kept
