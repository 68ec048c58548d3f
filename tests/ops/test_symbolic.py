"""Symbolic integers against Python's own, on every small value of their symbols."""

import itertools
import operator
import random

import numpy as np
import pytest

from pirtool.ops.core.errors import require
from pirtool.ops.symbols import symbolic
from pirtool.ops.symbols.paths import explore, merged
from pirtool.ops.symbols.shapes import broadcast
from pirtool.ops.symbols.symbolic import Untraceable, same, symbol, value_of

N, M, K = symbol("n", (1, 6)), symbol("m", (0, 4)), symbol("k", (-3, 3))
POINTS = list(itertools.product(range(1, 7), range(5), range(-3, 4)))
ARITHMETIC = [
    operator.add,
    operator.sub,
    operator.mul,
    min,
    max,
    lambda a, b: a // b if b != 0 else 7,
    lambda a, b: a % b if b else abs(a),
    lambda a, b: a if a == b else 2 * b,
]


def expression(rng, depth):
    if not depth:
        number, position = rng.randint(-4, 4), rng.randrange(4)
        return lambda *symbols: [*symbols, number][position]
    combine, left, right = (
        rng.choice(ARITHMETIC),
        expression(rng, depth - 1),
        expression(rng, rng.randrange(depth)),
    )
    return lambda *symbols: combine(left(*symbols), right(*symbols))


@pytest.mark.parametrize("seed", range(60))
def test_a_formula_gives_what_numbers_give_and_keeps_within_its_bounds(seed):
    function = expression(random.Random(seed), 3)
    paths = explore(lambda: function(N, M, K), most=10_000)
    formula = merged(paths, [path.result for path in paths])
    low, high = symbolic.bounds(formula)
    for point in POINTS:
        values = dict(zip("nmk", point, strict=True))
        assert low <= value_of(formula, lambda s, at=values: at[s.label], {}) == function(*point) <= high


def test_equal_polynomials_are_the_same_however_they_were_reached():
    assert same((N + 1) * (N - 1) + 1, N * N)
    assert same((4 * N * M + 6) // 2, 2 * M * N + 3)
    assert same(N * M // N, M)
    assert not same(N // 2 * 2, N)


def test_a_refused_path_keeps_its_condition():
    refused = [path for path in explore(lambda: require(N > 2, "too small")) if path.is_refused]
    assert [[(each.terms, each.high) for each in path.conditions] for path in refused] == [[(N.terms, 2)]]


@pytest.mark.parametrize("use", [range, int, float, lambda n: {n}, lambda n: n * 0.5, lambda n: [0] * n])
def test_code_that_needs_the_number_itself_is_untraceable(use):
    with pytest.raises(Untraceable):
        explore(lambda: use(N))


@pytest.mark.parametrize("sizes", list(itertools.product([N, M, N + 1, 2 * M, 1, 3], repeat=3))[::5])
def test_a_trusted_broadcast_is_numpys_wherever_the_sizes_fit(sizes):
    def both(a, b):
        return explore(lambda: broadcast([a], [b])[0], trusts_broadcasts=True)[0].result

    a, b, c = sizes
    formula = both(both(a, b), c)
    low, high = symbolic.bounds(formula)
    for n, m in itertools.product(range(1, 7), range(5)):
        *given, found = (_at(size, n, m) for size in (*sizes, formula))
        if len(set(given) - {1}) < 2:
            assert low <= found == np.broadcast_shapes(*([size] for size in given))[0] <= high


def _at(size, n, m):
    return value_of(size, lambda each: {"n": n, "m": m}[each.label], {})


def test_the_order_of_trusted_broadcasts_does_not_count():
    (path,) = explore(lambda: (broadcast([N], [M], [N]), broadcast([M], [N])), trusts_broadcasts=True)
    assert same(path.result[0][0], path.result[1][0])


def test_a_typo_in_a_rule_is_an_error_and_no_lost_proof():
    with pytest.raises(AttributeError):
        explore(lambda: ().rnak)
