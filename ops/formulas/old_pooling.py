"""Average pooling in Paddle 1.x, which divides by the whole window also where that passes the padding."""

from collections.abc import Mapping
from typing import Any

from pirtool.ops.notation.terms import Term, pd


def padding_to_fit(attrs: Mapping[str, Any]) -> list[tuple[int, int]] | None:
    """For each spatial axis, the zeros that keep every window inside. None if no window passes them."""
    sizes, paddings = attrs["ksize"], attrs["paddings"]
    is_plain = attrs["padding_algorithm"] == "EXPLICIT" and not (attrs["global_pooling"] or attrs["adaptive"])
    if attrs["pooling_type"] != "avg" or attrs["exclusive"] or not is_plain or not isinstance(sizes, list):
        return None
    both = paddings if len(paddings) == 2 * len(sizes) else [each for each in paddings for _ in range(2)]
    fitted = [
        (before, after + (stride - 1) * attrs["ceil_mode"])
        for before, after, stride in zip(both[::2], both[1::2], attrs["strides"], strict=False)
    ]
    return fitted if any(after > before for before, after in fitted) else None


def average_of_whole_windows(x: Term, padding: list[tuple[int, int]], attrs: Mapping[str, Any]) -> Term:
    is_last = attrs["data_format"] in ("NHWC", "NDHWC")
    pairs = [(0, 0), *padding, (0, 0)] if is_last else [(0, 0), (0, 0), *padding]
    padded = pd.pad(x, 0.0, paddings=[size for pair in pairs for size in pair])
    settings = {"strides": attrs["strides"], "paddings": [0] * len(padding), "pooling_type": "avg"}
    settings |= {"data_format": attrs["data_format"]} if is_last else {}
    if len(padding) == 2:
        return pd.pool2d(padded, attrs["ksize"], **settings)
    return pd.pool3d(padded, kernel_size=attrs["ksize"], **settings)
