"""Has Paddle 3 itself write a `model.json` in FOLDER. Run it with that Python.

save_with_paddle3.py translation FOLDER     from the model.pdmodel there, by Paddle's own translator
save_with_paddle3.py network FOLDER         a small network, with inputs.npz and expected.npz
"""

import sys
from pathlib import Path

import numpy as np
import paddle
from paddle import nn


def translation(folder: Path) -> None:
    paddle.enable_static()
    desc = paddle.base.core.ProgramDesc((folder / "model.pdmodel").read_bytes())
    paddle.base.core.serialize_pir_program(paddle.pir.translate_to_pir(desc), str(folder / "model.json"))


def network(folder: Path) -> None:
    paddle.seed(0)
    layers = nn.Sequential(
        nn.Conv2D(3, 4, 3, padding=1),
        nn.GroupNorm(2, 4),
        nn.LeakyReLU(0.1),
        nn.MaxPool2D(2),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.AvgPool2D(2),
        nn.Upsample(scale_factor=1.5),
        nn.LayerNorm(6),
    )
    layers.eval()
    x = np.random.default_rng(0).standard_normal((2, 3, 8, 8)).astype("float32")
    np.savez(folder / "inputs.npz", x=x)
    np.savez(folder / "expected.npz", layers(paddle.to_tensor(x)).numpy())
    paddle.jit.save(layers, str(folder / "model"), [paddle.static.InputSpec([None, 3, 8, 8], name="x")])


if __name__ == "__main__":
    {"translation": translation, "network": network}[sys.argv[1]](Path(sys.argv[2]))
