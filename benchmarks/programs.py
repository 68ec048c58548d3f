"""Writes the generated programs: python -m benchmarks.programs {chain OPS | heavy LAYERS} FOLDER

Each is saved as model.pdmodel, and translated to pir/model.json.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import pirtool

HEAVY_WIDTH = 4096

# A residual chain, in which one input is also read all the way along.
_STEPS: list[tuple[str, dict[str, str], dict[str, float]]] = [
    ("tanh", {}, {}),
    ("elementwise_add", {"Y": "x"}, {}),
    ("scale", {}, {"scale": 0.9}),
    ("elementwise_mul", {"Y": "w"}, {}),
]


def op(type: str, out: str, attrs: dict[str, Any] | None = None, **inputs: Any) -> dict[str, Any]:
    return {"type": type, "inputs": inputs, "outputs": {"Out": out}, "attrs": attrs or {}}


def chain_ops(count: int, first: str) -> list[dict[str, Any]]:
    """From `first` to v1, v2 and so on."""
    steps = (_STEPS[number % len(_STEPS)] for number in range(count))
    return [
        op(type, f"v{number + 1}", attrs, X=f"v{number}" if number else first, **others)
        for number, (type, others, attrs) in enumerate(steps)
    ]


def chain_variables(rows: int) -> dict[str, Any]:
    return {"x": {"shape": [rows, 4], "dtype": "float32"}, "w": {"value": [0.5, -0.4, 0.3, 0.6]}}


def chain(count: int) -> tuple[dict[str, Any], dict[str, Any]]:
    return {
        "vars": chain_variables(-1),
        "ops": chain_ops(count, "x"),
        "feed": ["x"],
        "fetch": [f"v{count}"],
    }, {}


def loop(count: int) -> dict[str, Any]:
    """A body of `count` ops on a 4x4 tensor, counting the two that steer it. It runs `n` times."""
    body = chain_ops(count - 2, "y")
    body[-1]["outputs"] = {"Out": "y"}
    again = op("less_than", "more", X="i", Y="n")
    repeat = {
        "type": "while",
        "inputs": {"Condition": "more", "X": ["x", "y", "w", "i", "n"]},
        "outputs": {"Out": ["y", "i", "more"]},
        "attrs": {"sub_block": 1},
    }
    start = [op("assign", "y", X="x"), op("fill_constant", "i", {"shape": [1], "dtype": "int64"}), again]
    variables = chain_variables(4) | {"n": {"shape": [1], "dtype": "int64"}}
    own = {f"v{number}": {"shape": [4, 4], "dtype": "float32"} for number in range(1, count - 2)}
    blocks = [
        {"vars": variables, "ops": [*start, repeat]},
        {"parent": 0, "vars": own, "ops": [*body, op("increment", "i", X="i"), again]},
    ]
    return {"blocks": blocks, "feed": ["x", "n"], "fetch": ["y"]}


def heavy(layers: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Dense layers of 64 MiB each. Their weights are overlapping views of one random vector."""
    size, shape = HEAVY_WIDTH**2, [HEAVY_WIDTH, HEAVY_WIDTH]
    pool = np.random.default_rng(0).standard_normal(size + layers, np.float32) / np.float32(HEAVY_WIDTH**0.5)
    weights = {f"w{layer}": pool[layer : layer + size].reshape(shape) for layer in range(layers)}
    variables: dict[str, Any] = {
        name: {"shape": shape, "dtype": "float32", "persistable": True} for name in weights
    }
    variables["h0"] = {"shape": [-1, HEAVY_WIDTH], "dtype": "float32"}
    ops = []
    for layer in range(layers):
        ops.append(op("matmul_v2", f"m{layer}", X=f"h{layer}", Y=f"w{layer}"))
        ops.append(op("tanh", f"h{layer + 1}", X=f"m{layer}"))
    return {"vars": variables, "ops": ops, "feed": ["h0"], "fetch": [f"h{layers}"]}, weights


def main(kind: str, count: int, folder: Path) -> None:
    document, weights = {"chain": chain, "heavy": heavy}[kind](count)
    folder.mkdir(parents=True, exist_ok=True)
    source, stored = folder / "source.json", folder / "source.npz"
    source.write_text(json.dumps(document))
    np.savez(stored, **weights)
    pirtool.save(pirtool.load(source, params=stored if weights else None), folder / "model.pdmodel")
    source.unlink()
    stored.unlink()
    np.savez(folder / "inputs.npz", x=np.linspace(-1, 1, 16, dtype="float32").reshape(4, 4))
    pirtool.save(folder / "model.pdmodel", folder / "pir" / "model.json")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
