"""Holds a target's table against the real runtime: what pirtool writes for it must run there, and be right.

    python -m tools.check_targets openvino [FAMILY...]     the samples, with known and with unknown sizes
    python -m tools.check_targets openvino pooling -n 100  seeded random samples, against pirtool's executor
    python -m tools.check_targets openvino --as-it-is      written for no target, where `check` passes it

A case is right, refused or broken, and one that is broken makes this fail. Given no family, it also names
the ops of the table that no right case holds.
"""

import argparse
import fnmatch
import random
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

import pirtool
from pirtool.ops.core.errors import CheckError, PirtoolError, UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.ops.running.ragged import rows_name
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.export import encode, save
from pirtool.translator.formats.loading import check_structure, read_model
from pirtool.translator.formats.pir_json_writer import write_json
from pirtool.translator.formats.saving import write_model
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model
from pirtool.translator.targets import target_named
from pirtool.translator.translation import as_pir
from pirtool.verifier.diff.runtime_draws import DrawJudge
from pirtool.verifier.runtimes.known import RUNTIMES
from pirtool.verifier.runtimes.process import RuntimeFailed, Worker
from tests.sample_checks import own_answer, variants
from tests.sampling import Sample, family_module, family_names, recorded_answers, seeded_share
from tools.paddles import runtime_python

_NOT_FOR_PREDICTOR = {"complex64", "complex128", "int16", "float16", "bfloat16"}
_WITHOUT_SCALARS = ("lite", "fastdeploy")
# The keys of samples that go wrong through their data, which no table sees. docs/deploying.md has the kinds.
_FAULTS_OF_DATA = {
    "paddle": {
        "a tensor that turns out empty": "0c60eed831 7b08ef8f4c 107ab96c40",
        "a log_softmax beyond -64": "1d7a21f2b3",
        "a tensor that picks the index -1": "4e85f2c66d",
        "an output with the name of an input": "c4eefbcecf 36a0c153f7 517b0fbc2d 3a359d1cfb 4854b65bef",
        "a weight of unknown size in `fc`": "cab9d2343e",
        "a crash in `graph_khop_sampler`": "d200457f71",
    },
    "openvino": {
        "a window larger than an image of unknown size": "4acd8c7ea1 0fea1ba4e4",
        "equal scores or elements": "d4659cbbd6 d8ab5fd1f2",
        "an input beyond 32 bits": "323936ad5e",
        "the order of NaN": "fe0357e05d 3ea98028ce ac2f390b90 75315976fb",
    },
    "lite": {
        "a tensor that turns out empty": "107ab96c40",
        "the order of NaN": "ac2f390b90 75315976fb 05a6186d65",
        "the order of an unsorted top k": "395093f841",
    },
    "fastdeploy": {"a tensor that turns out empty": "107ab96c40 26a08e38a1 aad89061ec"},
    "paddle2onnx": {
        "a window larger than an image of unknown size": "4acd8c7ea1",
        "a tensor that turns out empty": "107ab96c40",
        "boxes with no area": "d4659cbbd6",
        "equal elements": "d8ab5fd1f2",
        "the order of NaN": "3ea98028ce",
    },
}


def difference(got: list[Array], want: list[Array], has_scalars: bool) -> str | None:
    """A runtime may widen a dtype, and round more coarsely than Paddle does."""
    if len(got) != len(want):
        return f"{len(got)} outputs, expected {len(want)}"
    for index, pair in enumerate(zip(got, want, strict=True)):
        a, b = pair if has_scalars else map(np.atleast_1d, pair)
        if a.shape != b.shape:
            return f"output {index} has shape {list(a.shape)}, expected {list(b.shape)}"
        slack = 1e-3 * np.abs(b[np.isfinite(b)]).max(initial=1e-3) if b.dtype.kind in "fc" else 0
        if not (same := np.isclose(a, b, 1e-3 if slack else 0, slack, equal_nan=True)).all():
            return f"output {index} has {a[~same].flat[0]} where {b[~same].flat[0]} is expected"
    return None


class Trials:
    def __init__(self, name: str, worker: Worker, loader: str | None = None) -> None:
        self.name = name
        self.loader = loader or name
        self.worker = worker
        self.ops_seen: set[str] = set()

    def outcome(
        self, model: Model, feeds: dict[str, Array], want: list[Array], as_it_is: bool = False
    ) -> tuple[str, str]:
        """`as_it_is` writes it for no target, and leaves the refusing to `check --target`."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"model.{RUNTIMES[self.name].formats[0]}")
            try:
                save(model, path, target=None if as_it_is else RUNTIMES[self.name].target)
            except UnsupportedError as refusal:
                return "refused", str(refusal)
            if as_it_is and (complaints := self._complaints(path)):
                return "refused", complaints[0]
            check_structure(reread := read_model(path))
            written = model.holding(reread.program)
            ops, names = {type.removeprefix("pd_op.") for type in written.op_types()}, written.output_names()
            try:
                got = self.worker.run(path, feeds, self.loader)
                if drawn := DrawJudge(written, self._run_copy, self._difference, Runtime()).outputs(feeds):
                    got = list(drawn.values())  # on pirtool's random numbers, as `want` is
            except (RuntimeFailed, CheckError) as failure:
                return "broken", str(failure)
            except UnsupportedError as limit:
                return "excused", str(limit)  # it ran, but drew its numbers in a loop
        if ragged := sum(rows_name(name) in names for name in names):
            got = got[:-ragged]  # a recorded answer has no offsets
        if fault := self._difference(got, want):
            return "broken", fault
        self.ops_seen |= ops
        return "right", ""

    def _difference(self, got: list[Array], want: list[Array]) -> str | None:
        return difference(got, want, self.name not in _WITHOUT_SCALARS)

    def _run_copy(self, model: Model, feeds: Mapping[str, Array]) -> list[Array]:
        format = RUNTIMES[self.name].formats[0]
        data = write_json(model.program) if isinstance(model.program, PirProgram) else encode(model, format)
        with tempfile.TemporaryDirectory() as folder:
            write_model(model, data, path := Path(folder, f"copy.{format}"), force=True)
            return self.worker.run(path, feeds, self.name)

    def _complaints(self, path: Path) -> list[str]:
        with warnings.catch_warnings(record=True) as hazards:
            warnings.simplefilter("always", pirtool.PirtoolWarning)
            return pirtool.check(path, target=RUNTIMES[self.name].target or "3.3").problems or [
                str(each.message) for each in hazards
            ]


def cases(family: str, options: argparse.Namespace) -> Iterator[tuple[Sample, list[Array]]]:
    module = family_module(family)
    draw = getattr(module, "random_sample", None)
    drawn = [draw(random.Random(f"{options.seed}.{index}")) for index in range(options.n if draw else 0)]
    for sample in drawn if options.n else seeded_share(module.SAMPLES, options.share, options.seed):
        if sample.error is None and any(
            fnmatch.fnmatch(sample.name, only) for only in options.only.split(",")
        ):
            try:
                yield sample, recorded_answers(family).get(sample.key) or own_answer(sample)
            except PirtoolError:
                continue  # a random sample need not be valid


def suits_predictor(sample: Sample, want: list[Array]) -> bool:
    """Return whether Paddle's predictor can be asked at all: it does not train, and takes few dtypes."""
    dtypes = {array.dtype.name for array in [*sample.feeds.values(), *want]}
    ops = list(as_pir(model := sample.model()).walk())
    trains = any("_grad" in type for type in model.op_types()) or any(
        "_grad" in op.name
        or op_def(op.name).signature.family == "optimizer"
        or ("batch_norm" in op.name and not uses_running_statistics(**op.attrs))
        for op in ops
    )
    is_unchecked = sample.skips.keys() & {"paddle-3.3.1", "recorded"}
    return not (trains or is_unchecked or dtypes & _NOT_FOR_PREDICTOR)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=RUNTIMES)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--only", default="*", help="patterns for the samples' names, with commas between")
    parser.add_argument("--refused", action="store_true", help="also say why each refused case is refused")
    parser.add_argument("--as-it-is", action="store_true", help="run what `check --target` passes, unchanged")
    parser.add_argument("--python", help="one that has the runtime; by default one is installed")
    parser.add_argument("--share", type=float, default=1, help="take a seeded share of the samples")
    parser.add_argument("-n", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    counts = Counter[str]()
    excused = " ".join(_FAULTS_OF_DATA.get(options.target, {}).values()).split()
    with RUNTIMES[options.target].worker(options.python or runtime_python(options.target)) as worker:
        trials = Trials(options.target, worker)
        for family in options.families or family_names():
            for sample, want in cases(family, options):
                if options.target == "paddle" and not suits_predictor(sample, want):
                    continue
                for variant, model in variants(sample):
                    outcome, reason = trials.outcome(model, sample.feeds, want, options.as_it_is)
                    outcome = "excused" if outcome == "broken" and sample.key in excused else outcome
                    counts[outcome] += 1
                    if outcome == "broken" or (reason and options.refused):
                        print(
                            f"{outcome}: {sample} ({variant}; {sample.key})\n    {' '.join(reason.split())}",
                            flush=True,
                        )
    print(
        f"{options.target}: "
        + ", ".join(f"{counts[key]} {key}" for key in ("right", "refused", "excused", "broken"))
    )
    table = target_named(RUNTIMES[options.target].target or "3.3").table
    is_whole = table and not options.families and (options.only, options.n, options.share) == ("*", 0, 1)
    if untried := sorted(table.entries.keys() - trials.ops_seen) if is_whole else []:
        print(f"in the table, and in no case that was right: {', '.join(untried)}")
    return int(bool(counts["broken"] or not counts))


if __name__ == "__main__":
    sys.exit(main())
