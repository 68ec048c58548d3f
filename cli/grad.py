"""pirtool grad"""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pirtool.cli import options
from pirtool.cli.derivative_options import form_request, forms, row_sum_notes, what_it_is
from pirtool.cli.terminal import columns, say

if TYPE_CHECKING:
    from pirtool import Gradients
    from pirtool.verifier.gradcheck.faults import GradientCheck

_LIMIT = click.FloatRange(min=0, min_open=True)


@click.command()
@click.argument("prog", type=options.PATH)
@click.option(
    "--wrt", multiple=True, metavar="NAME", help="Differentiate by this variable. Default: the float inputs."
)
@click.option("--wrt-params", is_flag=True, help="Differentiate by every trainable parameter.")
@click.option(
    "--of",
    multiple=True,
    metavar="NAME",
    help="Differentiate this variable. Default: the float outputs, summed.",
)
@click.option(
    "--order", type=click.IntRange(min=1), default=1, metavar="N", help="Give orders 1 to N. Default: 1."
)
@forms
@options.assignments(
    "--grad-output",
    "grad_outputs",
    metavar="NAME=FEED",
    help="Take NAME's cotangent from the input FEED, not ones.",
)
@click.option("--no-grad", multiple=True, metavar="NAME", help="Stop the gradient at this variable.")
@click.option(
    "--pylayer-forward", is_flag=True, help="Differentiate a pylayer's forward ops, in place of its backward."
)
@click.option(
    "--native/--no-native",
    default=None,
    help="Use Paddle's named gradient ops as far as they go. Default: for order 1 with --wrt-params.",
)
@click.option("--clip-norm", type=_LIMIT, metavar="X", help="Shrink each gradient to this L2 norm.")
@click.option(
    "--clip-global-norm", type=_LIMIT, metavar="X", help="Shrink all gradients together to this L2 norm."
)
@click.option("--clip-value", type=_LIMIT, metavar="X", help="Hold each element within -X and X.")
@click.option("--no-clip", multiple=True, metavar="NAME", help="Set need_clip to false on this parameter.")
@click.option(
    "--map",
    "map_file",
    type=options.PATH,
    metavar="FILE",
    help="Write which output is which gradient, as JSON.",
)
@click.option("--check", is_flag=True, help="Hold each order against finite differences; exit 1 on a miss.")
@click.option(
    "--random-params",
    is_flag=True,
    help="With --check: give parameters that have no weights seeded random ones.",
)
@options.feeding
@options.generating
@options.writing
@options.reading
def grad(prog: Path, output: Path | None, map_file: Path | None, check: bool, **given: Any) -> None:
    """Generate the backward program, to any order.

    Order k is the gradient of the sum of order k-1. The result fetches the original outputs, and
    then orders 1 to N of each variable.

    \b
    Examples:
      pirtool grad prog.json --order 2
      pirtool grad model.pdmodel --wrt-params --clip-global-norm 1 -o grads.json --map map.json
      pirtool grad model.pdmodel --check
      pirtool grad model.pdmodel --of u --wrt x --laplacian --per-sample -o laplacian.json
    """
    import pirtool
    from pirtool._programs import files_of
    from pirtool.cli import results
    from pirtool.translator.formats.atomic import write_files

    if not check:
        options.refuse_with("without --check", random_params=given["random_params"])
    if not (check or given["per_sample"]):
        inputs = {"feed": given["feed"], "shape": given["shapes"], "range": given["ranges"]}
        options.refuse_with("without --check or --per-sample", **inputs)
    delivery = results.Delivery(given | {"output": output})
    delivery.plan.add_inputs([given["feed"]])
    delivery.plan.add_files(map_file)
    program = pirtool.load(prog, **options.how_to_read(given))
    delivery.plan.add_inputs(files_of(program))
    request = {
        name: given[name] for name in ("wrt", "of", "order", "wrt_params", "no_grad", "pylayer_forward")
    }
    request |= form_request(given) | {
        "feeds": given["feed"],
        "shapes": given["shapes"],
        "ranges": given["ranges"],
    }
    gradients = _clipped(
        pirtool.grad(program, **request, grad_outputs=given["grad_outputs"], native=_is_native(given)), given
    )
    prints_program = results.is_printed(output) and not (check and output is None)
    if check:
        choices = {name: given[name] for name in ("seed", "random_params")}
        _say_checks(pirtool.check_grad(program, **request, **choices), prints_program)
    the_map = {map_file: [(json.dumps(gradients.to_json(), indent=2) + "\n").encode()]} if map_file else {}
    if output is not None or not check:
        delivery.deliver(gradients.program, program, also=the_map)
    else:
        write_files(the_map)
    rows = [(e.name, what_it_is(e), f"of {' + '.join(e.of)}", f"by {e.wrt}") for e in gradients.entries]
    # Beside a printed program the map is a message, so that the program can be piped.
    say(["Gradients:", *columns(rows, "  ")], to_stderr=prints_program)
    for note in row_sum_notes(program, gradients):
        say(note, to_stderr=True)


def _is_native(given: dict[str, Any]) -> bool:
    """A program for training is by default written in Paddle's gradient ops, which run fastest there."""
    is_training = given["wrt_params"] and given["order"] == 1 and not form_request(given)["kind"]
    return bool(is_training if given["native"] is None else given["native"])


def _clipped(gradients: "Gradients", given: dict[str, Any]) -> "Gradients":
    import pirtool

    kinds = {
        "clip_norm": pirtool.ClipGradByNorm,
        "clip_global_norm": pirtool.ClipGradByGlobalNorm,
        "clip_value": pirtool.ClipGradByValue,
    }
    clips = [kind(given[name]) for name, kind in kinds.items() if given[name] is not None]
    if len(clips) > 1:
        raise click.UsageError("give only one of --clip-norm, --clip-global-norm and --clip-value")
    if clips and given["order"] > 1:
        raise click.UsageError("clipping applies to first-order gradients, so not with --order above 1")
    if not clips and not given["no_clip"]:
        return gradients
    program, _ = pirtool.clip_gradients(
        gradients.program, gradients.pairs(), next(iter(clips), None), no_clip=given["no_clip"]
    )
    return replace(gradients, program=program)


def _say_checks(checks: "list[GradientCheck]", to_stderr: bool) -> None:
    from pirtool.verifier.diff.result import EXIT_CODES

    words = {"same": "OK", "different": "FAILED", "unchecked": "COULD NOT CHECK"}
    for check in checks:
        slopes = f"gradient {check.gradient_slope:.8g}, finite differences {check.difference_slope:.8g}"
        say(
            f"{words[check.verdict]}: order {check.order}: relative error {check.error:.1e} ({slopes})",
            to_stderr,
        )
    last = checks[-1]
    if last.verdict == "different":
        say(
            f"The op at fault: {last.faulty_op}"
            if last.faulty_op
            else "No op misses alone: the function may jump at this point.",
            to_stderr,
        )
    if last.verdict == "unchecked":
        say(f"At these inputs {last.reason}; choose others with --feed or --range.", to_stderr)
    if last.verdict != "same":
        raise click.exceptions.Exit(EXIT_CODES[last.verdict])
