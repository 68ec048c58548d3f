"""Paddle 2.6, which a `.pdmodel` is written for unless another target is named."""

from pirtool.translator.lod.passes import LOD_FOR_PADDLE2
from pirtool.translator.op_translator.dequantizers import RESTORE_DEQUANTIZERS
from pirtool.translator.passes.manager import PURIFY
from pirtool.translator.targets.rewrites.complex_kernels import complex_kernels_for
from pirtool.translator.targets.rewrites.empty_results import EMPTY_RESULTS
from pirtool.translator.targets.rewrites.integer_lists import UNSTACK_LISTS
from pirtool.translator.targets.rewrites.negative_indices import INDICES_FROM_START
from pirtool.translator.targets.target import Target

TARGET = Target(
    "2.6",
    "legacy",
    (
        LOD_FOR_PADDLE2,
        RESTORE_DEQUANTIZERS,
        PURIFY,
        complex_kernels_for("2.6"),
        EMPTY_RESULTS,
        INDICES_FROM_START,
        UNSTACK_LISTS,
    ),
)
