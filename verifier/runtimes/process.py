"""The process of another Python in which a runtime runs. It is started anew whenever it dies."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pirtool.ops.core.errors import InputError, UnsupportedError, printable
from pirtool.ops.core.types import Array
from pirtool.translator.formats.npz import read_npz, write_npz
from pirtool.verifier.runtimes import worker

TIMEOUT_SECONDS = 300
_LONGEST_REASON = 600
_TELLING = re.compile(r"Error|ERROR|Check failed|what\(\)|^\(|^\[F|[Uu]nsupported|not support")
_CHATTER = re.compile(r"\[[IW] |\[(INFO|WARNING)\]|[IW]\d{4} |\x1b\[|Loading |.*successfully")


class RuntimeFailed(UnsupportedError):
    """A runtime refused a model, or crashed on it."""


class Worker(ExitStack):
    """Importing a runtime takes seconds, so one worker serves every run. Use it as a context manager."""

    def __init__(self, python: str | Path, title: str, modules: Sequence[str], remedy: str = "") -> None:
        super().__init__()
        self.python = python
        self.title = title
        self._modules = modules
        self._remedy = remedy
        self._process: subprocess.Popen[str] | None = None
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.callback(self._stop)

    def run(self, model: Path, feeds: Mapping[str, Array], loader: str, **settings: object) -> list[Array]:
        """Return the fetches of a `.pdmodel` or `.json`. `worker.py` has the loaders and their settings."""
        self.start()
        files = {name: self._folder / f"{name}.npz" for name in ("feeds", "outputs")}
        files |= {name: self._folder / f"{name}.txt" for name in ("error", "log")}
        for name in ("outputs", "error"):
            files[name].unlink(missing_ok=True)
        files["log"].write_bytes(b"")
        with files["feeds"].open("wb") as stream:
            write_npz(stream, feeds)
        job = {
            "model": str(model.absolute()),
            "loader": loader,
            "seconds": TIMEOUT_SECONDS,
            "settings": settings,
        }
        status = self._ask(job | {name: str(path) for name, path in files.items()})
        if status == 0 and files["outputs"].exists():  # some kernels give up by calling exit(0)
            return list(read_npz(files["outputs"]).values())
        raise RuntimeFailed(f"{self.title} {_failure(files['error'], files['log'])}")

    def start(self) -> None:
        if self._process is not None:
            return
        environment = {"GLOG_minloglevel": "3", "OMP_NUM_THREADS": "1", **os.environ}
        environment.pop("PYTHONPATH", None)
        # Through runpy, so that this package's folder does not shadow the runtime's own imports.
        start = f"import runpy; runpy.run_path({worker.__file__!r}, run_name='__main__')"
        python = os.path.expanduser(self.python)
        try:
            self._process = subprocess.Popen(
                [os.path.abspath(python) if os.path.dirname(python) else python, "-c", start, *self._modules],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=self._folder,
                env=environment,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise InputError(f"{self.python}: {error.strerror}") from None
        if (said := self._answer()) != worker.READY:
            self._stop()
            why = f" ({printable(said)})" if said else ""
            raise InputError(
                f"{self.python}: this Python cannot import {self._modules[0]}{why}{self._remedy}"
            )

    def _ask(self, job: dict[str, Any]) -> Any:
        assert self._process and self._process.stdin
        with suppress(OSError):  # it has died, and so gives no answer
            print(json.dumps(job), file=self._process.stdin, flush=True)
        return self._answer()

    def _answer(self) -> Any:
        """None if the process has ended."""
        assert self._process and self._process.stdout
        for line in self._process.stdout:
            if line.startswith(worker.ANSWER):
                return json.loads(line.removeprefix(worker.ANSWER))
        self._stop()
        return None

    def _stop(self) -> None:
        if (process := self._process) is None:
            return
        self._process = None
        process.kill()
        with suppress(OSError), process:  # closes its pipes, and waits for it
            pass


def _failure(error: Path, log: Path) -> str:
    logged = log.read_text("utf-8", "replace")
    if error.exists():
        return f"could not run the model: {_gist(error.read_text('utf-8'))}"
    if "Timeout (" in logged:
        return f"did not finish the model in {TIMEOUT_SECONDS} seconds"
    return "crashed on the model" + (f": {gist}" if (gist := _gist(logged)) else "")


def _gist(text: str) -> str:
    """The lines that say what went wrong, out of a log or a long message."""
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not _CHATTER.match(line)]
    telling = [line for line in lines if _TELLING.search(line)]
    return printable(" ".join(telling[-2:] or lines[-3:])[:_LONGEST_REASON])


# Real Paddle as an outside reference, in a subprocess of another Python.


PaddleFailed = RuntimeFailed


class StockPaddle(Worker):
    def __init__(self, python: str | Path) -> None:
        super().__init__(python, "Paddle", ["paddle"])

    def run(
        self, model: Path, feeds: Mapping[str, Array], loader: str = "executor", **settings: object
    ) -> list[Array]:
        """`loader` is executor, jit, or paddle for the predictor.

        The executor takes `steps`, keeps the last `curves` outputs of each, and adds the `stored` values.
        """
        return super().run(model, feeds, loader, **settings)
