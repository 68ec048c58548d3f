"""Runs of a program that is loaded already: whole networks, and small ops in a loop."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from statistics import median

from benchmarks.timing import HERE, OUT, PIRTOOL, WORK, cost, row, table
from tools.paddles import paddle_python, runtime_python

NETWORKS = {"resnet50": "ResNet-50", "mobilenet_v2": "MobileNetV2", "bert_base": "BERT-base"}
LOOP_OPS, LOOP_TRIPS = 50, 1000


def networks(repeats: int) -> None:
    import numpy as np

    table("One warm run", "OpenVINO", "Paddle's predictor", "pirtool", "Times OpenVINO's", "Times Paddle's")
    for network, title in NETWORKS.items():
        cost([*PIRTOOL, "translate", WORK / network, "-o", OUT / "model.json"])
        times = _in_turns(network, 2 * repeats)
        want = np.load(OUT / "paddle.npy")
        for runner in times:  # a time counts only for the right answer
            np.testing.assert_allclose(np.load(OUT / f"{runner}.npy"), want, 0, 1e-3 * np.abs(want).max())
        ratios = (f"{times['pirtool'] / times[other]:.1f}" for other in ("openvino", "paddle"))
        row(title, *(f"{1000 * seconds:.0f} ms" for seconds in times.values()), *ratios)


def _in_turns(network: str, turns: int) -> dict[str, float]:
    pythons = {
        "openvino": runtime_python("openvino"),
        "paddle": paddle_python("3.3.1"),
        "pirtool": sys.executable,
    }
    times: dict[str, list[float]] = {runner: [] for runner in pythons}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        workers = {
            runner: stack.enter_context(
                subprocess.Popen(
                    [python, HERE / "warm_jobs.py", runner, WORK / network, OUT], text=True, **pipes
                )
            )
            for runner, python in pythons.items()
        }
        for turn in range(1 + turns):
            for runner, worker in workers.items():
                time.sleep(0.3)  # threads spin for a while after their work, and would slow the next side
                print(file=worker.stdin, flush=True)
                seconds = list(map(float, worker.stdout.readline().split()))
                times[runner] += seconds if turn else []  # the first turn warms up
    return {runner: median(seconds) for runner, seconds in times.items()}


def small_ops(repeats: int) -> None:
    import numpy as np

    import pirtool
    from benchmarks.programs import loop

    table("One op on a 4x4 tensor, in a loop", "Microseconds")
    (WORK / "loop.json").write_text(json.dumps(loop(LOOP_OPS)))
    legacy = pirtool.load(WORK / "loop.json")
    feeds = {"x": np.linspace(-1, 1, 16, dtype="float32").reshape(4, 4), "n": np.array([LOOP_TRIPS])}
    for title, program in (("PIR", pirtool.translate(legacy)), ("Legacy", legacy)):
        seconds = []
        for _ in range(2 * repeats):
            start = time.perf_counter()
            pirtool.run(program, feeds)
            seconds.append(time.perf_counter() - start)
        # The constants that PIR makes for `scale` are ops too, and are not counted.
        row(title, f"{1e6 * median(seconds) / LOOP_OPS / LOOP_TRIPS:.1f}")
