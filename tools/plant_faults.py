"""Plants faults in published networks, and measures what `diff` says of each.

    python -m tools.plant_faults CORPUS [PATTERN...] [--faults 100] [--seed 0]

A fault is another op, another attribute, a few weights or a shuffled tensor, anywhere in the network.
Stock Paddle judges whether it changes meaning: it runs both files on the recorded inputs and on others
made from them. `diff` runs with its defaults. Half of the faults meet the published weights, where the
corpus has those, and the rest random ones. It fails if a fault exits 0, or fewer than 90% exit 1.
"""

import argparse
import itertools
import random
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import pirtool
from pirtool.ops.core.types import Array
from pirtool.ops.running.runtime import DEFAULT_MAX_MEMORY
from pirtool.translator.export import save
from pirtool.translator.formats.npz import read_npz
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.translator.weights import weight_array
from pirtool.verifier.runtimes.process import PaddleFailed, StockPaddle
from pirtool.verifier.testing.weights import random_weights
from tools.mutations import Fault, NotApplicable, change_attribute, in_an_op, pick, replace_op
from tools.paddles import paddle_python

Counts = Counter[tuple[str, str]]
COLUMNS = ("meaningful", "different", "unchecked", "same", "named", "unseen")
LEAST_DIFFERENT = 0.9
MOST_DRAWN, MOST_UNSEEN = 60, 5
VISIBLE = 1e-3
"""A fault changes meaning if it moves an output of Paddle's by this share of its largest element."""


def change_a_few(values: Array, rng: random.Random) -> str:
    positions = rng.sample(range(values.size), min(values.size, rng.randint(1, 4)))
    values.flat[positions] = np.abs(values.flat[positions]) * rng.choice([0, 2]) + np.abs(values).mean()
    return f"elements {positions} changed"


def shuffle(values: Array, rng: random.Random) -> str:
    np.random.default_rng(rng.getrandbits(32)).shuffle(values.reshape(-1))
    return "shuffled"


def in_a_weight(mutate: Callable[[Array, random.Random], str]) -> Callable[[Model, random.Random], Fault]:
    def plant(model: Model, rng: random.Random) -> Fault:
        name = pick(rng, (name for name, type in model.stored_types().items() if type.is_float and type.size))
        values = weight_array(model.weights[name]).copy()
        what = mutate(values, rng)
        return Fault(model.with_weights({name: values}), f"{name}: {what}", parameter=name)

    return plant


KINDS = {
    "op replaced": in_an_op(replace_op),
    "attribute changed": in_an_op(change_attribute),
    "a few weights": in_a_weight(change_a_few),
    "tensor shuffled": in_a_weight(shuffle),
}


class Network:
    """One network with one set of weights, and what Paddle gives for it."""

    def __init__(self, case: Path, is_real: bool, folder: Path, paddles: dict[str, StockPaddle]) -> None:
        self.name, self.is_real, self._folder = case.name, is_real, folder
        model = pirtool.load(case)._model
        if not is_real:
            names = list(model.parameter_types())
            model = model.with_weights(random_weights(as_pir(model), names, 1, DEFAULT_MAX_MEMORY))
        self._suffix = ".json" if isinstance(model.program, PirProgram) else ".pdmodel"
        self._paddle = paddles[self._suffix]
        self.file = self.saved(model, "original")
        self.model = pirtool.load(self.file)._model
        self._feeds = list(self._inputs(case))
        self._answers = [self._paddle.run(self.file, feeds) for feeds in self._feeds]

    def _inputs(self, case: Path) -> Iterator[dict[str, Array]]:
        rng = np.random.default_rng(0)
        if (case / "inputs.npz").exists():
            recorded = read_npz(case / "inputs.npz")
        else:
            types = self.model.input_types().items()
            recorded = {n: rng.standard_normal([s or 2 for s in t.shape]).astype(t.dtype) for n, t in types}
        yield recorded
        for change in (
            lambda x: 3 * x[..., ::-1],
            lambda x: x + np.sin(np.indices(x.shape).sum(0) / 4) * x.std(),
        ):
            yield {name: change(x).astype(x.dtype) if x.ndim == 4 else x for name, x in recorded.items()}

    def saved(self, model: Model, name: str) -> Path:
        path = Path(tempfile.mkdtemp(dir=self._folder), name + self._suffix)
        save(model, path)
        return path

    def is_changed_by(self, faulty: Path) -> bool:
        answers = (self._paddle.run(faulty, feeds) for feeds in self._feeds)
        return any(
            any(map(differs, ours, theirs)) for ours, theirs in zip(self._answers, answers, strict=True)
        )


def differs(a: Array, b: Array) -> bool:
    if a.dtype.kind not in "fc":
        return not np.array_equal(a, b)
    largest = np.abs(a[np.isfinite(a)]).max(initial=0.0)
    return a.shape != b.shape or not np.allclose(a, b, rtol=0, atol=VISIBLE * largest, equal_nan=True)


def diffed(network: Network, fault: Fault, faulty: Path) -> pirtool.DiffReport:
    """An op's fault under random weights is met as in CI: neither file has weights, and `diff` draws them."""
    sides = [pirtool.load(path) for path in (network.file, faulty)]
    if not network.is_real and fault.op:
        sides = [pirtool.Program(replace(side._model, weights={})) for side in sides]
    try:
        return pirtool.diff(*sides, random_params=True)
    except pirtool.PirtoolError as error:
        return pirtool.DiffReport("unchecked", str(error), "", "")


def is_named(fault: Fault, report: pirtool.DiffReport) -> bool:
    if fault.parameter:
        return [parameter.name for parameter in report.parameters] == [fault.parameter]
    first = report.first_divergence
    places = [*([first.a, first.b] if first else [])]
    places += [op for region in report.regions if region.status == "differs" for op in region.a]
    return fault.op in {(op.block, op.index) for op in places}


def planted(network: Network, kind: str, rng: random.Random) -> Iterator[tuple[Fault, Path, bool]]:
    """Faults that pass `check` and that Paddle runs, up to the first that changes meaning."""
    seen = 0
    for _ in range(MOST_DRAWN):
        try:
            fault = KINDS[kind](network.model, rng)
            faulty = network.saved(fault.model, "faulty")
            rewrite(as_pir(pirtool.load(faulty)._model))
            is_meaningful = network.is_changed_by(faulty)
        except (NotApplicable, pirtool.PirtoolError):
            continue
        yield fault, faulty, is_meaningful
        if is_meaningful or (seen := seen + 1) == MOST_UNSEEN:
            return


def try_network(
    network: Network, kinds: list[str], rng: random.Random, options: argparse.Namespace
) -> Counts:
    counts: Counts = Counter()
    for kind in kinds:
        row = f"{kind}, {'real' if network.is_real else 'random'} weights"
        for fault, faulty, is_meaningful in planted(network, kind, rng):
            counts[row, "meaningful" if is_meaningful else "unseen"] += 1
            if not is_meaningful and not options.unseen:
                continue
            report = diffed(network, fault, faulty)
            if is_meaningful:
                counts[row, report.verdict] += 1
                counts[row, "named"] += is_named(fault, report)
            if report.verdict != "different" or (is_meaningful and not is_named(fault, report)):
                label = report.verdict.upper() if report.verdict != "different" else "WRONG OP"
                blamed = report.first_divergence.a if report.first_divergence else report.reason
                remark = "" if is_meaningful else " (Paddle saw no change)"
                print(
                    f"{label}{remark}: {network.name}, {row}: {fault.description}\n    {blamed}", flush=True
                )
    return counts


def print_table(counts: Counts) -> None:
    print("| Fault | Change meaning | Exit 1 | Exit 3 | Exit 0 | Place named | No change seen by Paddle |")
    print("|---" * 7 + "|")
    for row in [*sorted({row for row, _ in counts}), "all"]:
        figures = (total(counts, column) if row == "all" else counts[row, column] for column in COLUMNS)
        print(f"| {row} | {' | '.join(map(str, figures))} |")


def total(counts: Counts, column: str) -> int:
    return sum(count for (_, each), count in counts.items() if each == column)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("patterns", nargs="*", default=["wild/*"], help="cases, as globs under the corpus")
    parser.add_argument("--faults", type=int, default=100, help="about how many that change meaning")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--unseen", action="store_true", help="also diff the faults that Paddle saw no change from"
    )
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    cases = sorted({case for pattern in options.patterns for case in options.corpus.glob(pattern)})
    if not cases:
        parser.error("no case matches")
    settings = [(case, False) for case in cases]
    settings += [(case, True) for case in cases if not pirtool.load(case)._model.missing_weights()]
    sizes, kinds, counts = Counter(is_real for _, is_real in settings), itertools.cycle(KINDS), Counts()
    with StockPaddle(paddle_python("2.6.2")) as old, StockPaddle(paddle_python("3.3.1")) as new:
        for case, is_real in settings:
            rng = random.Random(f"{options.seed} {case.name} {is_real}")
            turn = list(itertools.islice(kinds, max(1, round(options.faults / len(sizes) / sizes[is_real]))))
            with tempfile.TemporaryDirectory() as folder:
                try:
                    network = Network(case, is_real, Path(folder), {".pdmodel": old, ".json": new})
                except PaddleFailed as error:
                    print(f"left out: {case.name}: {error!s:.200}", flush=True)
                    continue
                counts += (own := try_network(network, turn, rng, options))
            figures = ", ".join(f"{total(own, column)} {column}" for column in COLUMNS)
            print(f"{case.name}, {'real' if is_real else 'random'} weights: {figures}", flush=True)
    print_table(counts)
    is_enough = total(counts, "different") >= LEAST_DIFFERENT * max(1, total(counts, "meaningful"))
    return 0 if is_enough and not total(counts, "same") else 1


if __name__ == "__main__":
    sys.exit(main())
