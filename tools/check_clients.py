"""Checks that the programs which read pirtool's files get the right answers from them.

python -m tools.check_clients SHARED      the folder that holds corpus/ and made_up_weights.py
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pirtool
from pirtool.verifier.runtimes.known import RUNTIMES
from pirtool.verifier.runtimes.process import PaddleFailed, StockPaddle
from tools.paddles import paddle_python, runtime_python

HERE = Path(__file__).parent
Result = tuple[str, bool]


def agree(got: list[np.ndarray], want: list[np.ndarray]) -> bool:
    return len(got) == len(want) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=1e-4, atol=1e-4 * np.abs(b).max())
        for a, b in zip(got, want, strict=True)
    )


def arrays(path: Path) -> list[np.ndarray]:
    return list(np.load(path).values())


def loaders_of_paddle_3(shared: Path, scratch: Path) -> Iterator[Result]:
    case, written = shared / "corpus/wild/ppocr-v3-det", scratch / "model.json"
    pirtool.save(case, written)
    for version in ("3.0.0", "3.3.1"):
        with StockPaddle(paddle_python(version)) as paddle:
            for loader in ("paddle", "jit"):
                got = paddle.run(written, dict(np.load(case / "inputs.npz")), loader)
                yield (
                    f"{case.name} in Paddle {version}'s {loader} loader",
                    agree(got, arrays(case / "expected.npz")),
                )


def openvino(shared: Path, scratch: Path) -> Iterator[Result]:
    """With no target: the default file is ordinary enough for these."""
    with RUNTIMES["openvino"].worker(runtime_python("openvino")) as worker:
        for size, task in (("mobile", "det"), ("mobile", "rec"), ("server", "det"), ("server", "rec")):
            case = shared / f"corpus/wild/pir-ppocr-v5-{size}-{task}"
            source, written = scratch / case.name, scratch / f"{case.name}.pdmodel"
            subprocess.run(
                [sys.executable, shared / "made_up_weights.py", case, source], check=True, capture_output=True
            )
            pirtool.save(source, written)
            got = worker.run(written, dict(np.load(case / "inputs.npz")), "openvino")
            yield f"{case.name} in OpenVINO", agree(got, arrays(case / "expected.npz"))


def older_release(shared: Path, scratch: Path) -> Iterator[Result]:
    """A network whose ops all changed their attribute kinds, as Paddle 3.3.1 saves it."""
    subprocess.run(
        [paddle_python("3.3.1"), HERE / "save_with_paddle3.py", "network", scratch],
        check=True,
        capture_output=True,
    )
    feeds, want = dict(np.load(scratch / "inputs.npz")), arrays(scratch / "expected.npz")
    pirtool.save(scratch / "model.json", scratch / "older.json", target="3.0")
    with StockPaddle(paddle_python("3.0.0")) as paddle:
        yield (
            "a 3.3.1 network in 3.0.0, after --target 3.0",
            agree(paddle.run(scratch / "older.json", feeds), want),
        )
        try:
            loads = agree(paddle.run(scratch / "model.json", feeds), want)
        except PaddleFailed:
            loads = False
    yield (
        "check --target 3.0 foretells that the original fails",
        not loads and not pirtool.check(scratch / "model.json", target="3.0").ok,
    )


def paddles_own_translator(shared: Path, scratch: Path) -> Iterator[Result]:
    reduce_all = HERE.parent / "fixtures/reduce_all.yaml"
    for source, guilty in ((shared / "corpus/ops/axis_pow-1", "elementwise_pow"), (reduce_all, "reduce_sum")):
        pirtool.save(source, scratch / "model.pdmodel", force=True)
        subprocess.run(
            [paddle_python("3.3.1"), HERE / "save_with_paddle3.py", "translation", scratch],
            check=True,
            capture_output=True,
        )
        first = pirtool.diff(scratch / "model.pdmodel", scratch / "model.json").first_divergence
        yield f"diff finds Paddle's mistake in {guilty}", first is not None and first.a.op == guilty


def paddle_as_a_side(shared: Path, scratch: Path) -> Iterator[Result]:
    for version in ("2.6.2", "3.3.1"):
        report = pirtool.diff(HERE.parent / "fixtures/cnn.yaml", paddle=paddle_python(version), trials=2)
        yield f"diff --paddle with {version}", report.verdict == "same"


def main(shared: Path) -> int:
    failed = False
    for check in (loaders_of_paddle_3, openvino, older_release, paddles_own_translator, paddle_as_a_side):
        with tempfile.TemporaryDirectory() as scratch:
            for label, passed in check(shared, Path(scratch)):
                print(f"{'ok' if passed else 'FAILED'}: {label}", flush=True)
                failed |= not passed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
