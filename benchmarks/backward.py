"""`pirtool grad --wrt-params` beside Paddle's own backward pass: python -m benchmarks.backward

Paddle 3.3.1's executor runs both on one thread, in turns. Times are CPU seconds, the least of several runs.
The gradients must agree.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.timing import PIRTOOL, row, table
from tools.paddles import paddle_python

NETWORKS = ("mlp", "cnn", "transformer")
JOBS = Path(__file__).with_name("backward_jobs.py")


def output_of(*command: object) -> str:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    words = list(map(str, command))
    return subprocess.run(words, check=True, capture_output=True, text=True, env=environment).stdout


def main() -> None:
    paddle = paddle_python("3.3.1")
    table("Network", "Paddle's own", "pirtool's", "Ratio")
    for network in NETWORKS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            output_of(paddle, JOBS, "export", network, folder)
            outputs = ["-o", folder / "derived.json", "--map", folder / "map.json"]
            output_of(*PIRTOOL, "grad", folder / "forward.json", "--wrt-params", *outputs)
            own, ours = map(float, output_of(paddle, JOBS, "time", network, folder).split()[-2:])
            row(network, f"{own:.4f}", f"{ours:.4f}", f"{ours / own:.2f}")


if __name__ == "__main__":
    main()
