"""The notation of samples with ragged inputs."""

import json

import numpy as np

from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.running.ragged import ragged
from tests.sampling import Data, floats, ints, program_case


def divided(data, *levels):
    """The data with a LoD, given as the lengths of each level."""
    lod = [np.cumsum([0, *lengths]) for lengths in levels]
    return Data(lambda rng: ragged(data.draw(rng), lod))


def rows(lengths, *shape, **range_and_dtype):
    return divided(floats(sum(lengths), *shape, **range_and_dtype), lengths)


def words(lengths, high=4, low=0, dtype="int64"):
    return divided(ints(sum(lengths), 1, low=low, high=high, dtype=dtype), lengths)


def op(type, inputs, outputs, **attrs):
    return {"type": type, "inputs": inputs, "outputs": outputs, "attrs": attrs}


def pooling(name, out="pooled"):
    """Sums each sequence of a variable, which shows its LoD in the numbers."""
    return op("sequence_pool", {"X": name}, {"Out": out}, pooltype="SUM", is_test=True)


def ops_case(name, ops, fetch, /, **data):
    return program_case(name, json.dumps({"ops": ops, "fetch": fetch.split()}), **data)


def pooled_case(type, inputs, /, *, is_integer=False, **attrs):
    """One op, with its first output and the sums of that output's sequences."""
    data, slots = {}, {}
    for slot, value in inputs.items():
        members = {f"{slot}{n}": m for n, m in enumerate(value)} if isinstance(value, list) else {slot: value}
        data |= members
        slots[slot] = list(members)
    ops = [op(type, slots, {next(iter(schema_of(type).outputs)): "out"}, **attrs)]
    if is_integer:
        ops.append(op("cast", {"X": "out"}, {"Out": "numbers"}, in_dtype=3, out_dtype=5))
    return ops_case(type, [*ops, pooling("numbers" if is_integer else "out")], "out pooled", **data)


def random_lengths(rng, least=1, count=None):
    return [rng.randint(max(least, not n), 5) for n in range(count or rng.randint(1, 4))]
