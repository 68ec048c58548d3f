"""The ops of data-parallel training, in a group of one process."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.types import ITEM_SIZES, Array, TensorType, without_values
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir.norm import uses_running_statistics

_COLLECTIVES = ("c_allreduce_sum", "all_reduce", "broadcast")
_ORDERING = ("sync_calc_stream", "sync_comm_stream", "depend")
_CPU_ALIGNMENT = 4096


@infer(*_COLLECTIVES, *_ORDERING)
def infer_unchanged(x: TensorType | list[TensorType], *_: object, **__: object) -> Any:
    return list(map(without_values, x)) if isinstance(x, list) else without_values(x)


@kernel(*_COLLECTIVES, *_ORDERING)
def unchanged(x: Array | list[Array], *_: object, **__: object) -> Array | list[Array]:
    return x


@gradient(*_ORDERING)
def ordering_grad(g: Term | list[Term], out: object, x: object, *others: object, **_: object) -> Gradients:
    return [g, *[None] * len(others)]


@gradient(*_COLLECTIVES, "sync_batch_norm", "sync_batch_norm_grad")
def collective_grad(*_: object, **__: object) -> None:
    raise Unsupported("a collective has no gradient rule, since that depends on how the work is divided")


@composite("sync_batch_norm")
def sync_batch_norm(*operands: Term, **attrs: Any) -> tuple[Term, ...]:
    return tuple(emit("batch_norm", *operands, **attrs))


@composite("sync_batch_norm_grad")
def sync_batch_norm_grad(
    x: Term, scale: Term, bias: Term, *others: Term | None, **attrs: Any
) -> tuple[Term, ...]:
    if uses_running_statistics(**attrs):
        raise Unsupported("it is supported only with the statistics of the batch")
    return tuple(emit("batch_norm_grad", x, scale, bias, None, None, *others, **attrs))


def alignment(align_size: int, dtype: str) -> int:
    """Return the number of elements to whose multiples `coalesce_tensor` pads each part."""
    return max(1, (align_size if align_size > 0 else _CPU_ALIGNMENT) // ITEM_SIZES[dtype])


@composite("coalesce_tensor")
def coalesce_tensor(
    parts: list[Term], *, dtype: str, copy_data: bool, set_constant: bool, constant: float, **attrs: Any
) -> tuple[list[Term], Term]:
    """Return the parts, and all of them end to end. What Paddle leaves unset is zeros."""
    require(parts and all(part.dtype == dtype for part in parts), f"it needs tensors, all of dtype {dtype}")
    if attrs["size_of_dtype"] not in (-1, ITEM_SIZES[dtype]):
        raise Unsupported("attribute 'size_of_dtype' is supported only as the size of that dtype")
    rest = constant if set_constant and not copy_data else 0.0
    outputs = [pd.assign(part) if copy_data else pd.full_like(part, rest, dtype=dtype) for part in parts]
    pieces, step = [], alignment(attrs["align_size"], dtype)
    for flat in (pd.reshape(output, [-1]) for output in outputs):
        gap = -flat.sizes[0] % step if attrs["use_align"] else 0
        pieces += [flat, pd.full(shape=[gap], value=rest, dtype=dtype)] if gap else [flat]
    return outputs, pd.concat(pieces, 0)
