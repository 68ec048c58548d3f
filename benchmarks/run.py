"""Times pirtool beside Paddle 3.3.1, turn and turn about, and prints medians and ratios.

    python -m benchmarks.run [whole] [warm] [scaling] [weights] [--repeats 5]

The first run installs two Paddle releases and builds the networks, under build/benchmarks.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from tools.paddles import paddle_python

HERE = Path(__file__).parent
WORK = HERE.parent / "build" / "benchmarks"
OUT = WORK / "out"
NETWORKS = ("resnet50", "mobilenet_v2", "bert_base")
PIRTOOL = [sys.executable, "-m", "pirtool"]

Cost = tuple[float, float]
"""Seconds, and peak memory in MiB."""


def empty_output_folder() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)


def cost(command: Sequence[object]) -> Cost:
    """This process stays small until `warm`, since a child's peak memory starts from its parent's."""
    empty_output_folder()
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def interleaved(commands: Sequence[Sequence[object]], repeats: int) -> list[Cost]:
    rounds = [list(map(cost, commands)) for _ in range(repeats)]
    return [(median(c[0] for c in costs), median(c[1] for c in costs)) for costs in zip(*rounds, strict=True)]


def shown(costs: Cost) -> str:
    return f"{costs[0]:.2f} s, {costs[1]:.0f} MiB"


def table(*header: str) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")


def paddle_job(job: str, network: str) -> list[object]:
    return [paddle_python("3.3.1"), HERE / "paddle_jobs.py", job, WORK / network, OUT]


def whole(repeats: int) -> None:
    table("Whole process, ResNet-50", "Paddle 3.3.1", "pirtool", "Times faster")
    model = WORK / "resnet50" / "model.pdmodel"
    ours = {"translate": ["-o", OUT / "model.json"], "diff": ["--feed", model.with_name("inputs.npz")]}
    for job, arguments in ours.items():
        theirs, own = interleaved([paddle_job(job, "resnet50"), [*PIRTOOL, job, model, *arguments]], repeats)
        print(f"| `{job}` | {shown(theirs)} | {shown(own)} | {theirs[0] / own[0]:.1f} |", flush=True)


def weights(repeats: int) -> None:
    table("`translate`", "Weights", "pirtool")
    for network in NETWORKS:
        size = (WORK / network / "model.pdiparams").stat().st_size / 2**20
        (own,) = interleaved([[*PIRTOOL, "translate", WORK / network, "-o", OUT / "model.json"]], repeats)
        print(f"| {network} | {size:.0f} MiB | {shown(own)} |", flush=True)


def write_chain(path: Path, count: int) -> None:
    """A residual chain, in which one input is also read all the way along."""
    steps = [("tanh", {}), ("elementwise_add", {"Y": "x"}), ("scale", {}), ("elementwise_mul", {"Y": "w"})]
    variables = {"x": {"shape": [-1, 4], "dtype": "float32"}, "w": {"value": [0.5, -0.4, 0.3, 0.6]}}
    with path.open("w") as file:
        file.write(f'{{"vars": {json.dumps(variables)}, "feed": ["x"], "fetch": ["v{count}"], "ops": [')
        for i in range(count):
            type, others = steps[i % len(steps)]
            op = {
                "type": type,
                "inputs": {"X": f"v{i}" if i else "x", **others},
                "outputs": {"Out": f"v{i + 1}"},
            }
            file.write(
                "," * (i > 0) + json.dumps(op | ({"attrs": {"scale": 0.9}} if type == "scale" else {}))
            )
        file.write("]}")


def scaling(repeats: int) -> None:
    table("Command", "10,000 ops", "100,000 ops", "Time ratio", "Memory ratio")
    chains = [WORK / f"chain{count}.json" for count in (10_000, 100_000)]
    for path in chains:
        write_chain(path, int(path.stem.removeprefix("chain")))
    for job in ("translate", "check", "grad", "diff"):
        arguments = ["-o", OUT / "model.json"] if job in ("translate", "grad") else []
        small, large = interleaved([[*PIRTOOL, job, path, *arguments] for path in chains], min(repeats, 3))
        ratios = f"{large[0] / small[0]:.1f} | {large[1] / small[1]:.1f}"
        print(f"| `{job}` | {shown(small)} | {shown(large)} | {ratios} |", flush=True)


def warm(repeats: int) -> None:
    import numpy as np

    import pirtool

    table("One warm run", "Paddle 3.3.1", "pirtool", "Share of Paddle's time")
    for network in NETWORKS:
        empty_output_folder()
        program = pirtool.translate(WORK / network / "model.pdmodel")
        feeds = dict(np.load(WORK / network / "inputs.npz"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        theirs, own = [], []
        with subprocess.Popen(list(map(str, paddle_job("warm", network))), text=True, **pipes) as paddle:
            for _ in range(2 + 2 * repeats):
                # BLAS threads spin for a while after their work, and would slow the other side down.
                time.sleep(0.3)
                print(file=paddle.stdin, flush=True)
                theirs.append(float(paddle.stdout.readline()))
                time.sleep(0.3)
                start = time.perf_counter()
                pirtool.run(program, feeds)
                own.append(time.perf_counter() - start)
        a, b = median(theirs[2:]), median(own[2:])
        print(f"| {network} | {a:.3f} s | {b:.3f} s | {b / a:.2f} |", flush=True)


def main() -> None:
    parts: dict[str, Callable[[int], None]] = {
        "whole": whole,
        "weights": weights,
        "scaling": scaling,
        "warm": warm,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if not (WORK / NETWORKS[-1] / "inputs.npz").exists():
        subprocess.run([paddle_python("2.6.2"), HERE / "build_models.py", WORK], check=True)
    # As an install leaves it: an editable one may have no compiled files, and would compile on every run.
    for layer in ("api", "cli", "ops", "translator", "verifier"):
        compileall.compile_dir(HERE.parent / layer, quiet=1)
    for name, part in parts.items():
        if name in options.parts:
            part(options.repeats)


if __name__ == "__main__":
    main()
