from tests.sampling import case, floats, ints, pir_case, setting

RANKS = {"nearest": [4, 4, 5], "linear": [3], "bilinear": [4], "bicubic": [4], "trilinear": [5]}
LONE = "it takes the first element for a lone sample"
CENTRED = {"align_corners": False, "align_mode": 0}


def resize(type, x, inputs=None, **attrs):
    return case(type, {"X": x} | (inputs or {}), interp_method=type.partition("_")[0], **attrs)


def pir_resize(method, x, *settings, **attrs):
    return pir_case(f"{method}_interp", x, *settings, interp_method=method, **attrs)


def scales(*values):
    return setting(values, "float32")


def every_setting(type, shape):
    """Each source of the size, with those that it overrules."""
    count = len(shape) - 2
    attrs = {"out_d": 3, "out_h": 2, "out_w": 6, "scale": [2.0] * count if type.endswith("_v2") else 2.0}
    slots = {"Scale": scales(1.5), "OutSize": setting([3, 4, 2][:count])}
    slots["SizeTensor"] = [setting([size]) for size in [4, 2, 5][:count]]
    return resize(type, floats(*shape), slots, data_layout="NHWC", align_corners=False, align_mode=0, **attrs)


SAMPLES = [
    every_setting("nearest_interp_v2", (1, 2, 3, 2, 2)),
    every_setting("linear_interp_v2", (2, 3, 2)),
    every_setting("bilinear_interp_v2", (1, 3, 4, 2)),
    every_setting("bicubic_interp_v2", (1, 3, 4, 2)),
    every_setting("trilinear_interp_v2", (1, 2, 3, 2, 2)),
    every_setting("nearest_interp", (1, 3, 4, 2)),
    every_setting("bilinear_interp", (1, 3, 4, 2)),
    every_setting("bicubic_interp", (1, 3, 4, 2)),
    every_setting("linear_interp", (2, 3, 2)),
    every_setting("trilinear_interp", (1, 2, 3, 2, 2)),
    resize("bicubic_interp", floats(1, 1, 3, 5), scale=1.5, align_corners=False),
    resize("linear_interp", floats(1, 2, 5), scale=1.5, align_corners=False, align_mode=0),
    resize("linear_interp", floats(1, 2, 4), out_w=1, align_corners=False, align_mode=0),
    resize("trilinear_interp", floats(1, 1, 2, 3, 3), scale=0.7, align_corners=False, align_mode=0),
    resize("nearest_interp_v2", floats(2, 2, 2, 3), scale=[2.0, 3.0], align_corners=False),
    resize("nearest_interp_v2", ints(1, 1, 3, 4), out_h=5, out_w=7),
    resize("nearest_interp_v2", floats(1, 1, 14, 26), out_h=46, out_w=22, align_corners=False),
    resize("nearest_interp_v2", floats(1, 1, 10, 20), scale=[0.7, 1.7], align_corners=False),
    resize("nearest_interp_v2", floats(1, 1, 10, 2), {"Scale": scales(0.7, 2.5)}, align_corners=False),
    resize("bilinear_interp_v2", floats(2, 1, 3, 4, dtype="float64"), out_h=5, out_w=3),
    resize("bilinear_interp_v2", floats(1, 1, 3, 2, dtype="float16"), out_h=1, out_w=3, scale=[4.0]),
    resize("bilinear_interp_v2", ints(1, 2, 3, 3, low=250, high=256, dtype="uint8"), out_h=7, out_w=6),
    resize("bilinear_interp_v2", floats(1, 1, 3, 4), scale=[1.25, 1.5], align_corners=False),
    resize("bilinear_interp_v2", floats(1, 1, 3, 2), scale=[1.25, 1.25], align_corners=False),
    resize(
        "bilinear_interp_v2",
        floats(1, 1, 3, 4),
        {"OutSize": setting([5, 6])},
        scale=[2.0, 2.0],
        align_corners=False,
    ),
    resize("bicubic_interp_v2", floats(1, 2, 4, 3), out_h=3, out_w=7),
    resize("linear_interp_v2", floats(1, 2, 4), out_w=1, align_corners=False, align_mode=0),
    resize(
        "trilinear_interp_v2",
        floats(1, 1, 3, 3, 3),
        scale=[0.5, 1.25, 1.25],
        align_corners=False,
        align_mode=0,
    ),
    resize("linear_interp_v2", floats(1, 2, 4), {"OutSize": setting([1])}, **CENTRED),
    resize("linear_interp_v2", floats(1, 2, 3), {"Scale": scales(0.4)}, **CENTRED),
    resize("trilinear_interp_v2", floats(1, 1, 3, 4, 1), {"OutSize": setting([1, 3, 1])}, **CENTRED),
    resize("trilinear_interp_v2", floats(1, 1, 1, 3, 2), {"Scale": scales(1.5, 1.25, 1.25)}, **CENTRED),
    resize("nearest_interp", floats(1, 2, 2, 3), scale=2.0),
    resize("nearest_interp", floats(1, 1, 3, 5), {"Scale": scales(1.5)}, align_corners=False),
    resize("bilinear_interp", floats(1, 1, 3, 5), scale=1.5, align_corners=False, align_mode=0),
    resize(
        "bilinear_interp", floats(1, 1, 3, 4), {"OutSize": setting([5, 6])}, scale=2.0, align_corners=False
    ),
    case("nearest_interp_v2", {"X": floats(1, 1, 2, 2)}, out_h=3, out_w=3),
    case("bilinear_interp_v2", {"X": floats(1, 1, 2, 2)}, out_h=3, out_w=3, interp_method="bicubic"),
    case("bilinear_interp", {"X": floats(1, 1, 2, 2)}, out_h=3, out_w=3, interp_method="nearest"),
    pir_resize("bilinear", floats(1, 2, 3, 2), None, [setting(4, "int64"), setting(5, "int64")]),
    pir_resize("bilinear", floats(0, 2, 3, 2), scale=[2.0, 2.0]).skip(
        "gradient", "paddle-2.6.2", "paddle-3.0.0", why="only Paddle 3.3 resizes an empty batch"
    ),
    pir_resize("nearest", floats(1, 1, 10, 20), scale=[0.7, 1.7]),
    pir_resize("linear", floats(1, 2, 4), out_w=1).skip("paddle-3.0.0", why=LONE),
    pir_resize("trilinear", floats(1, 1, 3, 2, 2), scale=[0.5, 1.5, 2.0]).skip("paddle-3.0.0", why=LONE),
    pir_resize("linear", floats(1, 2, 4), setting([1])).skip("paddle-3.0.0", why=LONE),
    pir_resize("trilinear", floats(1, 1, 3, 3, 2), None, None, scales(0.4, 1.25, 1.25)).skip(
        "paddle-3.0.0", why=LONE
    ),
    pir_resize("trilinear", floats(1, 1, 1, 3, 2), None, None, scales(1.5, 1.25, 1.25)),
    resize("nearest_interp", floats(1, 1, 2, 2), {"Scale": scales(2, 3)}).fails("Scale must hold one number"),
    resize("bilinear_interp_v2", floats(1, 2, 3), out_w=2).fails("must have rank 4"),
    resize("bilinear_interp_v2", ints(1, 1, 2, 2), out_h=3, out_w=3).fails("needs floating-point data"),
    resize("nearest_interp_v2", floats(1, 1, 2, 2)).fails("output size must be positive"),
    resize("nearest_interp_v2", floats(1, 1, 2, 2), scale=[2.0, -1.0]).fails("scales must be positive"),
    resize("nearest_interp_v2", floats(1, 1, 2, 2), {"OutSize": setting([3])}).fails("must hold 2 numbers"),
    resize("nearest_interp", floats(1, 1, 2, 2), scale=2.0, data_layout="HWCN").fails("one of NCHW, NHWC"),
]


def random_sample(rng):
    method = rng.choice(list(RANKS))
    is_first_version = rng.random() < 0.35
    count = 2 if is_first_version else rng.choice(RANKS[method]) - 2
    old = [rng.choice([1, 2, 3, 4, 5, 7, 10]) for _ in range(count)]
    factors = [rng.choice([f for f in (0.5, 0.7, 1.0, 1.1, 1.25, 1.7, 2.0, 2.3) if n * f >= 1]) for n in old]
    factors = [max(factors)] * count if is_first_version else factors
    new = [rng.randint(1, 9) for _ in old]
    layout = rng.choice(["NCHW", "NHWC"])
    shape = [rng.randint(1, 2), *([2, *old] if layout == "NCHW" else [*old, 2])]
    attrs = {"data_layout": layout, "align_corners": rng.random() < 0.3, "align_mode": rng.randint(0, 1)}
    inputs = {}
    source = rng.choice(["attrs", "scale", "scale", "Scale", "OutSize", "SizeTensor"])
    if source == "attrs":
        attrs |= zip(("out_d", "out_h", "out_w")[-count:], new, strict=True)
    elif source == "scale":
        attrs["scale"] = factors[0] if is_first_version else factors
    elif source == "Scale":
        inputs[source] = scales(*factors[: 1 if is_first_version else count])
    else:
        inputs[source] = setting(new) if source == "OutSize" else [setting([size]) for size in new]
    dtype = "float32" if method == "linear" else rng.choice(["float32", "float64"])
    if not is_first_version and rng.random() < 0.4:
        settings = [inputs.get(slot) for slot in ("OutSize", "SizeTensor", "Scale")]
        attrs["data_format"] = attrs.pop("data_layout")
        # In float32, since a file for older releases rounds the scales to that.
        sample = pir_resize(method, floats(*shape), *settings, **attrs)
        return sample.skip("paddle-3.0.0", why="it computes sizes and lone samples as Paddle 2.6 does")
    type = f"{method}_interp{'' if is_first_version else '_v2'}"
    return resize(type, floats(*shape, dtype=dtype), inputs, **attrs)
