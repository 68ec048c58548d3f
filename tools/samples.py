"""Holds the sample table against real Paddle.

    python -m tools.samples record FAMILY...        record Paddle's answers for new samples
    python -m tools.samples paddle FAMILY...        run what pirtool writes in stock Paddle
    python -m tools.samples sweep FAMILY... -n 200  the same and every other check, on seeded random samples
    python -m tools.samples dtypes FAMILY...        run each op in the other dtypes that Paddle has it in

No family means all of them. --only keeps the samples whose name matches a pattern.
"""

import argparse
import fnmatch
import random
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.op_desc import EMPTY, Variable
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.notation.terms import pd
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.export import encode
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.verifier.runtimes.process import PaddleFailed, StockPaddle
from tests.retyping import retyped_samples
from tests.sample_checks import CHECKS, assert_same, gradient_ends, own_answer, run, variants, way_back
from tests.sampling import ANSWERS, Sample, family_module, family_names, recorded_answers, seeded_share
from tools.paddles import paddle_python

Check = tuple[str, Callable[[], None]]


class Paddles(ExitStack):
    """Each release's worker, started when it is first needed."""

    def __init__(self) -> None:
        super().__init__()
        self._workers: dict[str, StockPaddle] = {}

    def run(self, version: str, model: Model, sample: Sample, release: str | None = None) -> list[Array]:
        if version not in self._workers:
            self._workers[version] = self.enter_context(StockPaddle(paddle_python(version)))
        is_legacy = isinstance(model.program, LegacyProgram)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.pdmodel" if is_legacy else "model.json")
            path.write_bytes(write_binary(model.program) if is_legacy else encode(model, "json", release))
            if model.weights:
                path.with_suffix(".pdiparams").write_bytes(b"".join(pdiparams.encode(model.weights)))
            return self._workers[version].run(path, sample.feeds)

    def answer(self, sample: Sample) -> list[Array]:
        """What the sample means: Paddle 2.6.2's result for a legacy one, and 3.3.1's for PIR."""
        model = sample.model()
        if not isinstance(model.program, LegacyProgram):
            return self.run("3.3.1", model, sample, "3.3")
        declare_bare_variables(model.program)
        return self.run("2.6.2", model, sample)


def declare_bare_variables(program: LegacyProgram) -> None:
    """Declare what Paddle needs declared, with no help from the translator that is being tested."""
    for block, op in program.all_ops():
        for slot, port in schema_of(op.type).outputs.items():
            if not port.optional:
                op.outputs.setdefault(slot, [f"spare.{block.index}.{op.index}.{slot}"])
        for slot, names in op.outputs.items():
            for name in names:
                if name != EMPTY and program.find_var(block, name) is None:
                    block.vars[name] = Variable(
                        name, "step_scopes" if slot.endswith(("Scope", "Scopes")) else "tensor"
                    )


def paddle_checks(paddles: Paddles, sample: Sample, want: list[Array]) -> Iterator[Check]:
    def agrees(version: str, make: Callable[[], Model], expected: list[Array] | None = None) -> None:
        model = make()
        assert_same(
            paddles.run(version, model, sample), expected or run(model, sample), f"in Paddle {version}"
        )

    for variant, model in variants(sample):
        makers = {"3.3.1": partial(translated, model), "3.0.0": partial(translated, model)}
        if "way_back" not in sample.skips:
            makers["2.6.2"] = partial(way_back, model)
        for version, make in makers.items():
            if f"paddle-{version}" not in sample.skips:
                yield f"{version}, {variant}", partial(agrees, version, make, want)
    for version in ("3.3.1", "3.0.0"):
        if f"paddle-{version}" not in sample.skips:
            yield (
                f"{version}, between ops",
                partial(agrees, version, partial(between_ops, sample.model()), want),
            )
    # Paddle fails on many ops where an unknown size is 0, and a loop's gradient needs the shape of a LoD.
    if any(hasattr(array, "lod") or not array.size for array in sample.feeds.values()):
        variant, model = next(variants(sample))
    if "paddle-3.3.1" not in sample.skips and gradient_ends(sample, as_pir(model)):
        yield f"order 2 in 3.3.1, {variant}", partial(agrees, "3.3.1", partial(differentiated, model, sample))


def translated(model: Model) -> Model:
    return model.holding(as_pir(model))


def between_ops(model: Model) -> Model:
    """With copies after the inputs and before the outputs: only then does Paddle 3 run an op in place."""

    def copying(rewriter: Rewriter, op: Operation) -> list[Any] | None:
        if op.name == "pd_op.data":
            return [pd.assign(rewriter.copy(op)[0])]
        if op.name == "pd_op.fetch":
            return rewriter.builder.create(op.name, [pd.assign(rewriter.operands(op)[0])], op.attrs).results
        return None

    return model.holding(rewrite(as_pir(model), copying))


def differentiated(model: Model, sample: Sample) -> Model:
    program = as_pir(model)
    wrt, of = gradient_ends(sample, program)
    for order in (1, 2):
        names = {name: f"{name}.order{order}" for name in wrt}
        program, _ = add_gradients(program, dict.fromkeys(of), names)
        of = list(names.values())
    return model.holding(program)


def failures(sample: Sample, checks: Iterator[Check]) -> int:
    """Run checks until one fails, and print that one."""
    label = "set-up"
    try:
        for label, check in checks:  # noqa: B007 (the label is reported below)
            check()
    except Exception as error:
        where = "" if isinstance(error, AssertionError | PaddleFailed) else traceback.format_exc(-2)
        print(f"FAILED {sample}\n    {label}: {where}{' '.join(str(error).split())[:500]}", flush=True)
        return 1
    return 0


def record(paddles: Paddles, family: str, samples: list[Sample], _: Any) -> Counter[str]:
    answers, counts = dict(recorded_answers(family)), Counter[str]()
    for sample in samples:
        if "recorded" not in sample.skips and sample.key not in answers:
            check = partial(lambda s: answers.update({s.key: paddles.answer(s)}), sample)
            counts["failed" if failures(sample, iter([("recording", check)])) else "recorded"] += 1
    current = [s.key for s in family_module(family).SAMPLES if s.key in answers and "recorded" not in s.skips]
    arrays = {f"{key}.{index}": array for key in current for index, array in enumerate(answers[key])}
    np.savez_compressed(ANSWERS / f"{family}.npz", **arrays)
    return counts


def in_paddle(
    paddles: Paddles, family: str, samples: list[Sample], options: argparse.Namespace
) -> Counter[str]:
    counts = Counter[str]()
    for sample in seeded_share(samples, options.share, options.seed):
        want = own_answer(sample) if "recorded" in sample.skips else recorded_answers(family)[sample.key]
        checks = (check for check in paddle_checks(paddles, sample, want) if options.check in check[0])
        counts["failed" if failures(sample, checks) else "passed"] += 1
        if not options.check and options.share == 1:
            print_stale_skips(paddles, sample, want)
    return counts


def print_stale_skips(paddles: Paddles, sample: Sample, want: list[Array]) -> None:
    """Name the releases that a sample skips although it passes. On another processor it may still fail."""
    for skip in (name for name in sample.skips if name.startswith("paddle-")):
        unskipped = replace(sample, skips={name: why for name, why in sample.skips.items() if name != skip})
        with suppress(Exception):
            for _, check in paddle_checks(paddles, unskipped, want):
                check()
            print(f"{sample}\n    passes here without its skip of {skip}", flush=True)


def unless_unproved(check: Callable[[Sample, list[Array]], None], sample: Sample, want: list[Array]) -> None:
    """A random sample cannot say that the prover will give up on it, and that is no disagreement."""
    with suppress(pytest.fail.Exception):
        check(sample, want)


def sweep(paddles: Paddles, family: str, _: list[Sample], options: argparse.Namespace) -> Counter[str]:
    """A family's `random_sample(rng)` draws one sample with `random.Random`."""
    counts = Counter[str]()
    for index in range(options.n if hasattr(family_module(family), "random_sample") else 0):
        sample = family_module(family).random_sample(random.Random(f"{options.seed}.{index}"))
        if not fnmatch.fnmatch(sample.name, options.only):
            continue
        try:
            want = own_answer(sample) if "recorded" in sample.skips else paddles.answer(sample)
        except PaddleFailed as refusal:
            print(f"refused {sample}\n    {str(refusal)[:300]}")
            counts["refused by Paddle"] += 1
            continue
        own = [(name, partial(unless_unproved, check, sample, want)) for name, check in CHECKS.items()]
        failed = failures(sample, iter(own)) or failures(sample, paddle_checks(paddles, sample, want))
        counts["failed" if failed else "passed"] += 1
    return counts


def in_other_dtypes(paddles: Paddles, family: str, samples: list[Sample], _: Any) -> Counter[str]:
    """Wherever Paddle runs a sample in another dtype, the other Paddle must run its translation."""
    counts = Counter[str]()
    for sample in retyped_samples(samples):
        try:
            want = paddles.answer(sample)
        except (PaddleFailed, PirtoolError):
            continue
        checks = paddle_checks(paddles, sample, want)
        wanted = ("2.6.2",) if isinstance(sample.model().program, PirProgram) else ("3.3.1", "3.0.0")
        chosen = (check for check in checks if check[0] in [f"{each}, known shapes" for each in wanted])
        counts["failed" if failures(sample, islice(chosen, len(wanted))) else "passed"] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    actions = {"record": record, "paddle": in_paddle, "sweep": sweep, "dtypes": in_other_dtypes}
    parser.add_argument("action", choices=actions)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--only", default="*")
    parser.add_argument("--check", default="", help="for `paddle`: only the checks whose label holds this")
    parser.add_argument(
        "--share", type=float, default=1, help="for `paddle`: take a seeded share of the samples"
    )
    parser.add_argument("-n", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    total = Counter[str]()
    with Paddles() as paddles:
        for family in options.families or family_names():
            samples = [
                s
                for s in family_module(family).SAMPLES
                if not s.error and fnmatch.fnmatch(s.name, options.only)
            ]
            total += (counts := actions[options.action](paddles, family, samples, options))
            print(f"{options.action} {family}: {dict(counts)}", flush=True)
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
