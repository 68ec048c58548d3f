"""The prover's normal form computes what the executors do, at every size, so equal forms are equal values."""

import random
import warnings
from collections import Counter
from functools import cache

import numpy as np
import pytest

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.definitions import tables
from pirtool.ops.notation.terms import emit, pd
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.translation import as_pir
from pirtool.verifier.executors.execution import executor_for
from pirtool.verifier.proof import rules
from pirtool.verifier.proof.prover import prove
from tests.sample_checks import assert_same, computed
from tests.sampling import family_module, floats, pir_program_case

RANDOM_SAMPLES = 12
BY_RULE = {rule: [name for name in rules.RULES if rules.RULES[name] is rule] for rule in rules.RULES.values()}


def resized(feeds, rng):
    """The same feeds at other sizes. Sizes that were equal stay so."""
    new = {size: rng.choice([1, size, size + 1, 2 * size + 1]) for a in feeds.values() for size in a.shape}
    return {
        name: np.resize(a, [new[size] for size in a.shape]) if a.dtype.kind == "f" and a.size else a
        for name, a in feeds.items()
    }


def holds_wherever_it_runs(model, feeds, rng):
    """How many runs were compared."""
    proof = prove(model, model, model.input_types())
    is_traced = proof.goals and not proof.excluded and all(a.size for a in feeds.values())
    count = 0
    for tried in [feeds, resized(feeds, rng), resized(feeds, rng)] if is_traced else ():
        fits = all(
            size in (None, actual)
            for name, type in model.input_types().items()
            for size, actual in zip(type.shape, tried[name].shape, strict=True)
        )
        try:
            want = fits and list(executor_for(model).run(tried, Runtime()).values())
        except PirtoolError:
            continue
        if want:
            assert_same(computed(proof, proof.a, tried), want, f"at {[a.shape for a in tried.values()]}")
            count += 1
    return count


def beyond_folding(_, x):
    """Small constants are folded before any rule sees them."""
    large = pd.full(shape=[2, 1000], value=0.1, dtype="float32")
    return large, pd.full_batch_size_like(x, shape=[-1, 600], value=3, dtype="int32")


EXTRA = [pir_program_case("beyond folding", beyond_folding, x=floats(2, 3))]


@cache
def programs_of(family):
    """Each sample in PIR, and random ones, with unknown sizes where it can have them."""
    module, rng = family_module(family), random.Random(0)
    drawn = [
        module.random_sample(rng) for _ in range(RANDOM_SAMPLES if hasattr(module, "random_sample") else 0)
    ]
    found = []
    for sample in (sample for sample in [*module.SAMPLES, *drawn, *EXTRA] if sample.error is None):
        try:
            model = sample.model(unknown="unknown" not in sample.skips)
            found.append((model.holding(as_pir(model)), sample.feeds))
        except PirtoolError:
            continue  # a random sample may be invalid
    return found


@pytest.mark.parametrize("rule", BY_RULE, ids=lambda rule: rule.__name__)
def test_a_rule_keeps_the_results_of_each_of_its_ops(rule, monkeypatch):
    applied, checked, rng = Counter(), Counter(), np.random.RandomState(1)

    def counted(step):
        applied[step.name] += 1
        return rule(step)

    for name in BY_RULE[rule]:
        monkeypatch.setitem(rules.RULES, name, counted)
    for name in BY_RULE[rule]:
        for model, feeds in programs_of(tables.families()[name]):
            if name in model.op_types():
                before = applied[name]
                count = holds_wherever_it_runs(model, feeds, rng)
                checked[name] += count * (applied[name] > before)
    assert [name for name in BY_RULE[rule] if not checked[name]] == []


def size_of(x, axis):
    return pd.slice(pd.shape(x), [axis], [axis + 1], axes=[0], infer_flags=[1], decrease_axis=[0])


def step(x, rng):
    """One more op, of those whose rules meet each other: views, slices, broadcasts and sizes."""
    axis, other = rng.randint(x.rank, size=2).tolist()
    start, end = rng.choice([-(2**40), -3, -1, 0, 1, 2, 2**31 - 1, 2**62], 2).tolist()
    choices = [
        lambda: pd.reshape(x, [0, -1]),
        lambda: pd.reshape(x, [-1, size_of(x, axis)]),
        lambda: pd.flatten(x, start_axis=min(axis, other), stop_axis=max(axis, other)),
        lambda: pd.unsqueeze(x, [axis - x.rank]),
        lambda: pd.slice(x, [start], [end], axes=[axis]),
        lambda: pd.slice(x, [0], [size_of(x, other) // 2 + 1], axes=[axis], infer_flags=[-1]),
        lambda: pd.strided_slice(x, [start], [end], [int(rng.choice([-2, -1, 1, 3]))], axes=[axis]),
        lambda: pd.sum(x, [axis - x.rank], keepdim=True) + x,
        lambda: x - pd.full_like(x, 1.5),
        lambda: pd.expand(pd.mean(x, [], keepdim=False), pd.shape(x)) * x,
        lambda: pd.concat([x, x * 2.0], axis - x.rank),
        lambda: pd.matmul(
            x,
            pd.full_with_tensor(
                pd.full(shape=[], value=0.5, dtype=x.dtype), [size_of(x, x.rank - 1), 2], dtype=x.dtype
            ),
        ),
        lambda: x * pd.cast(pd.maximum(size_of(x, axis) - 2, size_of(x, other)), dtype=x.dtype),
        lambda: emit("split", x, [1, -1], axis)[0][1],
    ]
    return choices[rng.randint(len(choices))]()


@pytest.mark.parametrize("seed", range(12))
def test_rules_that_meet_keep_the_results(seed):
    rng, compared = np.random.RandomState(seed), 0

    def chain(_, x):
        for _ in range(5):
            x = step(x, rng)
        return x

    for _ in range(8):
        sample = pir_program_case("chain", chain, x=floats(3, 4, 2))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compared += holds_wherever_it_runs(sample.model(unknown=True), sample.feeds, rng)
    assert compared
