"""Holds Paddle 3's named gradient ops against stock Paddle, on every sample of their forward ops.

    python -m tools.backward_named [PATTERN...] [--kernels] [--releases 3.3.1 3.0.0 2.6.2] [--random N]

Each release runs the file that pirtool writes for it. With --kernels each op is written as it is, even if
it is `plain` or its kernel is held to be wrong: that shows what the tables and gradient_kernels.py must say.
With --random, N random samples of each family take the place of the listed ones.
"""

import argparse
import fnmatch
import random
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from unittest import mock

from pirtool.ops.core.errors import PirtoolError, UnsupportedError
from pirtool.ops.definitions.layouts import forward_op_of
from pirtool.ops.definitions.registry import op_def
from pirtool.translator.targets.rewrites import gradient_kernels
from pirtool.verifier.runtimes.process import PaddleFailed
from tests.gradient_samples import NAMED_OPS, differentiated, forward_ops, halves, samples_of
from tests.sample_checks import assert_same, is_random, run, way_back
from tests.sampling import Sample, family_module
from tools.samples import Paddles


def fault(paddles: Paddles, version: str, sample: Sample) -> str | None:
    """Return what is wrong with one release's answer. What pirtool refuses is no fault of Paddle's."""
    try:
        model = sample.model()
        want = halves(run(model, sample))[0]
        if version.startswith("2."):
            named, plain = halves(paddles.run(version, way_back(model), sample))
        else:
            named, plain = halves(paddles.run(version, model, sample, version[:3]))
        assert_same(named, plain if is_random(sample) else want, "the named op")
    except (AssertionError, PaddleFailed) as error:
        return " ".join(str(error).split())[:240]
    except UnsupportedError:
        pass
    return None


def random_samples(names: Sequence[str], count: int) -> Iterator[Sample]:
    for family in sorted({op_def(forward_op_of(name)).signature.family for name in names}):
        draw = getattr(family_module(family), "random_sample", None)
        for index in range(count) if draw else ():
            with suppress(PirtoolError):  # a random sample need not be valid
                held = forward_ops(sample := draw(random.Random(f"{family}.{index}")))
                found = (differentiated(name, sample) for name in names if forward_op_of(name) in held)
                yield from filter(None, found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--kernels", action="store_true")
    parser.add_argument("--releases", nargs="+", default=["3.3.1", "3.0.0", "2.6.2"])
    parser.add_argument("--random", type=int, default=0)
    options, counts = parser.parse_args(), Counter[str]()
    warnings.simplefilter("ignore")
    names = [n for n in NAMED_OPS if any(fnmatch.fnmatch(n, f"pd_op.{each}") for each in options.patterns)]
    with ExitStack() as stack:
        paddles = stack.enter_context(Paddles())
        if options.kernels:
            stack.enter_context(mock.patch.object(gradient_kernels, "_has_wrong_kernel", lambda op: False))
        listed = (sample for name in names for sample in samples_of(name))
        for sample in random_samples(names, options.random) if options.random else listed:
            for version in (each for each in options.releases if f"paddle-{each}" not in sample.skips):
                if found := fault(paddles, version, sample):
                    print(f"FAILED {sample.name} in {version}: {sample}\n    {found}", flush=True)
                counts["failed" if found else "passed"] += 1
    print(f"{len(names)} ops: {dict(counts)}")
    return int(bool(counts["failed"]))


if __name__ == "__main__":
    sys.exit(main())
