"""Each trait that an op claims is held against its kernel, on the operands that its samples give it."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from itertools import islice

import numpy as np
import pytest

from pirtool.ops.core.errors import RULE_ERRORS, PirtoolError
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import pir_op_names
from pirtool.ops.definitions.traits import Traits
from pirtool.ops.running.eager import evaluate
from pirtool.ops.running.runtime import Runtime, running
from pirtool.translator.translation import as_pir
from pirtool.verifier.executors.observer import Observer
from tests.sample_checks import run
from tests.sampling import family_module, family_names

MOST_CALLS = 12


class Calls(Observer):
    def __init__(self):
        self.found = defaultdict(list)

    def before(self, op, inputs):
        signature = op_def(op.name).signature
        if not op.name.startswith(("builtin", "cf")) and not op.regions and not signature.state:
            self.found[signature.pure_name].append(([inputs.get(x) for x in op.operands], op.attrs))


@cache
def calls():
    """For each op, the operands and attributes with which samples run it, those of its own samples first."""
    seen = Calls()
    for family in family_names():
        for sample in family_module(family).SAMPLES:
            with suppress(PirtoolError):
                model = sample.model()
                run(model.holding(as_pir(model)), sample, seen)
    return seen.found


class Call:
    def __init__(self, name, operands, attrs):
        self.op, self.operands, self.attrs = op_def(name), operands, attrs
        self.signature = self.op.signature
        self.rng = np.random.default_rng(0)
        ports = zip(self.signature.operands, operands, strict=True)
        self.tensors = [at for at, (port, x) in enumerate(ports) if not port.mutable and x is not None]

    def results(self, changes={}, runtime=None):  # noqa: B006
        with running(runtime or Runtime()):
            return evaluate(self.op, [changes.get(at, x) for at, x in enumerate(self.operands)], self.attrs)

    def result(self, changes={}):  # noqa: B006
        return flat(self.results(changes)[0])

    def drawn(self, positions, low=-2, high=2):
        return {
            at: each(self.operands[at], lambda x: like(x, self.rng.uniform(low, high, x.shape)))
            for at in positions
        }

    def are_floats(self, positions):
        return all(flat(self.operands[at]).dtype.name in ("float32", "float64") for at in positions)


def each(operand, change):
    return list(map(change, operand)) if isinstance(operand, list) else change(operand)


def like(x, values):
    """With the dtype and the LoD of x."""
    new = x.copy()
    new[...] = values
    return new


def flat(data):
    return np.concatenate([flat(x) for x in data]) if isinstance(data, list) else np.ravel(data)


def close(a, b):
    return a.shape == b.shape and np.allclose(a, b, 1e-3, 1e-4, equal_nan=True)


def is_linear_in(call, positions):
    if not call.are_floats(positions) or call.result().dtype.name not in ("float32", "float64"):
        return None
    a, b = call.drawn(positions), call.drawn(positions)

    def mixed(x, y):
        return list(map(mixed, x, y)) if isinstance(x, list) else like(x, 2 * x - 3 * y)

    mixture = {at: mixed(a[at], b[at]) for at in positions}
    return close(call.result(mixture), 2 * call.result(a) - 3 * call.result(b))


def pointwise(call):
    operands = np.broadcast_arrays(*(call.operands[at] for at in call.tensors))
    if operands[0].size < 2:
        return None
    order = call.rng.permutation(operands[0].size)
    shuffled = {at: x.ravel()[order].reshape(x.shape) for at, x in zip(call.tensors, operands, strict=True)}
    return close(call.result(shuffled), call.result()[order])


def moves_elements(call):
    result = call.result()
    pool = flat(call.operands[0]).astype(result.dtype)
    if call.signature.traits.reads_lod:
        padding = [call.operands[at] for at in call.tensors[1:2]] or [call.attrs.get("pad_value", pool)]
        pool = np.append(pool, flat(list(padding)))
    return bool(np.isin(result[result == result], pool).all())


def reshapes(call):
    x, out = call.operands[0], call.results()[0]
    if (x.shape, x.dtype) != (out.shape, out.dtype):
        return x.size != out.size or close(flat(out), flat(x).astype(out.dtype))
    return np.array_equal(x, out, equal_nan=x.dtype.kind == "f")


def reduces(call):
    shape_only = call.signature.read_for_shape
    return set(call.tensors) - shape_only == {0} and call.result().size <= max(call.operands[0].size, 1)


def compares(call):
    narrow = {at: call.rng.integers(-128, 128, call.operands[at].shape).astype("int8") for at in call.tensors}
    wide = {at: x.astype("int32") for at, x in narrow.items()}
    return np.array_equal(call.result(narrow), call.result(wide))


def reads_bits(call):
    """Some dtype gives another result than int32 cast back to it."""
    for dtype in ("int8", "bool"):
        narrow = {at: call.rng.integers(-8, 8, call.operands[at].shape).astype(dtype) for at in call.tensors}
        wide = call.result({at: x.astype("int32") for at, x in narrow.items()})
        if not np.array_equal(call.result(narrow), wide.astype(dtype)):
            return True
    return None


def commutative(call):
    return close(call.result({0: call.operands[1], 1: call.operands[0]}), call.result())


def keeps_sign(call):
    values = call.tensors or range(len(call.operands))
    return bool((call.result({at: np.asarray(np.abs(call.operands[at]) + 1) for at in values}) >= 0).all())


def makes_nan(call):
    x = call.operands[0]
    return np.isnan(call.result({0: like(x, -2)})).any() or None if call.are_floats([0]) else None


def holomorphic(call):
    """The slope along the imaginary axis is i times that along the real one."""
    if flat(call.operands[0]).dtype.kind not in "fc":
        return None
    start = {
        at: each(call.operands[at], lambda x: np.asarray(x.astype("complex128") + 0.1j))
        for at in call.tensors
    }
    steps = (each(start[0], lambda x, step=step: np.asarray(x + step)) for step in (1e-6, 1e-6j))
    real, imaginary = (call.result(start | {0: moved}) - call.result(start) for moved in steps)
    return close(imaginary * 1e6, 1j * real * 1e6)


def rounds(call):
    x = call.operands[0]
    moved = call.result({0: like(x, x + 1e-4 * (np.abs(x) == np.abs(x).min()))})
    return np.array_equal(moved, call.result()) or None


def has_test_mode(call):
    if not call.attrs["is_test"] or call.attrs.get("trainable_statistics"):
        return None
    first, second = (call.results(runtime=Runtime(seed)) for seed in (0, 1))
    in_place = op_def(f"{call.signature.name}_").signature.in_place
    kept = [(first[r], call.operands[x]) for r, x in in_place.items() if r and np.size(call.operands[x])]
    return np.array_equal(first[0], second[0]) and all(a is None or b is None or close(a, b) for a, b in kept)


CHECKS = {
    "has_test_mode": has_test_mode,
    "pointwise": pointwise,
    "moves_elements": moves_elements,
    "reshapes": reshapes,
    "reduces": reduces,
    "compares": compares,
    "reads_bits": reads_bits,
    "commutative": commutative,
    "keeps_sign": keeps_sign,
    "makes_nan": makes_nan,
    "holomorphic": holomorphic,
    "rounds": rounds,
    "bilinear": lambda call: is_linear_in(call, [0]) and is_linear_in(call, [1]),
    "constant": lambda call: not call.operands,
    "primitive": lambda call: bool(call.op.kernel and call.op.composite),
    "detaches": lambda call: close(call.result(), flat(call.operands[0])),
    "linear": lambda call: is_linear_in(call, call.signature.linear),
    "positions": lambda call: all((call.results()[at] >= 0).all() for at in call.signature.positions),
}
# What the kernel on one set of operands cannot show, with what holds it instead.
HELD_ELSEWHERE = {
    "random": "the test below",
    "effect": "the samples' translations, which would lose the op",
    "reads_lod": "the samples' translations, which would lose the LoD",
    "complex_gradient": "finite differences of the complex samples",
    "may_select_nothing": "it only adds guards",
    "free_choice": "tests/verifier/test_free_choices.py",
    "collective": "tests/translator/test_training_programs.py",
    "shared_formula": "tests/ops/test_shared.py",
}


def claims(name):
    signature = op_def(name).signature
    stated = signature.traits._asdict() | {"linear": signature.linear, "positions": signature.positions}
    return [trait for trait in CHECKS if stated[trait]]


def verdicts(name, trait):
    """True or False for each call on which the trait can be tried."""
    found = calls().get(name, [])
    step = len(found) // MOST_CALLS + 1
    for operands, attrs in (call for first in range(step) for call in found[first::step]):
        with suppress(*RULE_ERRORS), np.errstate(all="ignore"):
            if (verdict := CHECKS[trait](Call(name, operands, attrs))) is not None:
                yield bool(verdict)


def test_each_trait_is_checked():
    assert {*CHECKS, *HELD_ELSEWHERE} == {*Traits._fields, "linear", "positions"}


@pytest.mark.parametrize("trait", CHECKS)
def test_each_op_has_the_traits_that_it_claims(trait):
    claimed = [name for name in pir_op_names() if trait in claims(name) and not name.startswith("builtin")]
    assert claimed
    assert [name for name in claimed if set(islice(verdicts(name, trait), MOST_CALLS)) != {True}] == []


@pytest.mark.parametrize(
    ("name", "trait"),
    [
        ("softmax", "pointwise"),
        ("relu", "moves_elements"),
        ("subtract", "commutative"),
        ("subtract", "keeps_sign"),
        ("conj", "holomorphic"),
        ("maximum", "bilinear"),
    ],
)
def test_a_false_claim_is_found_out(name, trait):
    assert False in verdicts(f"pd_op.{name}", trait)


def test_an_op_that_draws_is_random():
    def draws(name, operands, attrs):
        Call(name, operands, attrs).results(runtime=(runtime := Runtime()))
        return runtime.draw_count

    plain = [
        name
        for name in calls()
        if not op_def(name).signature.traits.random and name not in ("pd_op.data", "pd_op.fetch")
    ]
    drawing = []
    for name in plain:
        with suppress(*RULE_ERRORS):
            drawing += [name] * any(draws(name, *call) for call in calls()[name])
    assert drawing == []


def test_a_pointwise_op_that_reads_the_sign_of_a_zero_says_so():
    def reads_sign(call, at):
        zeros = np.zeros_like(call.operands[at])
        return not np.array_equal(call.result({at: zeros}), call.result({at: np.asarray(-zeros)}), True)

    unlisted, found = set(), set()
    for name in (name for name in calls() if op_def(name).signature.traits.pointwise):
        for call in (Call(name, *each) for each in calls()[name][:MOST_CALLS]):
            with suppress(*RULE_ERRORS), np.errstate(all="ignore"):
                reading = {at for at in call.tensors if call.are_floats([at]) and reads_sign(call, at)}
                found |= {name} if reading else set()
                unlisted |= {(name, at) for at in reading - set(call.signature.signed_zeros)}
    assert "pd_op.reciprocal" in found
    assert unlisted == set()
