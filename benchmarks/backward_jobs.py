"""Paddle's side of benchmarks.backward. Run it with Paddle 3.3.1: backward_jobs.py JOB NETWORK FOLDER"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn

RUNS = 20


def mlp() -> tuple[Any, list[int]]:
    layers = [nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10)]
    return nn.Sequential(*layers), [256, 784]


def cnn() -> tuple[Any, list[int]]:
    layers = []
    for before, after in ((3, 16), (16, 32), (32, 64)):
        layers += [nn.Conv2D(before, after, 3, padding=1), nn.BatchNorm2D(after), nn.ReLU(), nn.MaxPool2D(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(1024, 10)), [32, 3, 32, 32]


def transformer() -> tuple[Any, list[int]]:
    layers = [nn.TransformerEncoderLayer(128, 4, 512, dropout=0.0, activation="gelu") for _ in range(2)]
    return nn.Sequential(*layers, nn.Linear(128, 10)), [16, 64, 128]


def export(network: str, folder: Path) -> None:
    """Save the network with its loss, and again with Paddle's gradients. The batch is of unknown size."""
    paddle.seed(0)
    layer, shape = {"mlp": mlp, "cnn": cnn, "transformer": transformer}[network]()
    layer.eval()
    x = paddle.static.data("x", [-1, *shape[1:]])
    loss = paddle.square(layer(x)).mean()
    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(paddle.static.default_startup_program())
    paddle.static.save_inference_model(str(folder / "forward"), [x], [loss], executor)
    weights = [each for each in layer.parameters() if not each.stop_gradient]
    gradients = paddle.static.gradients([loss], weights)
    paddle.static.save_inference_model(str(folder / "own"), [x], [loss, *gradients], executor)
    (folder / "weights.json").write_text(json.dumps([each.name for each in weights]))
    np.save(folder / "x.npy", np.random.default_rng(0).standard_normal(shape, "float32"))


def runner(prefix: Path, feed: dict[str, Any]) -> Any:
    executor, scope = paddle.static.Executor(paddle.CPUPlace()), paddle.static.Scope()
    with paddle.static.scope_guard(scope):
        program, _, fetches = paddle.static.load_inference_model(str(prefix), executor)
    return lambda: executor.run(program, feed=feed, fetch_list=fetches, scope=scope)


def measure(_: str, folder: Path) -> None:
    """Print the seconds of Paddle's own program and of pirtool's."""
    runs = [runner(folder / name, {"x": np.load(folder / "x.npy")}) for name in ("own", "derived")]
    own, ours = (run() for run in runs)
    fetched = {
        each["wrt"]: each["fetch"] for each in json.loads((folder / "map.json").read_text())["gradients"]
    }
    largest = max(np.abs(gradient).max() for gradient in own[1:])
    for name, want in zip(json.loads((folder / "weights.json").read_text()), own[1:], strict=True):
        np.testing.assert_allclose(ours[fetched[name]], want, atol=1e-3 * largest, err_msg=name)
    least = [float("inf")] * len(runs)
    for _run in range(RUNS):
        for position, run in enumerate(runs):
            start = time.process_time()
            run()
            least[position] = min(least[position], time.process_time() - start)
    print(*least)


if __name__ == "__main__":
    paddle.enable_static()
    {"export": export, "time": measure}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
