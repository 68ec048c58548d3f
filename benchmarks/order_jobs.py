"""The other sides of benchmarks.orders, each for its own Python: order_jobs.py JOB FOLDER ORDER..."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[], Any]


def least_time(run: Run) -> tuple[float, Any]:
    """CPU seconds of all threads, after a run that warms up."""
    found, seconds = run(), []
    for _ in range(10):
        start = time.process_time()
        run()
        seconds.append(time.process_time() - start)
    return min(seconds), found


def network(folder: Path, tensor: Callable[[Any], Any], tanh: Callable[[Any], Any]) -> Callable[[Any], Any]:
    weights = {name: tensor(array) for name, array in np.load(folder / "weights.npz").items()}

    def apply(x: Any) -> Any:
        for k in range(len(weights) // 2):
            x = (tanh(x) if k else x) @ weights[f"w{k}"] + weights[f"b{k}"]
        return x

    return apply


def jet(folder: Path, order: int) -> Run:
    jax, series = importlib.import_module("jax"), importlib.import_module("jax.experimental.jet")
    jax.config.update("jax_enable_x64", True)
    apply, x = network(folder, jax.numpy.asarray, jax.numpy.tanh), np.load(folder / "x.npy")
    path = [np.ones_like(x), *[np.zeros_like(x)] * (order - 1)]
    compiled = jax.jit(lambda x: series.jet(apply, (x,), (path,))[1])
    return lambda: jax.block_until_ready(compiled(x))[-1]


def written(folder: Path, order: int) -> Run:
    """What pirtool wrote, in Paddle's executor."""
    paddle = importlib.import_module("paddle")
    paddle.enable_static()
    executor = paddle.static.Executor(paddle.CPUPlace())
    program, _, fetches = paddle.static.load_inference_model(str(folder / f"order{order}"), executor)
    feed = {"x": np.load(folder / "x.npy")}
    return lambda: executor.run(program, feed=feed, fetch_list=fetches)[-1]


def paddles_own(folder: Path, order: int) -> Run:
    """`paddle.grad` again and again, in dynamic mode and with the default flags."""
    paddle = importlib.import_module("paddle")
    apply = network(folder, paddle.to_tensor, paddle.tanh)
    x = paddle.to_tensor(np.load(folder / "x.npy"), stop_gradient=False)

    def run() -> Any:
        y = apply(x)
        for k in range(1, order + 1):
            (y,) = paddle.grad(y, x, create_graph=k < order)
        return y.numpy()

    return run


def main(name: str, folder: Path, orders: list[int]) -> None:
    seconds = {}
    for order in orders:
        run = {"jet": jet, "written": written, "paddle": paddles_own}[name](folder, order)
        seconds[order], found = least_time(run)
        np.save(folder / f"{name}{order}.npy", np.asarray(found))
    (folder / f"{name}.json").write_text(json.dumps(seconds))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), list(map(int, sys.argv[3:])))
