"""Real Paddle as an outside reference, in a subprocess of another Python."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pirtool.ops.core.errors import InputError, UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.translator.formats.npz import read_npz, write_npz
from pirtool.verifier.runtimes import paddle_worker


class PaddleFailed(UnsupportedError):
    """Paddle refused the model, or crashed on it."""


class StockPaddle:
    """Importing Paddle takes seconds, so one worker serves every run. Use it as a context manager."""

    def __init__(self, python: str | Path) -> None:
        self.python = python
        environment = {"GLOG_minloglevel": "3", "OMP_NUM_THREADS": "1", **os.environ}
        environment.pop("PYTHONPATH", None)
        # Through runpy, so that this package's folder does not shadow Paddle's own imports.
        start = f"import runpy; runpy.run_path({paddle_worker.__file__!r}, run_name='__main__')"
        try:
            self._worker = subprocess.Popen(
                [os.path.abspath(python) if os.sep in str(python) else python, "-c", start],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=Path(os.sep),
                env=environment,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise InputError(f"{python}: {error.strerror}") from None

    def __enter__(self) -> "StockPaddle":
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.terminate()
        self._worker.communicate()

    def run(self, model: Path, feeds: Mapping[str, Array], loader: str = "executor") -> list[Array]:
        """The fetches of a `.pdmodel` or `.json`. `loader` is executor, predictor or jit."""
        with tempfile.TemporaryDirectory() as scratch:
            files = {name: Path(scratch, f"{name}.npz") for name in ("feeds", "outputs", "error")}
            with files["feeds"].open("wb") as stream:
                write_npz(stream, feeds)
            status = self._ask(
                {"model": str(model.absolute()), "loader": loader} | {k: str(v) for k, v in files.items()}
            )
            if files["error"].exists():
                raise PaddleFailed(f"Paddle could not run the model: {files['error'].read_text()}")
            if status:
                raise PaddleFailed("Paddle crashed or timed out on the model")
            return list(read_npz(files["outputs"]).values())

    def _ask(self, job: dict[str, str]) -> int:
        assert self._worker.stdin and self._worker.stdout
        try:
            print(json.dumps(job), file=self._worker.stdin, flush=True)
            for line in self._worker.stdout:
                if line.startswith(paddle_worker.ANSWER):
                    return int(line.removeprefix(paddle_worker.ANSWER))
        except BrokenPipeError:
            pass
        raise InputError(f"{self.python}: this Python cannot import paddle")
