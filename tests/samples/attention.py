from functools import partial

import numpy as np
from scipy.special import softmax

from tests.long_composites import apart
from tests.sampling import case, floats, pir_case, setting

NO_KERNEL = "Paddle has no kernel for every CPU"


def by_formula(sample, formula):
    return sample.expect(lambda *arrays: np.float32(formula(*arrays)), why=NO_KERNEL)


def in_pir(formula, name, *operands, **attrs):
    sample = by_formula(pir_case(name, *operands, **attrs), formula)
    return sample.skip("paddle-3.0.0", "paddle-3.3.1", why=NO_KERNEL)


def attention(q, k, v, mask=0, *_, scale=0.5, lead=9):
    k, v = (np.repeat(x, q.shape[2] // x.shape[2], 2) for x in (k, v))
    scores = np.einsum("bihd,bjhd->bhij", q, k) * scale + mask
    is_seen = np.tri(q.shape[1], k.shape[1], lead, bool)
    return np.einsum("bhij,bjhd->bihd", softmax(np.where(is_seen, scores, -np.inf), 3), v)


def causal(x):
    return softmax(np.where(np.tri(3, dtype=bool), x, -np.inf), 3)


def packed(x, mask=0):
    return attention(*np.moveaxis(x, 2, 0), mask, scale=0.3)


def multihead(x, w, bias, mask):
    return packed((np.tensordot(x, w, 1) + bias).reshape(1, 3, 3, 2, 2), mask).reshape(1, 3, 4)


def triple(heads=2):
    return floats(1, 2, 2, 4), floats(1, 3, heads, 4), floats(1, 3, heads, 4)


def named(slots, *data):
    return dict(zip(slots.split(), data, strict=True))


MASK = floats(1, 1, 2, 3)
EFFICIENT = {"causal": True, "dropout_p": 0.5, "scale": -1.0, "is_test": True}
HEADS = {"alpha": 0.3, "head_number": 2}
PROJECTED = floats(1, 3, 4), floats(4, 3, 4, low=-1, high=1), floats(3, 4), floats(1, 2, 3, 3)
FLASH = named("q k v attn_mask fixed_seed_offset", *triple(1), MASK, setting([1, 2], "int64"))

SAMPLES = apart(
    pir_case("swiglu", floats(2, 4)),
    pir_case("swiglu", floats(2, 3, dtype="float64"), floats(2, 3, dtype="float64")),
    by_formula(
        case("flash_attn", FLASH, causal=True, dropout=0.5, is_test=True, return_softmax=True, rng_name="x"),
        partial(attention, lead=1),
    ),
    in_pir(attention, "flash_attn", *triple()),
    by_formula(
        case(
            "memory_efficient_attention",
            named("query key value bias", *triple(), MASK),
            max_seqlen_q=-1.0,
            max_seqlen_k=-1.0,
            **EFFICIENT,
        ),
        partial(attention, lead=0),
    ),
    in_pir(
        partial(attention, scale=2),
        "memory_efficient_attention",
        *triple(),
        *[None] * 5,
        -1,
        -1,
        **EFFICIENT | {"causal": False, "scale": 2.0},
    ),
    by_formula(
        case(
            "multihead_matmul",
            named("Input W Bias BiasQK", *PROJECTED),
            transpose_Q=True,
            transpose_K=False,
            transpose_V=True,
            **HEADS,
        ),
        multihead,
    ),
    in_pir(multihead, "multihead_matmul", *PROJECTED, **HEADS),
    by_formula(case("self_dp_attention", {"X": floats(1, 3, 3, 2, 2)}, **HEADS), packed),
    in_pir(packed, "self_dp_attention", floats(1, 2, 3, 2, 2), **HEADS),
    case("fused_softmax_mask", {"X": floats(1, 2, 2, 3), "Mask": MASK}),
    pir_case("fused_softmax_mask", floats(1, 2, 2, 3), MASK),
    by_formula(case("fused_softmax_mask_upper_triangle", {"X": floats(1, 2, 3, 3)}), causal),
    in_pir(causal, "fused_softmax_mask_upper_triangle", floats(1, 1, 3, 3)),
)


def random_sample(rng):
    side = rng.randint(1, 4)
    square = floats(1, rng.randint(1, 2), side, side)
    return rng.choice(
        [
            case("fused_softmax_mask", {"X": square, "Mask": floats(1, 1, side, side)}),
            pir_case("swiglu", floats(2, 2 * side)),
        ]
    )
