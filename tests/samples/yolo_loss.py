from dataclasses import replace

from tests.long_composites import apart
from tests.sampling import Data, case, floats, ints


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


SAMPLES = apart(
    yolo_loss(2, 2, 6, [2, 1], 3, True, ignore_thresh=0.3, scale_x_y=1.2),
    yolo_loss(1, 3, 4, [0, 1, 2], 1, False, "float64", use_label_smooth=False),
    yolo_loss(1, 2, 2, [3], 1, False).fails("anchor_mask must pick anchors"),
)


def random_sample(rng):
    sizes = rng.randint(1, 2), rng.randint(1, 3), rng.randint(1, 6)
    attrs = {
        "ignore_thresh": rng.uniform(0.1, 0.7),
        "use_label_smooth": rng.random() < 0.5,
        "scale_x_y": rng.choice([1.0, 1.1]),
    }
    return yolo_loss(
        *sizes, rng.sample(range(3), rng.randint(1, 3)), rng.randint(1, 3), rng.random() < 0.5, **attrs
    )
