import json
import math
from dataclasses import replace

import numpy as np

from pirtool.ops.notation.terms import emit
from tests.sampling import (
    case,
    fixed,
    floats,
    pir_case,
    pir_program_case,
    program_case,
    setting,
    weight,
)

NO_HALF = "Paddle has no float16 kernel on the CPU"
OWN_OUTPUTS = ("Y", "SavedMean", "SavedVariance", "ReserveSpace")
RUNNING = "Y Mean Variance"
TRAINING = f"{RUNNING} SavedMean SavedVariance"


def affine(x, length, dtype="float32", slots="Scale Bias"):
    return {"X": floats(*x, dtype=dtype)} | {slot: floats(length, dtype=dtype) for slot in slots.split()}


def statistics(length, dtype="float32", role=weight):
    return {
        "Mean": role(floats(length, dtype=dtype)),
        "Variance": role(floats(length, low=0.2, dtype=dtype)),
    }


def batch_norm(x, channels, outputs, dtype="float32", slots="Scale Bias", /, more=None, **attrs):
    inputs = affine(x, channels, dtype, slots) | statistics(channels, dtype) | (more or {})
    op = {
        "type": "batch_norm",
        "inputs": {slot: slot for slot in inputs},
        "outputs": {"MeanOut": "Mean", "VarianceOut": "Variance"} | {slot: slot for slot in OWN_OUTPUTS},
        "attrs": attrs,
    }
    return program_case("batch_norm", json.dumps({"ops": [op], "fetch": outputs.split()}), **inputs)


def in_pir(name, results, x, slots="Scale Bias", role=weight, **attrs):
    """Paddle leaves some results unset, so only the first few are fetched."""

    def body(builder, X, Mean, Variance, Scale=None, Bias=None):
        return emit(name, X, Mean, Variance, Scale, Bias, **attrs)[:results]

    data = affine(x, x[1], slots=slots) | statistics(x[1], role=role)
    return replace(pir_program_case(name, body, **data), description=f"{name}{attrs}[:{results}]")


def half_layer_norm(x, scale):
    wide = x.astype("float32")
    mean, variance = wide.mean(1), wide.var(1)
    out = (wide - mean[:, None]) / np.sqrt(variance[:, None] + 1e-5) * scale
    return out.astype("float16"), mean, variance


def rms_norm(x, shape, dtype="float32", scaled=True, **attrs):
    def formula(x, scale=1):
        rows = x.astype("float64").reshape(*x.shape[: -len(shape)], -1)
        root = np.sqrt(np.square(rows).mean(-1) + attrs.get("epsilon", 1e-5))
        y = (rows / root[..., None]).reshape(x.shape) * scale
        return y.astype(dtype), (1 / root).astype(np.promote_types(dtype, "float32"))

    operands = floats(*x, dtype=dtype), floats(*shape, dtype=dtype) if scaled else None
    sample = pir_case("rms_norm", *operands, normalized_shape=shape, **attrs)
    return sample.expect(formula, why="Paddle has no CPU kernel")


SAMPLES = [
    batch_norm([2, 3, 4, 2], 3, RUNNING, is_test=True, epsilon=1e-3),
    batch_norm([2, 2, 2, 3], 3, RUNNING, "float64", use_global_stats=True, data_layout="NHWC"),
    batch_norm([4, 3], 3, RUNNING, "float32", "", use_global_stats=True),
    batch_norm([2, 3, 4, 2], 3, TRAINING, momentum=0.7),
    batch_norm(
        [3, 2, 3], 3, TRAINING, "float64", is_test=True, trainable_statistics=True, data_layout="NHWC"
    ),
    batch_norm([2, 2, 2, 1, 3], 2, TRAINING, "float32", "Bias"),
    batch_norm([4, 3], 3, TRAINING),
    batch_norm([1, 3], 3, TRAINING),
    batch_norm([3, 2, 2], 2, TRAINING, more={"MomentumTensor": setting([0.2], "float32")}),
    batch_norm([3, 2, 2], 2, TRAINING, more=statistics(2, role=fixed)),
    in_pir("batch_norm_", 1, [2, 3, 2, 2], is_test=True, use_global_stats=True),
    in_pir("batch_norm_", 1, [2, 3, 2, 2]),
    in_pir("batch_norm_", 5, [3, 2, 2], role=fixed, momentum=0.6),
    in_pir("batch_norm_", 1, [2, 3, 2], "", is_test=True),
    in_pir("batch_norm_", 1, [2, 3, 2], is_test=True, epsilon=0.1),
    in_pir("batch_norm", 5, [2, 3, 2]),
    batch_norm([2, 3, 4], 4, RUNNING, is_test=True).fails("the length of mean differ: 3 and 4"),
    case("layer_norm", affine([2, 3, 4], 4), "Y Mean Variance", begin_norm_axis=2, epsilon=1e-3),
    case("layer_norm", affine([2, 3, 4], 12, "float64"), "Y Mean Variance"),
    case("layer_norm", affine([3, 16], 16, slots=""), "Y Mean Variance"),
    case("layer_norm", affine([3, 5], 5, slots="Bias")),
    pir_case("layer_norm", floats(2, 3, 2), floats(6)),
    pir_case("layer_norm", floats(2, 8, dtype="float16"), floats(8)).expect(half_layer_norm, why=NO_HALF),
    case("layer_norm", affine([2, 3], 3), begin_norm_axis=2).fails("must be from 1 to 1, found 2"),
    case("group_norm", affine([2, 4, 3, 2], 4), "Y Mean Variance", groups=2, epsilon=0.01),
    case("group_norm", affine([2, 3, 2, 6], 6, "float64"), "Y Mean Variance", groups=3, data_layout="NHWC"),
    case("group_norm", affine([2, 4, 5], 4, slots=""), groups=1),
    pir_case("group_norm", floats(2, 6), floats(6), floats(6), groups=2),
    case("group_norm", affine([2, 4, 3], 4), groups=3).fails("groups must divide the 4 channels"),
    case("instance_norm", affine([2, 3, 2, 3], 3), "Y SavedMean SavedVariance", epsilon=0.01),
    case("instance_norm", affine([2, 2, 5], 2, "float64", ""), "Y SavedMean SavedVariance"),
    case("instance_norm", affine([2, 3], 3)),
    rms_norm([2, 3, 4], [4]),
    rms_norm([2, 3, 4], [3, 4], "float64", epsilon=0.1),
    rms_norm([3, 5], [5], scaled=False),
    rms_norm([2, 8], [8], "float16"),
    rms_norm([4], [4]).fails("some axes of x but not all"),
    rms_norm([2, 3], []).fails("some axes of x but not all"),
    rms_norm([2, 3], [4], scaled=False).fails("the last axes of x and normalized_shape"),
    pir_case("rms_norm", floats(2, 3, 4), floats(12), normalized_shape=[3, 4]).fails("the shape of scale"),
    case("lrn", {"X": floats(2, 4, 2, 3)}, "Out MidOut", alpha=0.3),
    case("lrn", {"X": floats(1, 2, 2, 4)}, "Out MidOut", n=3, k=1.5, alpha=0.2, beta=0.6, data_format="NHWC"),
    case("lrn", {"X": floats(1, 4, 2, 2)}, n=4).fails("n must be positive and odd"),
    case("affine_channel", affine([2, 3, 2, 4], 3), data_layout="NCHW"),
    case("affine_channel", affine([2, 3, 2, 4], 4, "float64"), data_layout="NHWC"),
    case("affine_channel", affine([2, 3, 2, 4], 4)),
    case("affine_channel", affine([2, 3], 3), data_layout="NCHW"),
    case("affine_channel", affine([2, 3], 1)).fails("the length of Scale differ: 3 and 1"),
]


SAMPLES += [
    pir_case("lrn", floats(2, 4, 2, 2), n=3, alpha=0.25),
    pir_case("affine_channel", floats(2, 3, 2, 2), floats(3), floats(3), data_layout="NCHW"),
]


def random_sample(rng):
    type = rng.choice(
        ["batch_norm"] * 2 + ["layer_norm", "group_norm", "instance_norm", "lrn", "affine_channel"]
    )
    rank = 4 if type == "lrn" else rng.randint(2, 5)
    x = [rng.randint(1, 3), *(rng.choice([1, 3, 4]) for _ in range(rank - 1))]
    layout, dtype = rng.choice(["NCHW", "NHWC"]), rng.choice(["float32", "float64"])
    channels = x[1] if layout == "NCHW" else x[-1]
    slots, epsilon = rng.choice(["Scale Bias"] * 3 + ["Scale", "Bias", ""]), rng.choice([1e-3, 5e-4])
    if type == "batch_norm":
        mode = {name: rng.random() < 0.4 for name in ("is_test", "use_global_stats", "trainable_statistics")}
        is_fixed = mode["use_global_stats"] or (mode["is_test"] and not mode["trainable_statistics"])
        if is_fixed and not mode["use_global_stats"]:
            slots = "Scale Bias"  # Paddle 2.6 reads both in this mode, given or not
        attrs = {"data_layout": layout, "epsilon": epsilon, "momentum": rng.random(), **mode}
        return batch_norm(x, channels, RUNNING if is_fixed else TRAINING, dtype, slots, **attrs)
    if type == "layer_norm":
        axis = rng.randint(1, rank - 1)
        inputs = affine(x, math.prod(x[axis:]), dtype, slots)
        return case(type, inputs, "Y Mean Variance", begin_norm_axis=axis, epsilon=epsilon)
    if type == "group_norm":
        groups = rng.choice([n for n in (1, 2, 3, 4) if channels % n == 0])
        inputs = affine(x, channels, dtype, slots)
        return case(type, inputs, "Y Mean Variance", groups=groups, data_layout=layout, epsilon=epsilon)
    if type == "instance_norm":
        return case(type, affine(x, x[1], dtype, slots), "Y SavedMean SavedVariance", epsilon=epsilon)
    if type == "lrn":
        attrs = {name: rng.uniform(0.2, 2) for name in ("k", "alpha", "beta")}
        return case(
            type, {"X": floats(*x)}, "Out MidOut", n=rng.choice([1, 3, 5]), data_format=layout, **attrs
        )
    return case(type, affine(x, channels, dtype), data_layout=layout)
