"""What `opt --pass fold-weights` does to the speed of a model in each runtime.

    python -m benchmarks.folding FOLDER...      each holds a model and its inputs.npz

It gives CPU time on one thread. The two models take turns in one process, and the range is that of the
middle half of the turns, which shows how noisy the machine was.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import pirtool
from benchmarks.timing import HERE, OUT, empty_output_folder, row, table
from pirtool.verifier.runtimes.known import RUNTIMES
from tools.paddles import runtime_python


def times(runtime: str, folder: Path, programs: list[pirtool.Program]) -> str:
    empty_output_folder()
    paths = [OUT / f"{name}.{RUNTIMES[runtime].formats[0]}" for name in ("plain", "folded")]
    for program, path in zip(programs, paths, strict=True):
        pirtool.save(program, path, target=RUNTIMES[runtime].target)
    command = [
        runtime_python(runtime),
        HERE / "folding_jobs.py",
        runtime,
        folder.absolute() / "inputs.npz",
        *paths,
    ]
    if subprocess.run(
        command, cwd=OUT, capture_output=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    ).returncode:
        return "failed"
    seconds = np.load(OUT / "seconds.npy")
    before, after = 1000 * np.median(seconds, axis=0)
    low, middle, high = np.percentile(seconds[:, 1] / seconds[:, 0], [25, 50, 75])
    return f"{before:.1f} to {after:.1f} ms: {middle:.2f} ({low:.2f}-{high:.2f})"


def main(folders: list[Path]) -> None:
    shapes = ({name: x.shape for name, x in np.load(folder / "inputs.npz").items()} for folder in folders)
    models = [pirtool.edit(folder, shapes=each) for folder, each in zip(folders, shapes, strict=True)]
    pairs = [[model, pirtool.optimize(model, "fold-weights")] for model in models]
    table("Runtime", *(folder.name for folder in folders))
    for name, runtime in RUNTIMES.items():
        row(runtime.title, *(times(name, folder, pair) for folder, pair in zip(folders, pairs, strict=True)))


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])) or sys.exit(__doc__))
