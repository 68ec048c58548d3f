"""Real Paddle as an outside reference, in a subprocess of another Python."""

from collections.abc import Mapping
from pathlib import Path

from pirtool.ops.core.types import Array
from pirtool.verifier.runtimes.process import RuntimeFailed, Worker

PaddleFailed = RuntimeFailed


class StockPaddle(Worker):
    def __init__(self, python: str | Path) -> None:
        super().__init__(python, "Paddle", ["paddle"])

    def run(self, model: Path, feeds: Mapping[str, Array], loader: str = "executor") -> list[Array]:
        """`loader` is executor, predictor or jit."""
        return super().run(model, feeds, loader)
