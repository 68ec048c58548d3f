"""Has Paddle export small networks, without weights. Run it with the Python of Paddle 2.6 and of Paddle 3.

export_twins.py FOLDER      writes FOLDER/NAME.pdmodel or NAME.json, as in fixtures/twins
"""

import sys
import tempfile
import zlib  # noqa: F401 (Paddle 2.6.2 can crash in zlib unless it is loaded first)
from pathlib import Path

import paddle
from paddle import nn
from paddle.nn import functional


class Gated(nn.Layer):
    """An inverted residual with a gate, as in MobileNetV3."""

    def __init__(self):
        super().__init__()
        self.widen = nn.Sequential(nn.Conv2D(4, 8, 1, bias_attr=False), nn.BatchNorm2D(8), nn.Hardswish())
        self.mix = nn.Sequential(nn.Conv2D(8, 8, 3, padding=1, groups=8), nn.BatchNorm2D(8), nn.ReLU6())
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2D(1), nn.Conv2D(8, 8, 1), nn.Hardsigmoid())
        self.narrow = nn.Conv2D(8, 4, 1)

    def forward(self, x):
        y = self.mix(self.widen(x))
        return x + self.narrow(y * self.gate(y))


class Shuffled(nn.Layer):
    def __init__(self):
        super().__init__()
        self.branch = nn.Sequential(nn.Conv2D(2, 2, 3, padding=1), nn.BatchNorm2D(2), nn.Swish())

    def forward(self, x):
        kept, changed = paddle.split(x, 2, axis=1)
        joined = paddle.concat([kept, self.branch(changed)], axis=1)
        return joined.reshape([0, 2, 2, 8, 8]).transpose([0, 2, 1, 3, 4]).reshape([0, 4, 8, 8])


class Resized(nn.Layer):
    def __init__(self):
        super().__init__()
        self.down = nn.Conv2D(4, 4, 3, 2, 1)

    def forward(self, x):
        return x + functional.interpolate(self.down(x), scale_factor=2, mode="bilinear")


def classifier():
    layers = nn.Conv2D(4, 4, 3), nn.ReLU(), nn.MaxPool2D(2), nn.Flatten(), nn.Linear(36, 5), nn.Softmax()
    return nn.Sequential(*layers)


def decoder():
    return nn.Sequential(nn.Conv2DTranspose(4, 4, 2, 2), nn.BatchNorm2D(4), nn.ReLU(), nn.GroupNorm(2, 4))


def without_paths(data):
    """Take the Python stack off each op of a `.pdmodel`, since it names files of this machine."""
    desc = paddle.base.core.ProgramDesc(data)
    for index in range(desc.block(0).op_size()):
        desc.block(0).op(index).remove_attr("op_callstack")
    desc.flush()
    return desc.serialize_to_string()


IMAGE, TOKENS = [None, 4, 8, 8], [None, None, 8]
NETWORKS = {
    "classifier": (classifier, IMAGE),
    "decoder": (decoder, IMAGE),
    "encoder": (lambda: nn.TransformerEncoderLayer(8, 2, 16, activation="gelu"), TOKENS),
    "gated": (Gated, IMAGE),
    "resized": (Resized, IMAGE),
    "shuffled": (Shuffled, IMAGE),
}

if __name__ == "__main__":
    suffix = ".pdmodel" if paddle.__version__.startswith("2.") else ".json"
    for name, (make, shape) in NETWORKS.items():
        with paddle.utils.unique_name.guard(), tempfile.TemporaryDirectory() as scratch:
            (network := make()).eval()
            spec = [paddle.static.InputSpec(shape, "float32", "x")]
            paddle.jit.save(
                paddle.jit.to_static(network, input_spec=spec, full_graph=True), f"{scratch}/model"
            )
            data = Path(scratch, f"model{suffix}").read_bytes()
            Path(sys.argv[1], name + suffix).write_bytes(data if suffix == ".json" else without_paths(data))
