"""`hash`, which takes the 64-bit xxHash of each row's bytes, once for each seed."""

from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import infer, kernel, no_gradient
from pirtool.ops.symbols.shapes import expect_choice, expect_rank

_P1, _P2, _P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
_P4, _P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
_LANES = 4


@infer("hash")
def infer_hash(x: TensorType, *, num_hash: int, mod_by: int, **_: object) -> TensorType:
    expect_rank(x, 2)
    expect_choice(x.dtype, ("int32", "int64"), "the dtype of x")
    require(
        num_hash > 0 and mod_by > 0, f"num_hash and mod_by must be positive, found {num_hash} and {mod_by}"
    )
    return x.with_shape((x.shape[0], num_hash, 1))


@kernel("hash")
def hash_rows(x: Array, *, num_hash: int, mod_by: int, **_: object) -> Array:
    seeds = np.broadcast_to(np.arange(num_hash, dtype=np.uint64), (len(x), num_hash))
    halves = np.ascontiguousarray(x).view("<u4").astype(np.uint64).T[:, :, None]
    return np.asarray(_xxhash(halves, seeds) % np.uint64(mod_by), x.dtype)[:, :, None]


no_gradient("hash")


def _xxhash(halves: Array, seeds: Array) -> Array:
    """Hash messages that are given as their 32-bit words, along the first axis."""
    words = [low | high << 32 for low, high in zip(halves[::2], halves[1::2], strict=False)]
    striped = len(words) // _LANES * _LANES
    state = (_stripes(words[:striped], seeds) if striped else seeds + _P5) + 4 * len(halves)
    for word in words[striped:]:
        state = _rotated(state ^ _mixed(np.zeros_like(seeds), word), 27) * _P1 + _P4
    if len(halves) % 2:
        state = _rotated(state ^ halves[-1] * _P1, 23) * _P2 + _P3
    for shift, factor in ((33, _P2), (29, _P3), (32, 1)):
        state = (state ^ state >> shift) * factor
    return state


def _stripes(words: list[Array], seeds: Array) -> Array:
    lanes = [seeds + _P1 + _P2, seeds + _P2, seeds, seeds - _P1]
    for position, word in enumerate(words):
        lanes[position % _LANES] = _mixed(lanes[position % _LANES], word)
    state = sum(map(_rotated, lanes, (1, 7, 12, 18)), np.zeros_like(seeds))
    for lane in lanes:
        state = (state ^ _mixed(np.zeros_like(seeds), lane)) * _P1 + _P4
    return state


def _mixed(state: Array, word: Array) -> Array:
    return _rotated(state + word * _P2, 31) * _P1


def _rotated(x: Array, bits: int) -> Array:
    return np.asarray(x << bits | x >> 64 - bits)
