"""Exports the benchmark networks, with random weights. Run it with Paddle 2.6.2: build_models.py FOLDER"""

import zlib  # noqa: F401, I001 (2.6.2 can crash in zlib unless it is loaded first)
import sys
from pathlib import Path

import numpy as np
import paddle
from paddle import nn


class BertBase(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(30522, 768), nn.Embedding(512, 768)
        self.norm, self.pooler = nn.LayerNorm(768), nn.Linear(768, 768)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu"), 12)

    def forward(self, ids: paddle.Tensor) -> paddle.Tensor:
        embedded = self.words(ids) + self.positions(paddle.arange(ids.shape[1]))
        return paddle.tanh(self.pooler(self.encoder(self.norm(embedded))[:, 0]))


def main(folder: Path) -> None:
    paddle.seed(0)
    rng = np.random.default_rng(0)
    image = rng.standard_normal((1, 3, 224, 224)).astype("float32")
    networks = {
        "resnet50": (paddle.vision.models.resnet50, image),
        "mobilenet_v2": (paddle.vision.models.mobilenet_v2, image),
        "bert_base": (BertBase, rng.integers(0, 30522, (1, 128))),
    }
    for name, (build, sample) in networks.items():
        network = build()
        network.eval()
        spec = paddle.static.InputSpec([None, *sample.shape[1:]], str(sample.dtype), "x")
        paddle.jit.save(network, str(folder / name / "model"), [spec])
        np.savez(folder / name / "inputs.npz", x=sample)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
