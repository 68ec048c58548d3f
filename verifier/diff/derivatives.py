"""Compares the derivatives of the two sides of a diff, with each other and with finite differences."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.notices import without_warnings
from pirtool.ops.core.types import Array
from pirtool.translator.backward.differentiate import Request, differentiate
from pirtool.translator.translation import as_pir
from pirtool.verifier.diff.comparison import Comparison, compare
from pirtool.verifier.diff.trials import Trials, badness
from pirtool.verifier.gradcheck.faults import check_gradients
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing.maker import Feeds


def compare_derivatives(trials: Trials, order: int) -> list[Comparison]:
    """Orders 1 to `order` by each float input, in every arm that the trials reached."""
    a, b = trials.a, trials.b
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
    left, right = (_derivatives(side, wrt, order) for side in (a, b))
    # Equal functions written with other ops have derivatives that round differently.
    loose = replace(trials.tolerance, outside=True)
    labels = [f"order {k} by {name}" for name in wrt for k in range(1, order + 1)]
    runs = []
    for feeds in trials.covering:
        runs.append([compare(*each, loose) for each in zip(labels, left(feeds), right(feeds), strict=True)])
        if any(found.verdict == "different" for found in runs[-1]):
            trials.feeds = feeds
            break
    worst = [max(found, key=badness) for found in zip(*runs, strict=True)]
    if any(found.verdict == "different" for found in worst):
        return worst
    # Both sides use the same gradient rules, so a wrong rule would agree with itself.
    for label, side in (("A", a), ("B", b)):
        worst += _misses(trials, side, label, wrt, order)
    return worst


def _request(side: OwnSide, wrt: list[str], order: int) -> Request:
    """What is compared is the slope of what each side computes, which a pylayer's forward ops give."""
    return Request([side.input_names.get(name, name) for name in wrt], order=order, pylayer_forward=True)


def _misses(trials: Trials, side: OwnSide, label: str, wrt: list[str], order: int) -> Iterator[Comparison]:
    """Where finite differences contradict a side's derivatives, or can judge them at none of the inputs."""
    request = _request(side, wrt, order)
    model, gaps = side.model.holding(side.pir), []
    for feeds in trials.covering:
        with without_warnings():
            renamed = {side.input_names.get(name, name): data for name, data in feeds.items()}
            last = check_gradients(model, request, renamed, side.settings.seed)[-1]
        name = f"order {last.order} of {label} against finite differences"
        if last.verdict == "different":
            trials.feeds = feeds
            reason = (
                f"the rules give {last.gradient_slope:.8g}, finite differences {last.difference_slope:.8g}"
            )
            blame = f"; the gradient of {last.faulty_op} is at fault" if last.faulty_op else ""
            yield Comparison(name, "different", reason + blame, [], "float64")
            return
        if last.verdict == "unchecked":
            gaps.append(Comparison(name, "unchecked", last.reason, [], "float64"))
    if len(gaps) == len(trials.covering):
        yield from gaps[:1]


def _derivatives(side: OwnSide, wrt: list[str], order: int) -> Callable[[Feeds], list[Array]]:
    with without_warnings():
        request = _request(side, wrt, order)
        program, gradients = differentiate(as_pir(side.model), request)
    derived = OwnSide(side.model.holding(program), f"the derivatives of {side.label}", side.settings)
    derived.input_names = side.input_names

    def run(feeds: Feeds) -> list[Array]:
        outputs = derived.run(feeds).outputs
        return [outputs[gradient.name] for gradient in gradients]

    return run
