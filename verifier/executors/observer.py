"""How an executor reports what it does, for coverage, progress and the search for a first divergence."""

from typing import Any


class Observer:
    """Does nothing. `op` is a legacy op desc or a PIR operation, whichever the executor runs."""

    def before(self, op: Any, inputs: dict[Any, Any]) -> None:
        """An op is about to run. `inputs` is keyed by variable name, or by value."""

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        """An op has run. An observer may put other data in `results`, and the run goes on with that."""

    def entered(self, op: Any, body: int) -> None:
        """A control-flow op starts one pass over its first or second body."""
