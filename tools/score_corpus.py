"""Runs one of the corpus's scoring scripts without starting Python anew for each pirtool command.

python -m tools.score_corpus ../shared/score.py convert 'api2/*' [--sample 100]

The script and its judgement are unchanged. Each command that it gives runs in a fork of this process,
which has pirtool imported. `--sample N` scores a seeded sample of the cases that the patterns match,
and each `--without PATTERN` leaves some out.
"""

import argparse
import concurrent.futures
import contextlib
import fnmatch
import importlib
import io
import multiprocessing
import os
import random
import subprocess
import sys
from pathlib import Path

from pirtool.cli import pirtool
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.schemas import legacy_op_types, schema_of
from pirtool.ops.definitions.signatures import pir_op_names
from pirtool.ops.running.legacy_call import legacy_kernel
from pirtool.translator.op_translator.name_maps import forward

_run_for_real = subprocess.run


def preload():
    import pirtool as api

    for name in api.__all__:
        getattr(api, name)
    for name in pir_op_names():
        op_def(name)
    for type in legacy_op_types():
        schema_of(type), legacy_kernel.find(type), forward.find(type)


def command(words):
    """The exit code and the output of `pirtool WORDS`."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    code = 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            pirtool(words, prog_name="pirtool")
        except SystemExit as exit:
            code = exit.code
    return code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


def with_chosen_cases(words, corpus, count, left_out):
    patterns = [word for word in words if "*" in word]
    cases = sorted({str(case.relative_to(corpus)) for pattern in patterns for case in corpus.glob(pattern)})
    cases = [case for case in cases if not any(fnmatch.fnmatchcase(case, each) for each in left_out)]
    chosen = random.Random(0).sample(cases, min(count, len(cases))) if count else cases
    return [*(word for word in words if word not in patterns), *chosen]


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("script", type=Path)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--without", action="append", default=[])
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args, words = parser.parse_known_args()
    if args.sample or args.without:
        words = with_chosen_cases(words, args.script.parent / "corpus", args.sample, args.without)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    preload()
    with concurrent.futures.ProcessPoolExecutor(args.jobs, multiprocessing.get_context("fork")) as pool:
        pool.submit(int).result()  # forks now, before the script starts threads

        def run(line, timeout=None, **options):
            if line[0] != "pirtool":
                return _run_for_real(line, timeout=timeout, **options)
            done = pool.submit(command, list(map(str, line[1:]))).result(timeout)
            return subprocess.CompletedProcess(line, *done)

        subprocess.run = run
        sys.argv = [str(args.script), *words]
        sys.path.insert(0, str(args.script.parent))
        return importlib.import_module(args.script.stem).main()


if __name__ == "__main__":
    sys.exit(main())
