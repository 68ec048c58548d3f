"""Samples in the other dtypes for which Paddle has their ops."""

from dataclasses import replace

import numpy as np

from pirtool.ops.core.types import DTYPES
from pirtool.ops.definitions.op_desc import BASELINE
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.targets import kernels
from tests.sampling import Data


def retyped(sample, dtype):
    """The sample with this dtype for its float32 inputs. Integers are small, and positive."""

    def converted(array):
        if DTYPES[dtype].kind in ("integer", "bool"):
            array = np.abs(np.nan_to_num(array, posinf=3, neginf=3) * 2).astype("int64") % 4 + (
                dtype != "bool"
            )
        return Data(lambda rng: np.asarray(array).astype(dtype))

    data = {
        name: replace(converted(array), role=sample.data[name].role)
        if array.dtype == "float32" and sample.data[name].role != "setting"
        else replace(sample.data[name], draw=lambda rng, array=array: array)
        for name, array in sample.arrays.items()
    }
    return replace(sample, data=data)


def retyped_samples(samples):
    """For each op, its first sample on float32 that Paddle answers, in each other dtype of its kernels."""
    chosen = {}
    for sample in samples:
        is_plain = all(type(array) is np.ndarray for array in sample.arrays.values())
        if is_plain and not sample.skips and any(a.dtype == "float32" for a in sample.arrays.values()):
            program = sample.model().program
            if (is_pir := isinstance(program, PirProgram)) or program.release == BASELINE:
                chosen.setdefault((sample.name, is_pir), sample)
    for (name, is_pir), sample in chosen.items():
        dtypes = kernels.kernel_dtypes(name, kernels.newest() if is_pir else kernels.PADDLE2) or ()
        yield from (retyped(sample, dtype) for dtype in sorted(set(dtypes) - {"float32", "bfloat16"}))
