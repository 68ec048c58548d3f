"""Runs edited and folded networks in the real runtimes, and holds them against Paddle's own answers.

    python -m tools.check_edits                        networks that Paddle makes on the spot
    python -m tools.check_edits --corpus FOLDER        also published ones, from the corpus
    python -m tools.check_edits --runtime lite         only in this runtime

Each network has a size freed, and is served from a checkpoint, cut or folded.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pirtool
from pirtool.ops.core.notices import without_warnings
from pirtool.translator.editing.values import listed_values
from pirtool.verifier.runtimes.known import RUNTIMES
from pirtool.verifier.runtimes.process import StockPaddle
from tools.paddles import paddle_python, runtime_python

FREE = {"x": [None, 3, None, None]}


class Case(NamedTuple):
    name: str
    program: pirtool.Program
    feeds: dict
    want: np.ndarray


def arrays(path: Path) -> list[np.ndarray]:
    return list(np.load(path).values())


def folded(case: Case) -> Case:
    program = pirtool.optimize(case.program, "fold-weights")
    assert not any("batch_norm" in name for name in program.op_counts), f"{case.name} keeps a batch norm"
    return case._replace(name=f"{case.name}, folded", program=program)


def made_cases(folder: Path) -> Iterator[Case]:
    worker = Path(__file__).with_name("edit_worker.py")
    for release, kinds in (("2.6.2", ["checkpoint", "export"]), ("3.3.1", ["checkpoint"])):
        subprocess.run(
            [paddle_python(release), worker, folder / release, *kinds], check=True, capture_output=True
        )
        place = folder / release / "checkpoint"
        served = pirtool.edit(place, for_inference=True, shapes=FREE)
        feeds, (want,) = dict(np.load(place / "inputs.npz")), arrays(place / "expected.npz")
        yield (case := Case(f"a checkpoint of Paddle {release}", served, feeds, want))
        yield folded(case)
    place = folder / "2.6.2" / "export"
    feeds, freed = dict(np.load(place / "inputs.npz")), pirtool.edit(place, shapes=FREE)
    (want,), (features,) = arrays(place / "expected.npz"), arrays(place / "features.npz")
    yield folded(Case("MobileNetV3", freed, feeds, want))
    cut = [each.reads[0] for each in listed_values(freed._model) if each.op == "pool2d"][-1]
    yield Case("its backbone", pirtool.edit(freed, outputs=cut), feeds, features)
    yield Case("its head", pirtool.edit(freed, inputs=cut, rename={cut: "x"}), {"x": features}, want)


def published_cases(corpus: Path) -> Iterator[Case]:
    place = corpus / "wild" / "ppocr-v2-rec-en"
    feeds = {"x": np.tile(np.load(place / "inputs.npz")["x"], 4)[..., :320]}
    with StockPaddle(paddle_python("2.6.2")) as paddle:
        (want,) = paddle.run(place / "model.pdmodel", feeds)
    yield Case(
        "PP-OCR's recogniser at 320", pirtool.edit(place, shapes={"x": [None, 3, 32, None]}), feeds, want
    )
    for name in ("ppocr-v2-det", "fluid-shufflenet"):
        place = corpus / "wild" / name
        feeds, (want,) = dict(np.load(place / "inputs.npz")), arrays(place / "expected.npz")
        yield folded(
            Case(name, pirtool.edit(place, shapes={n: x.shape for n, x in feeds.items()}), feeds, want)
        )


def faults_in(name: str, cases: list[Case], folder: Path) -> Iterator[str]:
    runtime = RUNTIMES[name]
    with runtime.worker(runtime_python(name)) as worker:
        for number, case in enumerate(cases):
            path = folder / f"{name}{number}" / f"model.{runtime.formats[0]}"
            try:
                pirtool.save(case.program, path, target=runtime.target)
                (got,) = worker.run(path, case.feeds, name)
                np.testing.assert_allclose(got, case.want, 1e-3, 1e-3 * np.abs(case.want).max())
            except (AssertionError, pirtool.PirtoolError) as error:
                yield f"FAILED in {name}: {case.name}: {' '.join(str(error).split())[:300]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--runtime", choices=RUNTIMES, action="append")
    options, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder, without_warnings():
        cases = [*made_cases(Path(folder)), *(published_cases(options.corpus) if options.corpus else ())]
        for name in options.runtime or RUNTIMES:
            faults = list(faults_in(name, cases, Path(folder)))
            print(*faults, f"{name}: {len(cases) - len(faults)} of {len(cases)} right", sep="\n", flush=True)
            failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
