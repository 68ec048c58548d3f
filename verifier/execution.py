"""Runs a model with the executor of its own IR."""

from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.verifier.legacy_executor import LegacyExecutor
from pirtool.verifier.observer import Observer
from pirtool.verifier.pir_executor import PirExecutor


def executor_for(model: Model, observer: Observer | None = None) -> LegacyExecutor | PirExecutor:
    if isinstance(model.program, LegacyProgram):
        return LegacyExecutor(model.program, model.weights, observer)
    return PirExecutor(model.program, model.weights, observer)
