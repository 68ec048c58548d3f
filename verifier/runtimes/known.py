"""The runtimes that `--runtime` can name."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pirtool.ops.core.errors import InputError, suggestion

if TYPE_CHECKING:
    from pirtool.verifier.runtimes.process import Worker


@dataclass(frozen=True)
class OutsideRuntime:
    name: str
    """Also that of its loader in `worker.py`, and of the extra that installs it."""
    title: str
    formats: tuple[str, ...]
    """Those that it reads. A translation for it has the first."""
    modules: tuple[str, ...]
    needs: str = ""

    @property
    def target(self) -> str | None:
        """Paddle's predictor needs none, since every file is written for it."""
        return None if self.name == "paddle" else self.name

    def worker(self, python: str | Path) -> "Worker":
        from pirtool.verifier.runtimes.process import Worker

        remedy = (
            f"; install it with `pip install 'pirtool[{self.name}]'`{self.needs}, "
            f"or name a Python that has it: --runtime {self.name}=PYTHON"
        )
        return Worker(python, self.title, self.modules, remedy)


_OLD_PYTHON = " (it needs Python 3.10)"
RUNTIMES = {
    runtime.name: runtime
    for runtime in (
        OutsideRuntime("paddle", "Paddle's predictor", ("json", "pdmodel"), ("paddle",)),
        OutsideRuntime("openvino", "OpenVINO", ("pdmodel",), ("openvino",)),
        OutsideRuntime("lite", "Paddle-Lite", ("pdmodel",), ("paddlelite.lite",), _OLD_PYTHON),
        OutsideRuntime("fastdeploy", "FastDeploy", ("pdmodel",), ("fastdeploy",), _OLD_PYTHON),
        OutsideRuntime("paddle2onnx", "Paddle2ONNX", ("json",), ("paddle2onnx", "onnxruntime")),
    )
}


def parse_runtime(choice: str, format: str | None = None) -> tuple[OutsideRuntime, str]:
    """The runtime and the Python in `NAME[=PYTHON]`. `format` is that of a file that it is to run."""
    name, equals, python = choice.partition("=")
    if (runtime := RUNTIMES.get(name.strip().lower())) is None:
        raise InputError(
            f"unknown runtime '{name}'{suggestion(name, RUNTIMES)}; expected NAME or NAME=PYTHON, "
            f"where NAME is one of {', '.join(RUNTIMES)}"
        )
    if equals and not python:
        raise InputError(f"--runtime {choice}: the path of a Python must follow the =")
    if format not in (None, *runtime.formats):
        raise InputError(
            f"{runtime.title} reads only a .{' or a .'.join(runtime.formats)}, not the format '{format}'"
        )
    return runtime, python or sys.executable
