"""The fused layers of language models. Paddle's CPU runs none, so each answer is a formula in NumPy."""

from dataclasses import replace

import numpy as np
from scipy.special import erf, expit

from pirtool.ops.notation.terms import emit
from tests.sampling import PADDLES, case, floats, given, ints, pir_case, pir_program_case

NO_KERNEL = "Paddle has no kernel for every CPU"
X, VECTOR = floats(2, 3, 4), floats(4)


def both(type, inputs, outputs, formula, pir=None, **attrs):
    """The legacy op and the PIR op. Absent inputs are None, and `formula` takes the others."""

    def answer(*arrays):
        return tuple(np.float32(part) for part in formula(*arrays))

    legacy = case(type, {slot: x for slot, x in inputs.items() if x is not None}, outputs, **attrs)
    count = len(outputs.split())
    operands = list(inputs.values())
    return [
        legacy.expect(answer, why=NO_KERNEL),
        first_results(count, pir or type, operands, attrs).expect(answer, why=NO_KERNEL),
    ]


def first_results(count, name, operands, attrs):
    data = {f"x{at}": operand for at, operand in enumerate(operands) if operand is not None}

    def body(_, **values):
        return emit(name, *(values.get(f"x{at}") for at in range(len(operands))), **attrs)[:count]

    return replace(pir_program_case(name, body, **data), description=f"{name}{list(data)}{attrs}")


# Rotary position embedding.


def turned(x, sin, cos, neighbours):
    """Each pair of channels is a complex number, whose two parts may have angles of their own."""
    half = x.shape[-1] // 2
    first, second = (
        (np.s_[..., ::2], np.s_[..., 1::2]) if neighbours else (np.s_[..., :half], np.s_[..., half:])
    )
    out = x * cos
    out[first] -= x[second] * sin[first]
    out[second] += x[first] * sin[second]
    return out


def by_frequencies(x, base=10000.0):
    """For [batch, steps, heads, channels], as a product of complex numbers."""
    steps, channels = x.shape[1], x.shape[3]
    angles = np.arange(steps)[:, None, None] * base ** (-np.arange(0, channels, 2) / channels)
    return np.ascontiguousarray(x.astype("float64").view("complex128") * np.exp(1j * angles)).view("float64")


def rope(inputs, outputs, formula, **attrs):
    slots = dict.fromkeys(("q", "k", "v", "sin", "cos", "position_ids"))
    return both("fused_rotary_position_embedding", slots | inputs, outputs, formula, **attrs)


HEADS = floats(2, 3, 2, 4)

SAMPLES = [
    *rope({"q": HEADS}, "out_q", lambda q: [by_frequencies(q)]),
    *rope(
        {"q": floats(3, 2, 2, 4), "k": floats(3, 2, 1, 4), "v": floats(3, 2, 1, 4)},
        "out_q out_k out_v",
        lambda *each: [
            by_frequencies(np.ascontiguousarray(x.swapaxes(0, 1)), 50.0).swapaxes(0, 1) for x in each
        ],
        time_major=True,
        rotary_emb_base=50.0,
    ),
    *rope(
        {"q": HEADS, "sin": floats(3, 4), "cos": floats(3, 4)},
        "out_q",
        lambda q, sin, cos: [turned(q, sin[:, None], cos[:, None], neighbours=True)],
    ),
    *rope(
        {
            "q": HEADS,
            "sin": floats(1, 5, 1, 4),
            "cos": floats(1, 5, 1, 4),
            "position_ids": ints(2, 3, low=0, high=5),
        },
        "out_q",
        lambda q, sin, cos, at: [turned(q, sin[0][at], cos[0][at], neighbours=False)],
        use_neox_rotary_style=False,
    ),
    pir_case("fused_rotary_position_embedding", floats(1, 2, 1, 3)).fails("must be even"),
]


# A bias, a dropout or a residual, and then an activation or a normalization.


def gelu(x):
    return x * (1 + erf(x / np.sqrt(2))) / 2


def standardized(x, epsilon, axes=-1):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def over_rms(x, epsilon, axes=-1):
    return x / np.sqrt((x * x).mean(axes, keepdims=True) + epsilon)


def normed(x=X, bias=None, residual=None, weight=None, shift=None):
    return {"x": x, "bias": bias, "residual": residual, "norm_weight": weight, "norm_bias": shift}


def dropped(sample):
    return sample.skip("recorded", *PADDLES, why="it is random")


LAST = {"epsilon": 0.125, "begin_norm_axis": 2}
HALF = {"p": 0.5, "is_test": False, "mode": "upscale_in_train", "seed": 3, "fix_seed": True}

SAMPLES += [
    *both("fused_bias_act", {"x": X, "bias": VECTOR}, "out", lambda x, b: [gelu(x + b)]),
    *both("fused_bias_act", {"x": X}, "out", lambda x: [gelu(x[..., :2]) * x[..., 2:]], act_method="geglu"),
    *both(
        "fused_bias_act",
        {"x": X},
        "out",
        lambda x: [x[..., :2] * expit(x[..., :2]) * x[..., 2:]],
        act_method="swiglu",
        quant_scale=0.0,
    ),
    case("fused_bias_act", {"x": X}, quant_scale=0.5).fails("'quant_scale' must not be positive"),
    pir_case("fused_bias_act", ints(2, 4, dtype="int32"), None, VECTOR).fails("quantised"),
    *both(
        "fused_dropout_add",
        {"x": X, "y": X},
        "out",
        lambda x, y: [x * 0.75 + y],
        p=0.25,
        is_test=True,
        mode="downgrade_in_infer",
    ),
    dropped(case("fused_dropout_add", {"x": X, "y": X, "seed_tensor": given([5], "int32")}, **HALF)),
    *both(
        "fused_bias_residual_layernorm",
        normed(X, VECTOR, X, VECTOR, VECTOR),
        "out residual_out",
        lambda x, b, r, w, s: [standardized(x + b + r / 2, 0.125) * w + s, x + b + r / 2],
        residual_alpha=0.5,
        quant_scale=0.0,
        **LAST,
    ),
    *both(
        "fused_bias_residual_layernorm",
        normed(X, VECTOR, X),
        "out",
        lambda x, b, r: [x + b + r],
        residual_alpha=1.0,
        **LAST,
    ),
    *both(
        "rms_norm",
        normed(X, VECTOR, X, VECTOR, VECTOR),
        "out residual_out",
        lambda x, b, r, w, s: [over_rms(x + b + r, 0.125) * w + s, x + b + r],
        "fused_rms_norm_quant",
        quant_scale=0.0,
        **LAST,
    ),
    *both(
        "rms_norm",
        normed(weight=floats(12)),
        "out",
        lambda x, w: [over_rms(x, 0.25, (1, 2)) * w.reshape(3, 4)],
        "fused_rms_norm_quant",
        epsilon=0.25,
        begin_norm_axis=1,
    ),
    case("rms_norm", {"x": X, "bias": VECTOR, "norm_weight": VECTOR}, **LAST).fails("without a residual"),
    *both(
        "fused_bias_dropout_residual_layer_norm",
        {"X": X, "Residual": X, "Bias": VECTOR, "LnScale": VECTOR, "LnBias": VECTOR},
        "Y BiasDropoutResidualOut",
        lambda x, r, b, w, s: [standardized(x + b + r, 2**-10) * w + s, x + b + r],
        dropout_rate=0.25,
        is_test=True,
        dropout_fix_seed=False,
        dropout_seed=2,
        dropout_implementation="upscale_in_train",
        ln_epsilon=2**-10,
    ),
]

# Top-p sampling, where only one column can be drawn. tests/ops/test_distributions.py has the other cases.

CHANCES = given([[0.1, 0.7, 0.2], [0.3, 0.1, 0.6]])


def likeliest(x, *_):
    return x.max(1, keepdims=True), x.argmax(1, keepdims=True)


def certain(sample, formula=likeliest):
    return sample.expect(formula, why=NO_KERNEL)


SAMPLES += [
    certain(case("top_p_sampling", {"x": CHANCES, "ps": given([[0.5], [0.0]])}, "out ids", seed=4)),
    certain(
        case("top_p_sampling", {"x": CHANCES, "ps": given([1, 1]), "threshold": given([0.5, 0.9])}, "out ids")
    ),
    certain(
        pir_case("top_p_sampling", CHANCES, given([0.5, 0.5]), k=2),
        lambda x, _: (*likeliest(x), -np.sort(-x)[:, :2], np.argsort(-x)[:, :2]),
    ),
    pir_case("top_p_sampling", CHANCES, given([1, 1]), None, given([1, 2], "int64")).fails("topp_seed"),
]


def random_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(3)] + [2 * rng.randint(1, 3)]
    return rng.choice(rope({"q": floats(*shape)}, "out_q", lambda q: [by_frequencies(q)]))
