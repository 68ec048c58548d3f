"""The options of `grad` that ask for a Jacobian or one of its kin, and what is said about them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from pirtool import Gradients, Program
    from pirtool.translator.backward.differentiate import Gradient

F = TypeVar("F", bound=Callable[..., Any])

_KINDS = {
    "jacobian": "Give each first derivative of one --of by one --wrt.",
    "hessian": "Give each second derivative.",
    "laplacian": "Give the sum of the unmixed second derivatives.",
}


def _components(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, ...]:
    try:
        return () if text is None else tuple(map(int, text.split(",")))
    except ValueError:
        raise click.BadParameter(f"expected numbers of components, such as 0,0,1; found {text!r}") from None


def forms(command: F) -> F:
    options = [
        *(click.option(f"--{kind}", is_flag=True, help=text) for kind, text in _KINDS.items()),
        click.option(
            "--partial",
            metavar="I,J,...",
            callback=_components,
            help="Give the derivative by these components of --wrt in turn.",
        ),
        click.option("--component", type=int, metavar="I", help="With --partial: of this component of --of."),
        click.option("--per-sample", is_flag=True, help="With those: axis 0 of --of and --wrt is the batch."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def form_request(given: dict[str, Any]) -> dict[str, Any]:
    """The keywords for `pirtool.grad` and `pirtool.check_grad`."""
    kinds = [kind for kind in (*_KINDS, "partial") if given[kind]]
    if len(kinds) > 1:
        raise click.UsageError("give only one of --jacobian, --hessian, --laplacian and --partial")
    if kinds and any(given[name] for name in ("clip_norm", "clip_global_norm", "clip_value", "no_clip")):
        raise click.UsageError(f"clipping applies to first-order gradients, so not with --{kinds[0]}")
    return {"kind": next(iter(kinds), None)} | {n: given[n] for n in ("per_sample", "partial", "component")}


def what_it_is(entry: "Gradient") -> str:
    if (form := entry.form) is None:
        return f"order {entry.order}"
    words = [form.kind, ",".join(map(str, form.partial)), "per sample" * form.per_sample]
    words.insert(2, "" if form.component is None else f"of component {form.component}")
    return " ".join(filter(None, words))


def row_sum_notes(program: "Program", gradients: "Gradients") -> list[str]:
    """Someone who asks for order 2 by a point in space most often wants something else."""
    specs = program.inputs
    shapes = {
        e.wrt: specs[e.wrt].shape for e in gradients.entries if e.order == 2 and not e.form and e.wrt in specs
    }
    # Of several axes, the first is taken for the batch.
    several = [name for name, shape in shapes.items() if set(shape[len(shape) > 1 :]) - {1}]
    note = f"Order 2 by {', '.join(several)} is the Hessian's row sums; see --hessian and --laplacian."
    return [note] if several else []
