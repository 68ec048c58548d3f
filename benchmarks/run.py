"""Times pirtool beside Paddle 3.3.1 and OpenVINO, turn and turn about, and prints medians and ratios.

    python -m benchmarks.run [whole] [grad] [memory] [scaling] [warm] [loop] [--repeats 5] [--most-ops 500000]

The first run installs OpenVINO and two Paddle releases, and builds the programs under build/benchmarks.
They take 6 GB there.
"""

import argparse
import compileall
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import warm
from benchmarks.timing import HERE, OUT, PIRTOOL, WORK, Command, interleaved, row, table
from tools.paddles import paddle_python

HEAVY_LAYERS = 36  # 2.4 GB


def generated(kind: str, count: int) -> Path:
    folder = WORK / f"{kind}{count}"
    if not (folder / "pir" / "model.json").exists():
        subprocess.run([sys.executable, "-m", "benchmarks.programs", kind, str(count), folder], check=True)
    return folder


def whole(repeats: int) -> None:
    def in_paddle(job: str, folder: Path) -> Command:
        return [paddle_python("3.3.1"), HERE / "paddle_jobs.py", job, folder, OUT]

    table("Whole process", "Paddle 3.3.1", "pirtool", "Times faster")
    resnet = WORK / "resnet50"
    for title, folder in (("ResNet-50", resnet), ("a chain of 50,000 ops", generated("chain", 50_000))):
        ours = [*PIRTOOL, "translate", folder / "model.pdmodel", "-o", OUT / "model.json"]
        theirs, own = interleaved([in_paddle("translate", folder), ours], repeats)
        row(f"`translate` {title}", theirs, own, f"{theirs.seconds / own.seconds:.1f}")
    diff = [*PIRTOOL, "diff", resnet / "model.pdmodel"]
    commands = [in_paddle("diff", resnet), [*diff, "--feed", resnet / "inputs.npz"], [*diff, "--prove"]]
    theirs, *costs = interleaved(commands, repeats)
    for title, own in zip(("`diff`", "`diff --prove`"), costs, strict=True):
        row(f"{title} ResNet-50", theirs, own, f"{theirs.seconds / own.seconds:.1f}")


def grad(repeats: int) -> None:
    table("Whole process", "`translate`", "`grad`", "Times as long")
    arguments = generated("chain", 5000) / "model.pdmodel", "-o", OUT / "model.json"
    plain, derived = interleaved([[*PIRTOOL, job, *arguments] for job in ("translate", "grad")], repeats)
    row("A chain of 5,000 ops", plain, derived, f"{derived.seconds / plain.seconds:.1f}")


def memory(repeats: int) -> None:
    table("Whole process", "Weights", "pirtool", "Memory over weights")
    folder = generated("heavy", HEAVY_LAYERS)
    model, size = folder / "model.pdmodel", (folder / "model.pdiparams").stat().st_size / 2**20
    commands = {
        "`translate`": ["translate", model, "-o", OUT / "model.json"],
        "`diff` with the saved translation": ["diff", model, folder / "pir" / "model.json"],
        "The same with `--trials 6`": ["diff", model, folder / "pir" / "model.json", "--trials", 6],
    }
    for title, arguments in commands.items():
        (own,) = interleaved([[*PIRTOOL, *arguments]], 1)
        row(title, f"{size:,.0f} MiB", own, f"{own.mebibytes / size:.2f}")


def scaling_commands(folder: Path) -> dict[str, Command]:
    legacy, pir, feed = folder / "model.pdmodel", folder / "pir" / "model.json", folder / "inputs.npz"
    return {
        "`show`": ["show", legacy],
        "`check`": ["check", legacy],
        "`translate` to PIR": ["translate", legacy, "-o", OUT / "model.json"],
        "`translate` to legacy": ["translate", pir, "-o", OUT / "model.pdmodel"],
        "`run`": ["run", legacy, "--feed", feed],
        "`opt`": ["opt", legacy, "--pass", "cse,fold,dce", "-o", OUT / "model.json"],
        "`grad`": ["grad", legacy, "-o", OUT / "model.json"],
        "`diff --prove`": ["diff", legacy, pir, "--prove"],
        "`diff`": ["diff", legacy, pir],
    }


def scaling(most_ops: int) -> None:
    """One run each, since the long ones take minutes."""
    counts = most_ops // 10, most_ops
    table("Command", *(f"{count:,} ops" for count in counts), "Time ratio", "Memory ratio")
    short, long = (scaling_commands(generated("chain", count)) for count in counts)
    for title in short:
        small, large = interleaved([[*PIRTOOL, *commands[title]] for commands in (short, long)], 1)
        row(title, small, large, *(f"{b / a:.1f}" for a, b in zip(small, large, strict=True)))


def main() -> None:
    # The last two import NumPy, after which this process is too large to measure the memory of others.
    parts: dict[str, Callable[[int], None]] = {
        "whole": whole,
        "grad": grad,
        "memory": memory,
        "scaling": lambda _: scaling(options.most_ops),
        "warm": warm.networks,
        "loop": warm.small_ops,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--most-ops", type=int, default=500_000)
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(parts)}")
    if not all((WORK / network / "inputs.npz").exists() for network in warm.NETWORKS):
        subprocess.run([paddle_python("2.6.2"), HERE / "build_models.py", WORK], check=True)
    # As an install leaves it: an editable one may have no compiled files, and would compile on every run.
    for layer in ("api", "cli", "ops", "translator", "verifier"):
        compileall.compile_dir(HERE.parent / layer, quiet=1)
    for name, part in parts.items():
        if name in options.parts:
            part(options.repeats)


if __name__ == "__main__":
    main()
