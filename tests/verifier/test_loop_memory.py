"""The evaluator of regions lets go of each trip of a loop without waiting for the garbage collector."""

import gc
import weakref

from pirtool.ops.symbols.symbolic import value_of


class Trip:
    def symbol(self, _):
        return 1


def test_evaluating_a_size_keeps_nothing_alive():
    trip = Trip()
    alive = weakref.ref(trip)
    gc.disable()
    try:
        assert value_of(3, trip.symbol, {}) == 3
        del trip
        assert alive() is None
    finally:
        gc.enable()
