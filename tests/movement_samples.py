"""Random inputs for the families whose ops only move elements."""

from tests.sampling import bools, floats, ints, setting

DTYPES = ["float32", "float32", "float64", "int32", "int64", "bool"]


def tensor(shape, dtype):
    if dtype == "bool":
        return bools(*shape)
    return floats(*shape, dtype=dtype) if "float" in dtype else ints(*shape, dtype=dtype)


def random_shape(rng, lowest_rank=1, highest_rank=4, largest=3):
    return [rng.randint(1, largest) for _ in range(rng.randint(lowest_rank, highest_rank))]


def signed(rng, axis, rank):
    """The axis, counted from either end."""
    return axis - rng.choice([0, rank])


def integer_list(rng, values, attr, whole=None, members=None):
    """The slots and attributes that give a list in one of the ways that an op accepts."""
    slot = rng.choice([None, None, whole, members]) if values else None
    if slot is None:
        return {}, {attr: values}
    if slot == whole:
        return {slot: setting(values)}, {attr: [-1] * len(values)}
    return {slot: [setting(rng.choice([value, [value]])) for value in values]}, {attr: [-1] * len(values)}
