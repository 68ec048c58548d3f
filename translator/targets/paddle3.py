"""Paddle 3: one release, or all of them at once, which a `.json` is written for by default."""

from functools import cache, partial

from pirtool.ops.core.types import COMPLEX
from pirtool.translator.formats import releases
from pirtool.translator.targets.lod_passes import LOD_FOR_PADDLE3
from pirtool.translator.targets.rewrites.dequantizers import LOWER_DEQUANTIZERS
from pirtool.translator.targets.rewrites.executor_guards import (
    COPY_DETACHED_VALUES,
    COPY_SHARED_VALUES,
    DECLARE_FINAL_RANKS,
    KEEP_BRANCHES_ALIVE,
    ORDER_ARRAY_USES,
    PROTECT_LISTS,
    PURIFY_VIEWS,
)
from pirtool.translator.targets.rewrites.gradient_kernels import DROP_UNUSED_GRADIENTS, GRADIENTS_FOR_PADDLE3
from pirtool.translator.targets.rewrites.integer_lists import STACK_LISTS
from pirtool.translator.targets.rewrites.missing_kernels import kernels_for
from pirtool.translator.targets.rewrites.native_forms import (
    BATCH_NORMS_IN_PLACE,
    COLLECTIVES_IN_PLACE,
    SYNC_NORMS_IN_PLACE,
)
from pirtool.translator.targets.rewrites.onednn_aliases import COPY_ONEDNN_RESULTS, DROP_ONEDNN_COPIES
from pirtool.translator.targets.rewrites.onednn_fusions import PREVENT_FUSIONS
from pirtool.translator.targets.rewrites.onednn_kernels import AVOID_ONEDNN_KERNELS
from pirtool.translator.targets.rewrites.onednn_resizes import RESIZE_WITHOUT_ONEDNN
from pirtool.translator.targets.rewrites.releases import lowering_for, refusal
from pirtool.translator.targets.rewrites.special_values import special_values_for
from pirtool.translator.targets.target import Target

EXECUTOR_GUARDS = (
    COPY_DETACHED_VALUES,
    COPY_SHARED_VALUES,
    ORDER_ARRAY_USES,
    KEEP_BRANCHES_ALIVE,
    PROTECT_LISTS,
)


@cache
def paddle3(release: str | None = None) -> Target:
    rewrites = (
        PURIFY_VIEWS,
        GRADIENTS_FOR_PADDLE3,
        SYNC_NORMS_IN_PLACE,
        LOD_FOR_PADDLE3,
        DROP_ONEDNN_COPIES,
        LOWER_DEQUANTIZERS,
        kernels_for(release, COMPLEX),
        lowering_for(release),
        special_values_for(release or releases.PORTABLE),
        kernels_for(release),
        AVOID_ONEDNN_KERNELS,
        RESIZE_WITHOUT_ONEDNN,
        STACK_LISTS,
        BATCH_NORMS_IN_PLACE,
        COLLECTIVES_IN_PLACE,
        COPY_ONEDNN_RESULTS,
        *EXECUTOR_GUARDS,
        PREVENT_FUSIONS,
        DECLARE_FINAL_RANKS,
        DROP_UNUSED_GRADIENTS,
    )
    return Target(
        release or "3", "pir", rewrites, partial(refusal, release=release), release or releases.PORTABLE
    )
