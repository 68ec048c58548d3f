"""Holds the meanings of other releases than 2.6 against those releases.

    python -m tools.release_sweep 1.8.5 [FAMILY...]   take each legacy sample as written by that release
    python -m tools.release_sweep record [FAMILY...]  record the answers of samples that another release wrote

A sample that the release cannot run, or that sets an attribute which it lacks, says nothing.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from pirtool.ops.definitions.meanings import parse_release, schema_in
from pirtool.ops.running.ragged import flattened
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.translator.legacy.attributes import default_of
from pirtool.translator.legacy.program import LegacyProgram
from tests.release_sampling import written_by
from tests.sample_checks import check_run, check_translation
from tests.sampling import ANSWERS, family_module, family_names, recorded_answers
from tools.paddles import paddle_python
from tools.samples import declare_bare_variables, failures

WHEELS = {(1, 8): "1.8.5", (3, 0): "3.0.0", (3, 1): "3.1.1", (3, 2): "3.2.2", (3, 3): "3.3.1"}


class Releases(ExitStack):
    def __init__(self, log=subprocess.DEVNULL):
        super().__init__()
        self._workers, self._log = {}, log

    def answer(self, sample):
        """What the release that wrote the sample computes, or None."""
        model = sample.model()
        uses = names_used(model.program)
        declare_bare_variables(model.program)
        worker = self._worker(WHEELS[model.program.release])
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.pdmodel").write_bytes(write_binary(model.program))
            if model.weights:
                (folder / "model.pdiparams").write_bytes(b"".join(pdiparams.encode(model.weights)))
            (folder / "uses.json").write_text(json.dumps(uses))
            np.savez(folder / "feeds.npz", **flattened(sample.feeds))
            print(folder, file=worker.stdin, flush=True)
            next(line for line in worker.stdout if line == "done\n")
            return list(np.load(path).values()) if (path := folder / "outputs.npz").exists() else None

    def _worker(self, version):
        if version not in self._workers:
            command = [paddle_python(version), Path(__file__).with_name("release_worker.py")]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
            self._workers[version] = self.enter_context(subprocess.Popen(command, text=True, **pipes))
        return self._workers[version]


def names_used(program):
    uses = {}
    for _, op in program.all_ops():
        schema = schema_in(op.type, op.release)
        changed = [name for name in schema.attrs if op.attrs[name] != default_of(schema, name)]
        if schema.layout is None:
            uses.setdefault(op.type, []).extend([*op.inputs, *op.outputs, *changed])
    return uses


def sweep(releases, version, families, only):
    counts = Counter()
    for sample in (sample for family in families for sample in family_module(family).SAMPLES):
        if not re.fullmatch(only, sample.name):
            continue
        # Without a recorded answer, the sample is random or Paddle's kernel is wrong.
        if sample.error or "recorded" in sample.skips or not is_plain_legacy(sample):
            continue
        sample = written_by(version, sample)
        if parse_release(version) < (2, 5) and any(not array.ndim for array in sample.arrays.values()):
            continue
        want = releases.answer(sample)
        if want is None or (
            version == "1.8.5" and not all(array.size for array in want)
        ):  # it loses their type
            counts["not run by Paddle"] += 1
            continue
        checks = [(check.__name__, partial(check, sample, want)) for check in (check_run, check_translation)]
        counts["failed" if failures(sample, iter(checks)) else "passed"] += 1
    return counts


def is_plain_legacy(sample):
    program = sample.model().program
    return isinstance(program, LegacyProgram) and program.release == (2, 6)


def record(releases, family):
    counts, known, arrays = Counter(), recorded_answers(family), {}
    for sample in family_module(family).SAMPLES:
        if sample.error or "recorded" in sample.skips:
            continue
        if (outputs := known.get(sample.key) or releases.answer(sample)) is None:
            print(f"FAILED {sample}")
        counts["failed" if outputs is None else "recorded"] += 1
        arrays |= {f"{sample.key}.{index}": array for index, array in enumerate(outputs or ())}
    np.savez_compressed(ANSWERS / f"{family}.npz", **arrays)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["record", *WHEELS.values()])
    parser.add_argument("families", nargs="*")
    parser.add_argument("--only", default=".*", help="a regular expression for the samples' names")
    parser.add_argument("--log", type=argparse.FileType("w"), help="where Paddle's own messages go")
    options = parser.parse_args()
    with Releases(options.log or subprocess.DEVNULL) as releases:
        if options.what == "record":
            counts = sum((record(releases, family) for family in options.families or ["releases"]), Counter())
        else:
            counts = sweep(releases, options.what, options.families or family_names(), options.only)
    print(f"{options.what}: {dict(counts)}")
    return int(bool(counts["failed"]) or not counts["passed"] + counts["recorded"])


if __name__ == "__main__":
    sys.exit(main())
