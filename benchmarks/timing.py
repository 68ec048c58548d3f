"""Measures whole processes, and prints tables."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).parent
WORK = HERE.parent / "build" / "benchmarks"
OUT = WORK / "out"
PIRTOOL = [sys.executable, "-m", "pirtool"]

Command = Sequence[object]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    """Peak resident memory."""

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 10 else 0}f} s, {self.mebibytes:,.0f} MiB"


def empty_output_folder() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)


def cost(command: Command) -> Cost:
    """The caller must be small, since a child's peak memory starts from its parent's."""
    empty_output_folder()
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def interleaved(commands: Sequence[Command], repeats: int) -> list[Cost]:
    """Medians. The commands take turns, so that a busy spell of the machine slows them all."""
    rounds = [list(map(cost, commands)) for _ in range(repeats)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def table(*header: str) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
