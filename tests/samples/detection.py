"""Boxes, proposals and their suppression, as in `paddle.vision.ops`."""

from dataclasses import replace

import numpy as np

from tests.samples.vision import regions
from tests.sampling import Data, case, floats, given, ints, setting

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


def random_detection_sample(rng):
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


def anchors(height, width, **attrs):
    attrs = {"variances": [0.1, 0.1, 0.2, 0.3]} | attrs
    return case("anchor_generator", {"Input": floats(1, 1, height, width)}, "Anchors Variances", **attrs)


SAMPLES += [
    anchors(2, 3, anchor_sizes=[32, 50], aspect_ratios=[0.5, 1, 3]),
    anchors(3, 1, anchor_sizes=[10], aspect_ratios=[0.7, 2], stride=[4, 9], offset=0.25),
    anchors(1, 1, anchor_sizes=[10], aspect_ratios=[1], variances=[1]).fails("expected 4 variances"),
]


def random_anchors_sample(rng):
    stride, ratios = [rng.randint(2, 32), rng.randint(2, 32)], [rng.randint(2, 30) / 10, 1]
    return anchors(
        2, rng.randint(1, 3), anchor_sizes=[rng.randint(8, 64)], aspect_ratios=ratios, stride=stride
    )


def scattered_boxes(count, size=1.0):
    return Data(
        lambda rng: np.sort(rng.uniform(0, size, (count, 2, 2)), 1).reshape(count, 4).astype("float32")
    )


def density(cells, pixels, **attrs):
    attrs = {"fixed_sizes": [4.0, 9.0], "densities": [2, 1], "fixed_ratios": [1.0, 2.0]} | attrs
    inputs = {"Input": floats(1, 1, *cells), "Image": floats(1, 1, *pixels)}
    return case("density_prior_box", inputs, "Boxes Variances", variances=[0.1, 0.1, 0.2, 0.2], **attrs)


def decoding(count, classes, low=0, **attrs):
    inputs = {"PriorBox": scattered_boxes(count, 30), "PriorBoxVar": floats(4, low=0.1, high=1)}
    inputs |= {
        "TargetBox": floats(count, 4 * classes),
        "BoxScore": floats(count, classes, low=low, high=low + 1),
    }
    return case("box_decoder_and_assign", inputs, "DecodeBox OutputAssignBox", **attrs)


SAMPLES += [
    density((2, 3), (11, 14)),
    density((3, 2), (9, 9), clip=False, flatten_to_2d=True, step_w=7.5, step_h=4.0, offset=0.25),
    density((2, 2), (8, 8), densities=[2]).fails("equally long"),
    case("iou_similarity", {"X": scattered_boxes(3), "Y": scattered_boxes(4)}),
    case("iou_similarity", {"X": scattered_boxes(2, 9), "Y": scattered_boxes(3, 9)}, box_normalized=False),
    decoding(3, 3, box_clip=0.25),
    decoding(2, 2, low=-3),
]


def random_early_boxes_sample(rng):
    rows, columns = rng.randint(1, 4), rng.randint(2, 4)
    return rng.choice(
        [
            density((rows, columns), (rng.randint(8, 30), rng.randint(8, 30)), densities=[columns, rows]),
            case(
                "iou_similarity",
                {"X": scattered_boxes(rows), "Y": scattered_boxes(columns)},
                box_normalized=rng.random() < 0.5,
            ),
            decoding(rows, columns),
        ]
    )


def true_boxes(batch, count, dtype):
    def draw(rng):
        boxes = rng.uniform(0.05, 0.95, (batch, count, 4))
        boxes[0, -1] = 0  # padding
        return boxes.astype(dtype)

    return replace(Data(draw), role="setting")


def yolo_loss(batch, side, count, used, classes, scored, dtype="float32", **attrs):
    inputs = {
        "X": floats(batch, len(used) * (5 + classes), side, side, low=-1, high=1, dtype=dtype),
        "GTBox": true_boxes(batch, count, dtype),
        "GTLabel": ints(batch, count, low=0, high=classes, dtype="int32"),
    } | ({"GTScore": floats(batch, count, low=0.2, high=1, dtype=dtype)} if scored else {})
    attrs = {
        "anchors": [4, 6, 12, 9, 10, 16],
        "anchor_mask": used,
        "class_num": classes,
        "downsample_ratio": 8,
    } | attrs
    return case("yolov3_loss", inputs, "Loss ObjectnessMask GTMatchMask", **attrs)


SAMPLES += [
    yolo_loss(2, 2, 6, [2, 1], 3, True, ignore_thresh=0.3, scale_x_y=1.2),
    yolo_loss(1, 3, 4, [0, 1, 2], 1, False, "float64", use_label_smooth=False),
    yolo_loss(1, 2, 2, [3], 1, False).fails("anchor_mask must pick anchors"),
]


def random_yolo_loss_sample(rng):
    sizes = rng.randint(1, 2), rng.randint(1, 3), rng.randint(1, 6)
    attrs = {
        "ignore_thresh": rng.uniform(0.1, 0.7),
        "use_label_smooth": rng.random() < 0.5,
        "scale_x_y": rng.choice([1.0, 1.1]),
    }
    return yolo_loss(
        *sizes, rng.sample(range(3), rng.randint(1, 3)), rng.randint(1, 3), rng.random() < 0.5, **attrs
    )


OUTPUTS = {
    "multiclass_nms": "Out",
    "multiclass_nms2": "Out Index",
    "multiclass_nms3": "Out Index NmsRoisNum",
    "matrix_nms": "Out Index RoisNum",
}
IN_PIXELS = {"extent": 9, "normalized": False, "background_label": -1, "nms_top_k": 5, "keep_top_k": 7}
ADAPTIVE = {"nms_threshold": 0.7, "nms_eta": 0.8}
TWINS = given([[[0, 0, 1, 1], [0, 0, 1, 1], [2, 2, 2, 2], [2, 2, 2, 2], [5, 5, 4, 4], [3, 3, 6, 6]]])


def without_gradient(sample):
    return sample.skip("gradient", why="the op has no gradient")


def suppress(type, inputs, **attrs):
    attrs = {"score_threshold": 0.2, "nms_top_k": -1, "keep_top_k": -1} | attrs
    return without_gradient(case(type, inputs, OUTPUTS[type], **attrs))


def shared_boxes(type, images=2, classes=3, count=6, extent=1, dtype="float32", **attrs):
    scores = floats(images, classes, count, low=0, high=1, dtype=dtype)
    return suppress(
        type, {"BBoxes": boxes(images, count, extent=extent, dtype=dtype), "Scores": scores}, **attrs
    )


def boxes_by_class(counts, classes=3, extent=1, dtype="float32", **attrs):
    inputs = {
        "BBoxes": boxes(sum(counts), classes, extent=extent, dtype=dtype),
        "Scores": floats(sum(counts), classes, low=0, high=1, dtype=dtype),
        "RoisNum": setting(counts),
    }
    return suppress("multiclass_nms3", inputs, **attrs)


SAMPLES += [
    case("nms", {"Boxes": boxes(9)}, iou_threshold=0.3),
    case(
        "nms", {"Boxes": given([[0, 0, 2, 2], [0, 0, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1]])}, iou_threshold=0.5
    ),
    case("nms", {"Boxes": floats(3, 5)}).fails("list of corners"),
    shared_boxes("multiclass_nms", **IN_PIXELS, **ADAPTIVE),
    shared_boxes("multiclass_nms", score_threshold=1.0),
    shared_boxes("multiclass_nms2", **IN_PIXELS, **ADAPTIVE),
    shared_boxes("multiclass_nms2", score_threshold=1.0),
    shared_boxes("multiclass_nms3", dtype="float64"),
    shared_boxes("multiclass_nms3", score_threshold=1.0),
    shared_boxes("multiclass_nms3", images=1, count=9, **IN_PIXELS),
    shared_boxes("multiclass_nms3", images=1, count=9, nms_top_k=3),
    shared_boxes("multiclass_nms3", images=1, keep_top_k=4, score_threshold=1.0),
    boxes_by_class([6, 0, 2], **IN_PIXELS, **ADAPTIVE),
    suppress(
        "multiclass_nms3",
        {"BBoxes": TWINS, "Scores": given([[[0.5] * 6] * 2])},
        background_label=-1,
        keep_top_k=6,
    ),
    suppress("multiclass_nms3", {"BBoxes": floats(1, 2, 8), "Scores": floats(1, 2, 2)}).fails("polygons"),
    suppress("multiclass_nms", {"BBoxes": boxes(3, 2), "Scores": floats(3, 2)}).fails("a LoD is not read"),
    shared_boxes("matrix_nms", post_threshold=0.3),
    shared_boxes("matrix_nms", use_gaussian=True, gaussian_sigma=1.5, **IN_PIXELS),
    shared_boxes("matrix_nms", score_threshold=1.0),
    suppress(
        "matrix_nms",
        {"BBoxes": TWINS, "Scores": given([[[0.9, 0.8, 0.7, 0.6, 0.5, 0.4]]])},
        background_label=-1,
    ),
    suppress("matrix_nms", {"BBoxes": boxes(1, 3), "Scores": floats(1, 2, 4)}).fails("numbers of boxes"),
]


def random_suppression_sample(rng):
    dtype, extent = rng.choice(["float32", "float64"]), rng.choice([1, 12])
    type = rng.choice(["nms", "multiclass_nms3", *OUTPUTS])
    if type == "nms":
        return case(type, {"Boxes": boxes(rng.randint(1, 20), dtype=dtype)}, iou_threshold=rng.random())
    attrs = {
        "classes": rng.randint(1, 4),
        "dtype": dtype,
        "extent": extent,
        "normalized": extent == 1,
        "score_threshold": rng.random(),
        "nms_top_k": rng.choice([-1, 1, 4, 100]),
        "keep_top_k": rng.choice([-1, 1, 4, 100]),
        "background_label": rng.randint(-1, 1),
    }
    if type == "matrix_nms":
        attrs |= {"post_threshold": rng.random() / 2, "use_gaussian": rng.random() < 0.5}
        attrs["gaussian_sigma"] = rng.uniform(0.5, 3)
    else:
        attrs |= {"nms_threshold": rng.random(), "nms_eta": rng.choice([1.0, 0.9, 0.6])}
    if type == "multiclass_nms3" and rng.random() < 0.5:
        return boxes_by_class([rng.randint(image == 0, 7) for image in range(rng.randint(1, 3))], **attrs)
    return shared_boxes(type, rng.randint(1, 3), count=rng.randint(1, 12), **attrs)


def pixel_boxes(*shape, reach=30, size=25, dtype="float32"):
    def draw(rng):
        start = rng.uniform(-3, reach, (*shape, 2))
        return np.concatenate([start, start + rng.uniform(1, size, (*shape, 2))], -1).astype(dtype)

    return Data(draw)


def tied(*shape, dtype="float32"):
    return Data(lambda rng: (rng.randint(0, 5, shape) / 4).astype(dtype))


def proposals(images, scores=floats, dtype="float32", **changes):
    is_first = len(images[0]) == 3
    inputs = {
        "Scores": scores(len(images), 2, 3, 4, dtype=dtype),
        "BboxDeltas": floats(len(images), 8, 3, 4, dtype=dtype),
        "ImInfo" if is_first else "ImShape": given(images, dtype),
        "Anchors": pixel_boxes(3, 4, 2, dtype=dtype),
        "Variances": floats(3, 4, 2, 4, low=0.1, high=0.6, dtype=dtype),
    }
    attrs = {"pre_nms_topN": 18, "post_nms_topN": 9, "nms_thresh": 0.4, "min_size": 4.0, "eta": 1.0} | changes
    type = "generate_proposals" if is_first else "generate_proposals_v2"
    return without_gradient(case(type, inputs, "RpnRois RpnRoiProbs RpnRoisNum", **attrs))


def distribute(counts, levels=3, **attrs):
    inputs = {"FpnRois": pixel_boxes(sum(counts), size=60), "RoisNum": setting(counts)}
    outputs = f"MultiFpnRois:{levels} RestoreIndex MultiLevelRoIsNum:{levels}"
    attrs |= {"min_level": 2, "max_level": levels + 1, "refer_level": 3, "refer_scale": 20}
    return without_gradient(case("distribute_fpn_proposals", inputs, outputs, **attrs))


def collect(levels, keep, scores=floats):
    inputs = {
        "MultiLevelRois": [pixel_boxes(sum(counts)) for counts in levels],
        "MultiLevelScores": [scores(sum(counts), 1) for counts in levels],
        "MultiLevelRoIsNum": list(map(setting, levels)),
    }
    return without_gradient(case("collect_fpn_proposals", inputs, "FpnRois RoisNum", post_nms_topN=keep))


SAMPLES += [
    proposals([[40, 36], [25, 30]]),
    proposals([[40, 36]], dtype="float64", pixel_offset=False, nms_thresh=0.8, eta=0.7, post_nms_topN=-1),
    proposals([[40, 36], [2, 2]], tied),
    proposals([[40, 36]], tied, pre_nms_topN=0, post_nms_topN=0),
    proposals([[40, 36]], nms_thresh=0.0),
    proposals([[40, 36, 2.5], [25, 30, 0.6]], min_size=6.0, nms_thresh=0.9, eta=0.9),
    proposals([[40, 36, 2.5]], min_size=0.1),
    proposals([[40]]).fails("a height and a width"),
    distribute([5, 4]),
    distribute([6], levels=5, pixel_offset=False),
    case(
        "distribute_fpn_proposals",
        {"FpnRois": pixel_boxes(3), "RoisNum": setting([2])},
        "MultiFpnRois RestoreIndex",
        **dict.fromkeys(("min_level", "max_level", "refer_level", "refer_scale"), 2),
    ).fails("must add up to 3"),
    collect([[3, 2], [1, 4]], 7),
    collect([[9, 8], [4, 4], [2, 1]], 40, tied),
]


def random_proposals_sample(rng):
    counts = [rng.randint(1, 6) for _ in range(rng.randint(1, 3))]
    kind = rng.choice(["first", "second", "second", "distribute", "collect"])
    if kind == "distribute":
        return distribute(counts, rng.randint(1, 4), pixel_offset=rng.random() < 0.5)
    if kind == "collect":
        return collect([counts, counts[::-1]], 2 * sum(counts) - 1, rng.choice([floats, tied]))
    scale = [rng.choice([0.5, 1, 3])] if kind == "first" else []
    return proposals(
        [[rng.randint(5, 50), rng.randint(5, 50), *scale] for _ in counts],
        rng.choice([floats, tied]),
        pre_nms_topN=rng.choice([-1, 5, 20, 100]),
        post_nms_topN=rng.choice([0, 3, 100]),
        nms_thresh=rng.choice([0.0, 0.2, 0.7]),
        min_size=rng.choice([0.0, 3.0, 8.0]),
        eta=rng.choice([1.0, 0.8]),
        **({} if scale else {"pixel_offset": rng.random() < 0.5}),
    )


def pooled(type, shape, counts, dtype="float32", **attrs):
    inputs = {
        "X": floats(*shape, dtype=dtype),
        "ROIs": regions(sum(counts), dtype),
        "RoisNum": setting(counts),
    }
    return case(type, inputs, "Out Argmax" if type == "roi_pool" else "Out", **attrs)


SAMPLES += [
    pooled("roi_pool", (3, 2, 5, 4), [2, 0, 1], pooled_height=2, pooled_width=3),
    pooled("roi_pool", (1, 2, 4, 4), [3], "float64", pooled_height=3, spatial_scale=0.6),
    case(
        "roi_pool",
        {
            "X": floats(1, 1, 5, 5),
            "ROIs": setting([[0.5, -0.5, 2.5, 3.5], [3, 3, 1, 1], [7, 7, 9, 9]], "float32"),
            "RoisNum": setting([3]),
        },
        pooled_width=2,
    ),
    pooled("psroi_pool", (2, 12, 5, 4), [2, 1], pooled_height=2, pooled_width=3, output_channels=2),
    pooled("psroi_pool", (1, 4, 4, 4), [3], "float64", pooled_height=2, output_channels=2, spatial_scale=0.6),
    pooled("psroi_pool", (1, 3, 4, 4), [1], pooled_height=2).fails("one for each bin"),
]


def random_region_pooling_sample(rng):
    rows, columns, channels = rng.randint(1, 3), rng.randint(1, 3), rng.randint(2, 3)
    counts = [rng.randint(image == 0, 2) for image in range(rng.randint(1, 3))]
    attrs = {"pooled_height": rows, "pooled_width": columns, "spatial_scale": rng.choice([0.25, 0.7, 1.0])}
    sizes = rng.randint(1, 6), rng.randint(1, 6)
    if rng.random() < 0.5:
        return pooled("roi_pool", (len(counts), channels, *sizes), counts, **attrs)
    shape = (len(counts), channels * rows * columns, *sizes)
    return pooled("psroi_pool", shape, counts, output_channels=channels, **attrs)


SAMPLES += [
    case("polygon_box_transform", {"Input": floats(2, 4, 2, 3)}),
]


def random_sample(rng):
    return rng.choice(
        [
            random_detection_sample,
            random_anchors_sample,
            random_early_boxes_sample,
            random_yolo_loss_sample,
            random_suppression_sample,
            random_proposals_sample,
            random_region_pooling_sample,
        ]
    )(rng)
