"""Paddle's recorded defaults, and for each legacy op its samples with no attribute set."""

import json
from dataclasses import replace
from functools import cache

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.definitions.schemas import find_schema
from tests.programs import FIXTURES
from tests.sample_checks import run
from tests.sampling import family_module, family_names

DEFAULTS = FIXTURES / "defaults.json"
REFUSED = np.array("refused")
"""Stands for the answer to a sample that Paddle does not run."""
_MOST_TRIED = 6


def is_refusal(answer):
    return [array.dtype.kind for array in answer] == ["U"]


@cache
def paddle_defaults():
    return json.loads(DEFAULTS.read_text())


def remove_defaults(program, type, kept):
    """Take away each attribute of this op that Paddle has a default for."""
    for _, op in program.all_ops():
        if op.type == type:
            removed = paddle_defaults()[type].keys() - kept
            op.attrs = {name: value for name, value in op.attrs.items() if name not in removed}


def bare(sample, kept):
    def build(feeds, weights):
        remove_defaults(program := sample.build(feeds, weights), sample.name, kept)
        return program

    return replace(sample, build=build, description=f"{sample.description}, setting only {sorted(kept)}")


def runs(sample):
    try:
        run(sample.model(), sample)
    except PirtoolError:
        return False
    return True


def bare_samples(type):
    """Each with the attributes that it still sets: none at first, and then those that it needs."""
    samples = samples_by_op()[type][:_MOST_TRIED]
    yield from ((bare(sample, set()), set()) for sample in samples if runs(bare(sample, set())))
    for sample in samples:
        kept = set(paddle_defaults()[type])
        for name in sorted(kept):
            kept -= {name} if runs(bare(sample, kept - {name})) else set()
        if kept:
            yield bare(sample, kept), kept


def has_defaults(type):
    schema = find_schema(type)
    meaningful = schema.attrs.keys() - schema.ignored if schema and schema.layout is None else set()
    return not meaningful.isdisjoint(paddle_defaults().get(type, ()))


@cache
def samples_by_op():
    """What Paddle cannot answer with the attributes set, it cannot answer without them."""
    found = {}
    for sample in (sample for family in family_names() for sample in family_module(family).SAMPLES):
        is_legacy = sample.description.startswith("{")
        if is_legacy and not sample.error and "recorded" not in sample.skips and has_defaults(sample.name):
            found.setdefault(sample.name, []).append(sample)
    return found
