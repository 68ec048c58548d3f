"""The things that a diff can compare: a model run by pirtool, recorded outputs, and real Paddle."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol, TypeAlias

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.translator import progress
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.verifier.executors.execution import Outcome


class RunningSide(Protocol):
    """A model that is run on each trial's inputs, by pirtool or by something else."""

    label: str
    model: Model
    input_names: dict[str, str]

    def run(self, feeds: Mapping[str, Array]) -> Outcome: ...


class RecordedSide:
    def __init__(self, outputs: Mapping[str, Array], label: str) -> None:
        self.label = label
        self._outputs = dict(outputs)

    def run(self, feeds: Mapping[str, Array]) -> Outcome:
        return Outcome(self._outputs, {})


Side: TypeAlias = RunningSide | RecordedSide


class PaddleSide(ExitStack):
    """A model run by real Paddle, in another Python. Use it as a context manager."""

    def __init__(self, model: Model, python: str) -> None:
        from pirtool.verifier.runtimes.process import StockPaddle

        super().__init__()
        self.label = f"{model.source} in Paddle ({python})"
        self.input_names: dict[str, str] = {}
        self.model = model
        self._file = self._model_file()
        self._paddle = self.enter_context(StockPaddle(python))

    def run(self, feeds: Mapping[str, Array]) -> Outcome:
        renamed = {self.input_names.get(name, name): array for name, array in feeds.items()}
        with progress.stage("running Paddle"):
            arrays = self._paddle.run(self._file, renamed)
        if len(arrays) != len(names := self.model.output_names()):
            raise UnsupportedError(
                f"{self.label}: Paddle gave {len(arrays)} outputs for {len(names)} fetches"
            )
        return Outcome(dict(zip(names, arrays, strict=True)), {})

    def _model_file(self) -> Path:
        """The file itself where Paddle can read it as it is, and otherwise a copy that it can."""
        import tempfile

        from pirtool.translator.export import save
        from pirtool.verifier.diff.runtime_side import own_file

        model = self.model
        suffix = ".pdmodel" if isinstance(model.program, LegacyProgram) else ".json"
        if own := own_file(model):
            return own
        path = Path(self.enter_context(tempfile.TemporaryDirectory()), "model" + suffix)
        save(model, path)
        return path
