import numpy as np

from tests.sampling import Data, case, floats, ints

VARIANCES = [0.1, 0.1, 0.2, 0.2]
DECODE = "decode_center_size"


def boxes(*shape, extent=1.0, dtype="float32"):
    """Boxes that often overlap."""

    def draw(rng):
        start = rng.uniform(0, 0.4, (*shape, 2))
        corners = np.concatenate([start, start + rng.uniform(0.2, 0.6, (*shape, 2))], axis=-1)
        return (corners * extent).astype(dtype)

    return Data(draw)


def prior_box(cells=(2, 3), dtype="float32", **attrs):
    inputs = {"Input": floats(1, 1, *cells, dtype=dtype), "Image": floats(1, 1, 9, 12, dtype=dtype)}
    return case("prior_box", inputs, "Boxes Variances", **{"variances": VARIANCES} | attrs)


def box_coder(priors, target, has_variances=False, dtype="float32", **attrs):
    inputs = {"PriorBox": boxes(priors, dtype=dtype), "TargetBox": target}
    if has_variances:
        inputs["PriorBoxVar"] = floats(priors, 4, low=0.1, high=0.5, dtype=dtype)
    return case("box_coder", inputs, **attrs)


def yolo_box(shape, dtype="float32", **attrs):
    inputs = {"X": floats(*shape, dtype=dtype), "ImgSize": ints(shape[0], 2, low=8, high=30, dtype="int32")}
    return case("yolo_box", inputs, "Boxes Scores", **attrs)


SAMPLES = [
    prior_box(min_sizes=[2.0, 3.0], max_sizes=[4.0, 9.0], aspect_ratios=[2.0, 0.5, 1.0, 3.0]),
    prior_box(
        dtype="float64",
        min_sizes=[2.0],
        max_sizes=[5.0],
        aspect_ratios=[2.0],
        flip=False,
        clip=False,
        step_w=3.0,
        step_h=5.0,
        offset=0.25,
        min_max_aspect_ratios_order=True,
    ),
    prior_box(min_sizes=[2.0], step_w=3.0),
    prior_box(min_sizes=[2.0], max_sizes=[3.0, 4.0]).fails("max_sizes must be empty or hold 1"),
    box_coder(3, boxes(2), has_variances=True),
    box_coder(2, boxes(3, extent=9), variance=VARIANCES, box_normalized=False),
    box_coder(3, floats(2, 3, 4), variance=VARIANCES, code_type=DECODE, box_normalized=False),
    box_coder(2, floats(2, 3, 4, dtype="float64"), True, "float64", code_type=DECODE, axis=1),
    box_coder(2, floats(1, 2, 4), code_type=DECODE),
    box_coder(2, floats(1, 3, 4), code_type=DECODE).fails("numbers of target boxes and prior boxes"),
    box_coder(2, boxes(2), has_variances=True, variance=VARIANCES).fails("found both"),
    yolo_box((2, 14, 2, 3), anchors=[10, 13, 16, 30], class_num=2, conf_thresh=0.4, downsample_ratio=8),
    yolo_box(
        (2, 14, 2, 1),
        anchors=[4, 6, 9, 7],
        clip_bbox=False,
        scale_x_y=1.05,
        iou_aware=True,
        iou_aware_factor=0.4,
    ),
    yolo_box((1, 7, 2, 2), anchors=[4, 6]).fails("need 6 channels"),
]


def random_sample(rng):
    dtype = rng.choice(["float32", "float64"])
    a, b, c, d, e = (rng.randint(1, 3) for _ in range(5))
    flags = [rng.random() < 0.5 for _ in range(4)]
    kind = rng.choice(["prior", "coder", "yolo"])
    if kind == "prior":
        smallest = [rng.uniform(1, 5) for _ in range(c)]
        return prior_box(
            (a, b),
            dtype,
            min_sizes=smallest,
            max_sizes=[size + rng.uniform(1, 4) for size in smallest] if flags[0] else [],
            aspect_ratios=rng.choices([0.5, 1.0, 2.0, 3.0, 1 / 3], k=d),
            flip=flags[1],
            clip=flags[2],
            step_w=rng.choice([0.0, 2.5]),
            step_h=rng.choice([0.0, 4.0, 3.0]),
            offset=rng.random(),
            min_max_aspect_ratios_order=flags[3],
        )
    if kind == "coder":
        variance = VARIANCES if flags[0] and not flags[1] and dtype == "float32" else []
        attrs = {"variance": variance, "box_normalized": flags[2]}
        if rng.random() < 0.4:
            return box_coder(a, boxes(b, dtype=dtype), flags[1], dtype, **attrs)
        target = floats(a, b, 4, dtype=dtype)
        return box_coder(
            a if flags[3] else b, target, flags[1], dtype, code_type=DECODE, axis=int(flags[3]), **attrs
        )
    return yolo_box(
        (a, b * (5 + c + flags[0]), d, e),
        dtype,
        anchors=[rng.randint(2, 30) for _ in range(2 * b)],
        class_num=c,
        conf_thresh=rng.random() * 0.6,
        downsample_ratio=rng.choice([8, 16, 32]),
        clip_bbox=flags[1],
        scale_x_y=rng.choice([1.0, 1.05, 2.0]),
        iou_aware=flags[0],
        iou_aware_factor=rng.random(),
    )
