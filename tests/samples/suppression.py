from tests.samples.detection import boxes
from tests.sampling import case, floats, given, setting

OUTPUTS = {
    "multiclass_nms": "Out",
    "multiclass_nms2": "Out Index",
    "multiclass_nms3": "Out Index NmsRoisNum",
    "matrix_nms": "Out Index RoisNum",
}
IN_PIXELS = {"extent": 9, "normalized": False, "background_label": -1, "nms_top_k": 5, "keep_top_k": 7}
ADAPTIVE = {"nms_threshold": 0.7, "nms_eta": 0.8}
TWINS = given([[[0, 0, 1, 1], [0, 0, 1, 1], [2, 2, 2, 2], [2, 2, 2, 2], [5, 5, 4, 4], [3, 3, 6, 6]]])


def suppress(type, inputs, **attrs):
    attrs = {"score_threshold": 0.2, "nms_top_k": -1, "keep_top_k": -1} | attrs
    return case(type, inputs, OUTPUTS[type], **attrs).skip("gradient", why="the op has no gradient rule")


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


SAMPLES = [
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


def random_sample(rng):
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
