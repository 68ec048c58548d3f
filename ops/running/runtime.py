"""What one run of a program sets for its kernels: limits, and the source of random numbers."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.lazy import np

DEFAULT_MAX_ITERATIONS = 100_000
DEFAULT_MAX_MEMORY = 16 * 2**30


@dataclass
class Runtime:
    seed: int = 0
    max_iterations: int = DEFAULT_MAX_ITERATIONS
    max_memory: int = DEFAULT_MAX_MEMORY
    seeded_draws: int = field(default=0, init=False)
    """How many were made from a seed of the op's own. Those are not in `draw_count`."""
    _draws: Counter[str] = field(default_factory=Counter, init=False)

    def generator(self, purpose: str, shape: Sequence[int]) -> "np.random.Generator":
        """The generator for one draw.

        It depends on the purpose, the shape and how often those were drawn before, not on the
        op's place, so the two sides of a diff get the same numbers however each is laid out.
        """
        key = f"{purpose}{list(shape)}"
        self._draws[key] += 1
        return np.random.default_rng([self.seed, zlib.crc32(key.encode()), self._draws[key]])

    @property
    def draw_count(self) -> int:
        return self._draws.total()

    def reserve(self, size: int, what: object) -> None:
        if size > self.max_memory:
            raise Unsupported(
                f"{what} needs {size:,} bytes, above the limit of {self.max_memory:,}; see --max-memory"
            )

    def check_trips(self, trips: int) -> None:
        if trips > self.max_iterations:
            raise Unsupported(
                f"the loop has not ended after {self.max_iterations:,} iterations; "
                "raise --max-iterations if it needs more"
            )


_current: ContextVar[Runtime | None] = ContextVar("runtime", default=None)


def current_runtime() -> Runtime:
    return _current.get() or Runtime()


@contextmanager
def running(runtime: Runtime) -> Iterator[None]:
    token = _current.set(runtime)
    try:
        # Infinities and NaNs are results like any other; the comparison reports them.
        with np.errstate(all="ignore"):
            yield
    finally:
        _current.reset(token)
