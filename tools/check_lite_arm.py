"""Holds that Paddle-Lite's converter for ARM accepts what `--target lite` writes.

python -m tools.check_lite_arm MODEL...      files or folders; a model without weights gets ones
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import pirtool
from pirtool.translator.export import save
from pirtool.verifier.runtimes.known import RUNTIMES
from pirtool.verifier.runtimes.process import RuntimeFailed, Worker
from tools.paddles import runtime_python


def outcome(lite: Worker, source: str, written: Path) -> str:
    try:
        model = pirtool.load(source)._model
        types = {name: model.parameter_types()[name] for name in model.missing_weights()}
        ones = {name: np.ones([size or 1 for size in t.shape], t.dtype) for name, t in types.items() if t}
        save(model.with_weights(ones), written, target="lite")
        lite.run(written, {}, "lite-arm")
    except RuntimeFailed as error:
        print(f"{source}: {error}", flush=True)
        return "rejected"
    except pirtool.UnsupportedError:
        return "refused"
    return "accepted"


def main(sources: list[str]) -> int:
    counts: Counter[str] = Counter()
    with RUNTIMES["lite"].worker(runtime_python("lite")) as lite:
        for source in sources:
            with tempfile.TemporaryDirectory() as folder:
                counts[outcome(lite, source, Path(folder, "model.pdmodel"))] += 1
    print(
        f"ARM: {counts['accepted']} accepted, {counts['rejected']} rejected, {counts['refused']} not written"
    )
    return int(counts["rejected"] > 0 or not counts["accepted"])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
