"""Each of Paddle 3's named gradient ops, on the samples of its forward op.

With THOROUGH=1 each op is run on all of those, and goes through every check of a sample.
"""

import os
import zlib
from itertools import islice

import numpy as np
import pytest

from pirtool.ops.definitions.layouts import forward_op_of
from pirtool.ops.definitions.registry import op_def
from tests.gradient_samples import NAMED_OPS, halves, samples_of
from tests.sample_checks import CHECKS, THOROUGH, assert_same, run
from tests.samples.gradient import SAMPLES

ONLY = os.environ.get("FAMILIES", "gradient").split(",")

# These are not told enough to give the slope, or give it for some attributes only. Each has its own samples.
AS_IN_PADDLE = "cvm eig eigh gumbel_softmax memory_efficient_attention set_value warpctc warprnnt"
OWN_SAMPLES = [f"pd_op.{name}_grad" for name in AS_IN_PADDLE.split()]
DERIVED = [
    name
    for name in NAMED_OPS
    if name not in OWN_SAMPLES
    and ("gradient" in ONLY or op_def(forward_op_of(name)).signature.family in ONLY)
]


@pytest.mark.parametrize("name", DERIVED)
def test_an_op_gives_the_gradient_of_its_parent(name):
    samples = list(islice(samples_of(name), None if THOROUGH else 3))
    assert samples
    for sample in samples:
        assert_same(*halves(run(sample.model(), sample)), str(sample))


def is_ordinary(sample):
    """An `axis` is aligned in other shapes where sizes are unknown, and NaN has no differences."""
    if any(
        0 in value.shape for op in sample.model().program.walk() for value in op.results if value.is_float
    ):
        return False  # it has no way back
    known, unknown = (run(sample.model(flag), sample) for flag in (False, "unknown" not in sample.skips))
    return all(a.shape == b.shape and np.isfinite(a).all() for a, b in zip(known, unknown, strict=True))


def checks_of(name):
    """The checks are slow and do not depend on the op, so each op takes its turn at one."""
    return list(CHECKS) if THOROUGH else [list(CHECKS)[zlib.crc32(name.encode()) % len(CHECKS)]]


@pytest.mark.parametrize(("name", "check"), [(name, check) for name in DERIVED for check in checks_of(name)])
def test_an_op_is_translated_proved_and_differentiated(name, check):
    sample = next(filter(is_ordinary, samples_of(name)))
    CHECKS[check](sample, run(sample.model(), sample))


@pytest.mark.parametrize("name", OWN_SAMPLES)
def test_an_op_that_is_not_derived_has_a_sample(name):
    assert any(f"pd_op.{sample.name}" == name and not sample.error for sample in SAMPLES)
