"""The side of a diff that real Paddle's executor runs, in another Python."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.translator import progress
from pirtool.translator.export import save
from pirtool.translator.model import Model
from pirtool.translator.weights import Weights, same_values, weight_array
from pirtool.verifier.diff.runtime_side import own_file, write_as_it_is
from pirtool.verifier.executors.execution import Outcome
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.runtimes.process import StockPaddle

_SEEDS = 8
_LEAST_P_VALUE = 1e-6


class PaddleSide(ExitStack):
    """Use it as a context manager."""

    def __init__(self, a: OwnSide, model: Model, python: str) -> None:
        super().__init__()
        self.label = f"{model.source} in Paddle ({python})"
        self.input_names: dict[str, str] = {}
        self.model = model
        self._a = a
        self._file = own_file(model) or self._copy()
        self._paddle = self.enter_context(StockPaddle(python))

    def run(self, feeds: Mapping[str, Array]) -> Outcome:
        renamed = {self.input_names.get(name, name): array for name, array in feeds.items()}
        settings, names = self._a.settings, self.model.output_names()
        stored = list(self.model.parameter_types()) if self._a.updated_names else []
        how: dict[str, Any] = {"steps": settings.steps, "curves": settings.curves, "stored": stored}
        how["is_checkpoint"] = self.model.is_checkpoint
        with progress.stage("running Paddle"):
            arrays = self._paddle.run(self._file, renamed, **how)
        if len(arrays) != len(names) + len(stored):
            count = len(arrays) - len(stored)
            raise UnsupportedError(f"{self.label}: Paddle gave {count} outputs for {len(names)} fetches")
        updated: Weights = dict(zip(stored, arrays[len(names) :], strict=True))
        return self._with_our_draws(feeds, Outcome(dict(zip(names, arrays, strict=False)), updated))

    def _copy(self) -> Path:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        if self.model.is_exported and self.model.files:
            return write_as_it_is(self.model, folder / "model")
        save(self.model, path := folder / f"model.{'json' if self.model.is_pir else 'pdmodel'}")
        return path

    def _with_our_draws(self, feeds: Mapping[str, Array], theirs: Outcome) -> Outcome:
        """Paddle draws other random numbers. A first value that has the right distribution counts as ours."""
        if not self._a.may_draw:
            return theirs
        seeds = range(self._a.settings.seed, self._a.settings.seed + (_SEEDS if self.model.is_startup else 2))
        ours, *others = (self._a.with_settings(replace(self._a.settings, seed=n)).run(feeds) for n in seeds)
        drawn = [
            name
            for name, value in (ours.outputs | ours.updated).items()
            if not same_values(value, (others[0].outputs | others[0].updated).get(name, value))
        ]
        if drawn and not self.model.is_startup:
            raise UnsupportedError(
                f"{self._a.label}: '{drawn[0]}' depends on random numbers, and Paddle draws others; "
                "switch off dropout and its kin for this comparison"
            )
        samples = {name: [weight_array(each.updated[name]) for each in others] for name in drawn}
        alike = [
            name
            for name in drawn
            if name in theirs.updated and _is_like(weight_array(theirs.updated[name]), samples[name])
        ]
        return replace(theirs, updated=theirs.updated | {name: ours.updated[name] for name in alike})


def _is_like(array: Array, samples: list[Array]) -> bool:
    from scipy.stats import ks_2samp

    if (array.shape, array.dtype) != (samples[0].shape, samples[0].dtype):
        return False
    return bool(ks_2samp(array.ravel(), np.ravel(samples), method="asymp").pvalue >= _LEAST_P_VALUE)
