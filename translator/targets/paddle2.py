"""Paddle 2.6, which a `.pdmodel` is written for unless another target is named."""

from pirtool.ops.core.types import COMPLEX
from pirtool.translator.passes.manager import PURIFY
from pirtool.translator.targets.lod_passes import LOD_FOR_PADDLE2
from pirtool.translator.targets.rewrites.dequantizers import RESTORE_DEQUANTIZERS
from pirtool.translator.targets.rewrites.empty_tensors import EMPTY_OPERANDS, EMPTY_RESULTS, refusal
from pirtool.translator.targets.rewrites.gradient_kernels import GRADIENTS_FOR_PADDLE2
from pirtool.translator.targets.rewrites.integer_lists import UNSTACK_LISTS
from pirtool.translator.targets.rewrites.missing_kernels import FOR_MISSING_KERNELS, kernels_for
from pirtool.translator.targets.rewrites.negative_indices import INDICES_FROM_START
from pirtool.translator.targets.rewrites.onednn_aliases import DROP_ONEDNN_COPIES
from pirtool.translator.targets.rewrites.onednn_fusions import DROP_IDLE_READERS
from pirtool.translator.targets.rewrites.onednn_kernels import DROP_WIDENING
from pirtool.translator.targets.rewrites.onednn_resizes import RESTORE_RESIZES
from pirtool.translator.targets.rewrites.releases import TURN_SCANS
from pirtool.translator.targets.rewrites.scalar_inputs import SCALAR_INPUTS
from pirtool.translator.targets.rewrites.special_values import special_values_for
from pirtool.translator.targets.target import Target

TARGET = Target(
    "2.6",
    "legacy",
    (
        GRADIENTS_FOR_PADDLE2,
        LOD_FOR_PADDLE2,
        RESTORE_DEQUANTIZERS,
        PURIFY,
        RESTORE_RESIZES,
        DROP_ONEDNN_COPIES,
        DROP_IDLE_READERS,
        DROP_WIDENING,
        kernels_for("2.6", COMPLEX),
        special_values_for("2.6"),
        TURN_SCANS,
        EMPTY_RESULTS,
        EMPTY_OPERANDS,
        SCALAR_INPUTS,
        INDICES_FROM_START,
        UNSTACK_LISTS,
    ),
    refusal,
    lowerings=FOR_MISSING_KERNELS,
)
