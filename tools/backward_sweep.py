"""Holds legacy gradient ops against Paddle 2.6.2, on the backward programs that it builds for the samples.

    python -m tools.backward_sweep [FAMILY...] [--per-op N] [--only PATTERN] [--order N]

Paddle differentiates each legacy sample with random cotangents, as often as it can. Its answers are the
reference for pirtool's run of that program, for its translation, and at order 1 for pirtool's own gradient.
The first translation of each op and order also runs in stock Paddle 3.3.1.
"""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.op_desc import BASELINE
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.formats.proto_reader import read_binary
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.translation import as_pir
from tests.sample_checks import assert_same, check_run, check_translation, gradient_ends, run
from tests.sampling import Sample, family_module, family_names, given, recorded_answers
from tools.paddles import paddle_python
from tools.samples import Check, Paddles, declare_bare_variables, failures, translated

WORKER = Path(__file__).with_name("backward_worker.py")

_RESIZES = ("linear", "bilinear", "bicubic", "trilinear")

PADDLE_FAULTS = {
    "acosh": "the wrong branch for a complex x with a negative real part",
    "batch_norm": "is_test overrules trainable_statistics; order 2 normalises one row, which the op copies",
    "bpr_loss": "above rank 2 it leaves part of the gradient unset",
    "cholesky": "it shares the gradient between both triangles, though the op reads only one",
    "cholesky_solve": "it reads the triangle that the op does not",
    "cumprod": "wrong for complex numbers",
    "deformable_conv": "wrong with an im2col_step above 1",
    "eig": "the op is not told whether X was real",
    "eigh": "it shares the gradient between both triangles, though the op reads only one",
    "eigvalsh": "it shares the gradient between both triangles, though the op reads only one",
    "elementwise_div": "order 2 needs the cotangent, which is lost where X is broadcast",
    "elementwise_pow": "NaN at 0 ** 0",
    "elementwise_sub": "order 2 has the wrong sign where X has the lower rank",
    "elu": "order 2 is NaN where exp(x) overflows",
    "expand_as_v2": "zeros where target_shape has a -1",
    "gather": "along an axis other than 0, every slice gets the first one's cotangent",
    "graph_send_uv": "wrong where x and y differ in rank",
    "group_norm": "wrong without Scale",
    "kthvalue": "1, whatever the cotangent, for a 0-D input",
    "mode": "1, whatever the cotangent, for a 0-D input",
    "norm": "with is_test it reads a Norm that was never computed",
    "p_norm": "it adds epsilon to the norm, which the op does not",
    "pad3d": "order 2 pads with the op's value, and not with 0",
    "pow": "NaN at 0 for the factors 0 and 1",
    "put_along_axis": "NaN at a zero with multiply; a larger Value gets a gradient of Index's shape",
    "reduce_prod": "NaN at a zero",
    "roi_align": "with aligned it widens a box to one pixel, which the op does not",
    "scatter": "an update that a later one overwrites still gets a gradient",
    "selu": "with a negative alpha, Out does not tell the sign of X",
    "set_value": "with none_axes, a broadcast value's gradient is summed over the wrong axis",
    "shuffle_channel": "it does not undo the shuffle",
    "sigmoid_cross_entropy_with_logits": "it is not the slope of the loss with pos_weight",
    "soft_relu": "it holds Out to the threshold, where the op holds X to it",
    "softmax_with_cross_entropy": "it takes soft labels to sum to 1",
    "spectral_norm": "it is not the slope of the op",
    "triangular_solve": "a broadcast X gets a gradient for the elements that the op does not read",
    "unpool": "an element that a later one overwrites still gets a gradient",
} | {f"{name}_interp_v2": "with a size and a scale, it follows another than the op" for name in _RESIZES}
"""Ops whose gradient in Paddle 2.6.2 is not the mathematical one on some sample.

Where it differs, pirtool's own gradient is the reference, which the test suite holds to finite differences.
"""

# Paddle sends a gradient to a value that a later op has overwritten.
BUILT_WRONGLY = ("select_output", "copied", "pow2_decay_with_linear_warmup", "update_loss_scaling")
BUILT_WRONGLY += ("merged_momentum", "lars_momentum", "merged_adam", "fused_adam", "average_accumulates")
# Their gradient ops carry counts and statistics, or leave out a temperature, and are run as Paddle runs them.
NOT_SLOPES = ("cvm", "data_norm", "gumbel_softmax")
# pirtool refuses the gradient ops that Paddle writes for these samples.
NOT_RUN = ("fused_softmax_mask", "fused_elemwise_activation", "shuffle_batch", "warprnnt")
# The same, where the two values have different shapes, so that Paddle reads past the end of one.
WITHOUT_ANSWER = ("overwritten",)


@dataclass(frozen=True)
class Backward:
    """One order of one sample, as Paddle built and ran it."""

    sample: Sample
    cotangents: dict[str, str]
    gradients: dict[str, str]
    answers: list[Array]


def without_weights(sample: Sample) -> Sample:
    """The same numbers, with every parameter fed."""
    roles = {name: "fixed" if data.role == "weight" else data.role for name, data in sample.data.items()}
    return replace(sample, data={n: replace(data, role=roles[n]) for n, data in sample.data.items()})


def is_comparable(sample: Sample) -> bool:
    """Whether Paddle 2.6 can build the sample's backward program, and means the same by it."""
    if sample.name in WITHOUT_ANSWER + NOT_RUN:
        return False
    program = sample.model().program
    if not isinstance(program, LegacyProgram) or len(program.blocks) > 1:
        return False
    if any(hasattr(array, "lod") for array in sample.arrays.values()):  # the worker feeds no LoD
        return False
    # Paddle would take the sample's own gradients, by their names, for the cotangents that it is given.
    if any(type.endswith("_grad") for type in program.op_types()):
        return False
    # The worker would give another release's ops its own meaning, and pirtool refuses these two attributes.
    return not any(
        op.release != BASELINE
        or op.type.startswith("sequence_")
        or op.attrs.get("norm_by_times")
        or op.attrs.get("slot_dim", -1) > 0
        for _, op in program.all_ops()
    )


def write_job(job: Path, sample: Sample, answers: list[Array], order: int) -> bool:
    """False if the sample has nothing to differentiate."""
    model = sample.model()
    program = model.program
    assert isinstance(program, LegacyProgram)
    wrt, of = gradient_ends(sample, as_pir(model)) or ([], [])
    wrt = [name for name in wrt if sample.arrays[name].size]  # Paddle leaves an empty one's gradient unset
    targets = {
        name: (answer.shape, answer.dtype.name)
        for name, answer in zip(program.fetches, answers, strict=True)
        if name in of and name not in sample.feeds
    }
    if not (wrt and targets):
        return False
    for _, op in program.all_ops():
        if op.type == "einsum":  # its gradient op wants each of these once an operand
            for slot in ("InnerCache", "XShape"):
                op.outputs[slot] = [f"{name}.{slot}" for name in op.inputs["Operands"]]
    declare_bare_variables(program)
    job.mkdir()
    (job / "forward.pdmodel").write_bytes(write_binary(program))
    np.savez(job / "feeds.npz", **sample.feeds)
    (job / "ends.json").write_text(json.dumps({"of": targets, "wrt": wrt, "order": order}))
    return True


def write_jobs(folder: Path, options: argparse.Namespace) -> dict[Path, Sample]:
    jobs: dict[Path, Sample] = {}
    taken = Counter[str]()
    for family in options.families or [name for name in family_names() if "gradient" not in name]:
        answers = recorded_answers(family)
        for sample in family_module(family).SAMPLES:
            is_chosen = any(fnmatch.fnmatch(sample.name, pattern) for pattern in options.only or ["*"])
            if is_chosen and sample.key in answers and taken[sample.name] < options.per_op:
                job, fed = folder / f"{len(jobs):05}", without_weights(sample)
                if is_comparable(fed) and write_job(job, fed, answers[sample.key], options.order):
                    jobs[job] = fed
                    taken[sample.name] += 1
    return jobs


def run_worker(folder: Path) -> None:
    environment = {"GLOG_minloglevel": "3", "OMP_NUM_THREADS": "1", **os.environ}
    # Through runpy, so that the modules beside the worker do not shadow Paddle's own imports.
    start = f"import runpy; runpy.run_path({str(WORKER)!r}, run_name='__main__')"
    command = [str(paddle_python("2.6.2")), "-c", start, str(folder)]
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)


def read_backward(job: Path, order: int, forward: Sample) -> Backward:
    ends = json.loads((job / f"{order}.json").read_text())
    with np.load(job / f"{order}.feeds.npz") as feeds, np.load(job / f"{order}.answers.npz") as answers:
        data = {name: given(array, array.dtype) for name, array in feeds.items()}
        wanted = list(answers.values())
    data |= {name: replace(data[name], role=original.role) for name, original in forward.data.items()}

    def build(types: dict[str, Any], _: object) -> LegacyProgram:
        program = read_binary((job / f"{order}.pdmodel").read_bytes())
        program.feeds, program.fetches = list(types), list(ends["gradients"].values())
        for name, type in types.items():
            program.blocks[0].vars[name] = replace(program.blocks[0].vars[name], shape=type.shape)
        return program

    description = f"order {order} of {forward.description}"
    sample = replace(forward, build=build, data=data, description=description)
    return Backward(sample, ends["cotangents"], ends["gradients"], wanted)


def own_gradients(forward: Sample, backward: Backward) -> list[Array]:
    """What `pirtool grad` gives for the same cotangents."""
    model = forward.model()
    program, _ = add_gradients(as_pir(model), backward.cotangents, backward.gradients)
    feeds = {name: backward.sample.data[name] for name in program.inputs()}
    found = run(model.holding(program), replace(backward.sample, data=feeds))[-len(backward.gradients) :]
    # Where an op mixes 0-D and [1] operands, Paddle gives both the same gradient.
    return [
        a.reshape(b.shape) if a.size == b.size == 1 else a
        for a, b in zip(found, backward.answers, strict=True)
    ]


def reference(forward: Sample, backward: Backward, order: int) -> list[Array] | None:
    """Paddle's answers, unless they show a known fault. None if there is then nothing to compare with."""
    fault = PADDLE_FAULTS.get(forward.name)
    if order > 1 and any(array.dtype.kind == "c" for array in forward.arrays.values()):
        fault = "its higher orders leave out the complex conjugate"
    if fault:
        try:
            check_run(backward.sample, backward.answers)
        except (AssertionError, UnsupportedError) as error:
            print(f"known fault in {backward.sample}\n    {fault}")
            is_comparable = order == 1 and isinstance(error, AssertionError)
            return own_gradients(forward, backward) if is_comparable else None
    return backward.answers


def checks(forward: Sample, backward: Backward, order: int, stock: Paddles | None) -> Iterator[Check]:
    sample, want = backward.sample, backward.answers
    yield "run", partial(check_run, sample, want)
    yield "translation", partial(check_translation, sample, want)
    if order == 1 and forward.name not in BUILT_WRONGLY + NOT_SLOPES:
        yield "grad", lambda: assert_same(own_gradients(forward, backward), want, "pirtool's gradient")
    if stock and "paddle-3.3.1" not in sample.skips:
        yield "3.3.1", lambda: assert_same(stock.run("3.3.1", translated(sample.model()), sample), want, "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--per-op", type=int, default=sys.maxsize, help="at most N samples of each op")
    parser.add_argument("--only", action="append", help="only the samples whose name matches")
    parser.add_argument("--order", type=int, default=3, help="the highest order")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    counts, in_stock = Counter[str](), set[tuple[str, int]]()
    with tempfile.TemporaryDirectory() as folder, Paddles() as paddles:
        jobs = write_jobs(Path(folder), options)
        run_worker(Path(folder))
        for job, forward in jobs.items():
            orders = sorted(int(path.stem) for path in job.glob("[0-9].json"))
            if not orders and not (job / "no gradient").exists():
                reason = (job / "error").read_text() if (job / "error").exists() else "it crashed"
                print(f"refused {forward}\n    {reason[:200]}")
                counts["refused by Paddle"] += 1
            for order in orders:
                backward = read_backward(job, order, forward)
                want = reference(forward, backward, order)
                counts["known faults of Paddle"] += want is not backward.answers
                if want is None:
                    continue
                backward = replace(backward, answers=want)
                stock = None if (forward.name, order) in in_stock else paddles
                in_stock.add((forward.name, order))
                failed = failures(backward.sample, checks(forward, backward, order, stock))
                counts["failed" if failed else f"passed at order {order}"] += 1
    print(dict(counts))
    return 1 if counts["failed"] or not in_stock else 0


if __name__ == "__main__":
    sys.exit(main())
