"""Runs the translations of seeded random networks in a real runtime, and shrinks each one that goes wrong.

    python -m tools.check_networks paddle -n 2000           Paddle's default predictor
    python -m tools.check_networks openvino --first 17 -n 1 --keep build/faults

Faults of fusion and of memory show only where ops combine, so single samples cannot find them. The answer
is that of pirtool's executor on the source, whose kernels are held against Paddle's recorded answers.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from pirtool.ops.core.notices import without_warnings
from pirtool.translator.export import encode, save
from pirtool.translator.formats.loading import check_structure, parse_model
from pirtool.translator.model import Model
from pirtool.verifier.diff.rounding import run_scrambled
from pirtool.verifier.own_side import OwnSide, RunSettings
from pirtool.verifier.runtimes.known import RUNTIMES
from tools.check_targets import Trials
from tools.paddles import runtime_python
from tools.random_networks import Recipe, build, random_recipe, smaller_recipes

_MOST_FROM_ROUNDING = 5e-5


def source_of(recipe: Recipe) -> tuple[Model, dict]:
    """Return the network as a user would have it: every other one as a `.pdmodel`."""
    model, feeds = build(recipe)
    if recipe.seed % 2:
        check_structure(reread := parse_model(encode(model, "pdmodel"), model.source))
        model = model.holding(reread.program)
    return model, feeds


def outcome(trials: Trials, recipe: Recipe) -> tuple[str, str]:
    model, feeds = source_of(recipe)
    side = OwnSide(model, model.source, RunSettings())
    want = list(side.run(feeds).outputs.values())
    verdict, reason = trials.outcome(model, feeds, want)
    if verdict == "broken" and reason.startswith("output"):
        for a, b in zip(want, run_scrambled(side, feeds, 0).outputs.values(), strict=True):
            if not np.abs(a - b).max() <= _MOST_FROM_ROUNDING * max(np.abs(a).max(), 1e-3):
                return "ill-conditioned", ""
    return verdict, reason


def shrunk(trials: Trials, recipe: Recipe, verdict: str) -> Recipe:
    while smaller := next((r for r in smaller_recipes(recipe) if outcome(trials, r)[0] == verdict), None):
        recipe = smaller
    return recipe


def report(trials: Trials, recipe: Recipe, keep: Path | None) -> None:
    (verdict, reason), (model, feeds) = outcome(trials, recipe), source_of(recipe)
    plumbing = ("builtin.", "pd_op.full", "pd_op.data", "pd_op.fetch")
    ops = [
        name.removeprefix("pd_op.") for name in build(recipe)[0].op_types() if not name.startswith(plumbing)
    ]
    print(f"{verdict}: {recipe.seed}: {' '.join(ops)}\n    {' '.join(reason.split())[:300]}", flush=True)
    if keep:
        folder = keep / f"{trials.name}-{recipe.seed}"
        save(model, folder / ("model.pdmodel" if recipe.seed % 2 else "model.json"), force=True)
        np.savez(folder / "inputs.npz", **feeds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runtime", choices=RUNTIMES)
    parser.add_argument("-n", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first network")
    parser.add_argument("--seeds", type=int, nargs="*", help="these networks, in place of a range")
    parser.add_argument("--dtype", default="float32", choices=["float32", "float64"])
    parser.add_argument("--python", help="one that has the runtime; by default one is installed")
    parser.add_argument("--keep", type=Path, help="a folder for the shrunk networks and their inputs")
    parser.add_argument("--refused", action="store_true", help="also shrink the networks that are refused")
    options = parser.parse_args()
    counts = Counter[str]()
    python = options.python or runtime_python(options.runtime)
    with RUNTIMES[options.runtime].worker(python) as worker, without_warnings():
        trials = Trials(options.runtime, worker, "paddle-warm" if options.runtime == "paddle" else None)
        for seed in options.seeds or range(options.first, options.first + options.n):
            verdict, _ = outcome(trials, recipe := replace(random_recipe(seed), dtype=options.dtype))
            counts[verdict] += 1
            if verdict == "broken" or (verdict == "refused" and options.refused):
                report(trials, shrunk(trials, recipe, verdict), options.keep)
    kinds = ("right", "refused", "ill-conditioned", "broken")
    print(f"{options.runtime}: " + ", ".join(f"{counts[kind]} {kind}" for kind in kinds))
    return int(bool(counts["broken"] or not counts["right"]))


if __name__ == "__main__":
    sys.exit(main())
