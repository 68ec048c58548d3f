"""Mutates small programs, and has stock Paddle judge each mutant that `diff` still passes.

    python -m tools.judge_mutants -n 2000 [--first 0]

The programs are the op samples, random networks and the training fixtures. Paddle runs both files for several
steps, on inputs with ties, NaN and large integers. It fails if Paddle tells a passed mutant from its source.
"""

import argparse
import copy
import random
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import pirtool
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.op_desc import BASELINE
from pirtool.translator.formats.loading import check_structure
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.translator.model import Model
from pirtool.translator.op_translator.declarations import fully_declared
from pirtool.verifier.diff.runtime_side import write_as_it_is
from pirtool.verifier.own_side import OwnSide, RunSettings
from pirtool.verifier.runtimes import process
from pirtool.verifier.runtimes.process import PaddleFailed, StockPaddle
from tests.programs import FIXTURES
from tests.sample_checks import is_random
from tests.sampling import Sample, family_module, family_names, recorded_answers
from tools import mutations
from tools.check_networks import source_of
from tools.paddles import paddle_python
from tools.plant_faults import differs
from tools.random_networks import random_recipe

Feeds = dict[str, Array]
STEPS, MOST_DRAWN = 4, 20
MUTATIONS = [
    *[mutations.change_attribute] * 3,
    *[mutations.change_operand] * 2,
    *[mutations.replace_op] * 2,
    mutations.switch_kernel,
]


@cache
def samples() -> list[Sample]:
    """Return those that Paddle answers, and the same way each time."""
    each = ((family, sample) for family in family_names() for sample in family_module(family).SAMPLES)
    return [sample for family, sample in each if sample.key in recorded_answers(family)]


def source(seed: int, rng: random.Random) -> tuple[str, Model, Feeds]:
    if seed % 20 == 0:
        path = rng.choice(
            [FIXTURES / "training" / name for name in ("adam_legacy/ckpt.pdmodel", "adam_pir/ckpt.json")]
        )
        return path.parent.name, pirtool.load(path)._model, dict(np.load(path.with_name("batch.npz")))
    if seed % 4 == 0:
        return "a random network", *source_of(random_recipe(rng.randrange(2**20)))
    while True:
        model = (sample := rng.choice(samples())).model()
        if not is_random(sample) and (model.is_pir or model.program.release == BASELINE):
            return str(sample)[:200], model, sample.feeds


def hard_inputs(feeds: Feeds, rng: np.random.Generator) -> Iterator[Feeds]:
    def varied(kinds: str, change: object) -> Feeds:
        changed = {name: copy.copy(array) for name, array in feeds.items()}
        for array in (array for array in changed.values() if array.dtype.kind in kinds):
            with np.errstate(all="ignore"):
                array[...] = change(np.asarray(array))
        return changed

    yield feeds
    yield varied("f", lambda x: np.round(2 * x) / 2)
    yield varied("f", lambda x: 20 * rng.standard_normal(x.shape))
    yield varied("f", lambda x: np.where(rng.random(x.shape) < 0.2, np.nan, x))
    yield varied("i", lambda x: np.where(rng.random(x.shape) < 0.5, x, np.int64(2**24 + 1)))


def written(model: Model, stem: Path) -> Path:
    data = None if model.is_pir else write_binary(fully_declared(model.program, model.stored_types()))
    return write_as_it_is(model, stem, data)


def passed_mutant(model: Model, rng: random.Random, folder: Path) -> tuple[str, str, list[Path]]:
    """Return what `diff` says of the first mutant that is a program, what was changed, and the two files."""
    for _ in range(MOST_DRAWN):
        try:
            fault = mutations.in_an_op(rng.choice(MUTATIONS))(model, rng)
            check_structure(fault.model)
            files = [written(model, folder / "a"), written(fault.model, folder / "b")]
            if files[0].read_bytes() != files[1].read_bytes():
                report = pirtool.diff(*files, max_iterations=2000, max_memory=2**28)
                return report.evidence or report.verdict, fault.description, files
        except (mutations.NotApplicable, pirtool.PirtoolError):
            continue
        except Exception:
            return "INTERNAL ERROR", traceback.format_exc(-2), []
    return "no mutant", "", []


def judged(paddle: StockPaddle, model: Model, files: list[Path], feeds: Feeds, seed: int) -> str:
    is_training = bool(OwnSide(model, "", RunSettings()).updated_names)
    how = {"steps": STEPS, "stored": list(model.parameter_types())} if is_training else {}
    verdict = "not run by Paddle"
    for given in hard_inputs(feeds, np.random.default_rng(seed)):
        try:
            # A kernel may read memory that nothing has set, so only what A gives twice counts.
            ours, theirs, again = (
                paddle.run(file, given, is_checkpoint=model.is_checkpoint, **how)
                for file in (*files, files[0])
            )
        except PaddleFailed:
            continue
        if any(differs(a, b) and not differs(a, c) for a, b, c in zip(ours, theirs, again, strict=True)):
            return "TOLD APART"
        verdict = "confirmed"
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-n", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first mutant")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    process.TIMEOUT_SECONDS = 5  # a loop may never end on NaN
    verdicts, judgements = Counter[str](), Counter[str]()
    with StockPaddle(paddle_python("2.6.2")) as old, StockPaddle(paddle_python("3.3.1")) as new:
        for seed in range(options.first, options.first + options.n):
            name, model, feeds = source(seed, rng := random.Random(seed))
            with tempfile.TemporaryDirectory() as folder:
                verdict, change, files = passed_mutant(model, rng, Path(folder))
                verdicts[verdict] += 1
                if verdict == "INTERNAL ERROR":
                    print(f"{seed}: {change}", flush=True)
                elif verdict in ("proof", "test"):
                    judgements[found := judged(new if model.is_pir else old, model, files, feeds, seed)] += 1
                    if found == "TOLD APART":
                        print(f"{seed}: passed by {verdict}: {change}\n    in {name}", flush=True)
    print(f"diff: {dict(verdicts)}\nPaddle, on those that passed: {dict(judgements)}")
    return int(bool(judgements["TOLD APART"] or verdicts["INTERNAL ERROR"] or not judgements["confirmed"]))


if __name__ == "__main__":
    sys.exit(main())
