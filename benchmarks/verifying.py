"""Measures how much CPU time `--verify` adds to `translate`.

python -m benchmarks.verifying MODEL...
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.timing import OUT, PIRTOOL, Command, empty_output_folder, row, table
from pirtool.translator.formats.loading import find_program


def cpu_seconds(command: Command) -> float | None:
    """Return None if the command fails."""
    empty_output_folder()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return None if status else usage.ru_utime + usage.ru_stime


def main(models: list[Path]) -> None:
    table("Model", "`translate`", "With `--verify`", "Ratio")
    ratios = []
    for model in models:
        is_pir = find_program(model).suffix == ".json"
        command = [*PIRTOOL, "translate", model, "-o", OUT / ("m.pdmodel" if is_pir else "m.json")]
        plain, verified = cpu_seconds(command), cpu_seconds([*command, "--verify"])
        if plain and verified:
            ratios.append(verified / plain)
            row(model.name, f"{plain:.2f} s", f"{verified:.2f} s", f"{ratios[-1]:.1f}")
        else:
            row(model.name, "failed", "", "")
    print(
        f"\n{len(ratios)} models: the median ratio is {median(ratios):.1f}, and the largest {max(ratios):.1f}"
    )


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
