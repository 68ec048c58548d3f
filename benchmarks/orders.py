"""High derivatives of a tanh network: python -m benchmarks.orders

Four layers of 64 on 1,024 points in float64, beside JAX's `jet` and Paddle's own gradients. Times are CPU
seconds, the least of several runs. Each result is held against `jet`'s.
"""

import json
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import pirtool
from benchmarks.order_jobs import least_time
from tools.paddles import environment_with, paddle_python

ORDERS = (2, 4, 8, 12)
PADDLES_ORDERS = (2, 4)  # at order 8 its own gradients fill more than 7 GB
WIDTHS = (1, 64, 64, 64, 64, 1)
POINTS = 1024


def write_network(folder: Path) -> pirtool.Program:
    rng = np.random.default_rng(0)
    weights: dict[str, Any] = {}
    ops, last = [], "x"
    for k, shape in enumerate(pairwise(WIDTHS)):
        weights |= {
            f"w{k}": rng.standard_normal(shape) / shape[0] ** 0.5,
            f"b{k}": rng.normal(0, 0.1, shape[1]),
        }
        steps = [("matmul_v2", {"Y": f"w{k}"}), ("elementwise_add", {"Y": f"b{k}"}), ("tanh", {})]
        for type, others in steps if k < len(WIDTHS) - 2 else steps[:2]:
            ops.append({"type": type, "inputs": {"X": last} | others, "outputs": {"Out": f"{type}{k}"}})
            last = f"{type}{k}"
    variables = {n: {"shape": w.shape, "dtype": "float64", "persistable": True} for n, w in weights.items()}
    variables["x"] = {"shape": [-1, 1], "dtype": "float64"}
    (folder / "net.json").write_text(json.dumps({"vars": variables, "ops": ops, "fetch": [last]}))
    np.savez(folder / "weights.npz", **weights)
    np.save(folder / "x.npy", np.linspace(-1, 1, POINTS).reshape(-1, 1))
    return pirtool.load(folder / "net.json", params=folder / "weights.npz")


def job(python: Path, name: str, folder: Path) -> dict[str, float]:
    """The seconds for each order."""
    script = Path(__file__).with_name("order_jobs.py")
    orders = PADDLES_ORDERS if name == "paddle" else ORDERS
    subprocess.run([python, script, name, folder, *map(str, orders)], check=True, capture_output=True)
    seconds: dict[str, float] = json.loads((folder / f"{name}.json").read_text())
    return seconds


def measure(network: pirtool.Program, order: int, folder: Path) -> str:
    start = time.process_time()
    derived = pirtool.grad(network, order=order).program
    built = time.process_time() - start
    pirtool.save(derived, folder / f"order{order}.json")
    feeds = {"x": np.load(folder / "x.npy")}
    seconds, found = least_time(lambda: pirtool.run(derived, feeds)[derived.outputs[-1]])
    np.save(folder / f"numpy{order}.npy", found)
    return f"| {order} | {sum(derived.op_counts.values())} | {built:.2f} | {seconds:.3f}"


def main() -> None:
    jax, paddle = environment_with("jax", ["--no-compile", "jax"]), paddle_python("3.3.1")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        network = write_network(folder)
        rows = {order: measure(network, order, folder) for order in ORDERS}
        jobs = {"written": paddle, "jet": jax, "paddle": paddle}
        columns = [job(python, name, folder) for name, python in jobs.items()]
        print("| Order | Ops | Build | `pirtool.run` | Run in Paddle | `jet`, compiled | Paddle's own |")
        print("|---" * 7 + "|")
        for order, row in rows.items():
            want = np.load(folder / f"jet{order}.npy")
            for path in folder.glob(f"*[a-z]{order}.npy"):
                np.testing.assert_allclose(
                    np.load(path), want, atol=1e-9 * np.abs(want).max(), err_msg=path.name
                )
            times = [f"{each[str(order)]:.3f}" if str(order) in each else "not run" for each in columns]
            print(" | ".join([row, *times]), "|")


if __name__ == "__main__":
    main()
