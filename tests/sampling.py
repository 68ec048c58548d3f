"""The notation of the sample table. docs/adding-an-op.md shows it in use."""

import hashlib
import importlib
import pkgutil
import random
import zlib
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.notation.terms import emit, leaves
from pirtool.translator.formats.documents import parse_yaml
from pirtool.translator.formats.loading import check_structure
from pirtool.translator.formats.short_form import read_short_form
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model

ANSWERS = Path(__file__).parent.parent / "fixtures" / "answers"

PADDLES = ("paddle-2.6.2", "paddle-3.0.0", "paddle-3.3.1")
SKIPPABLE = ("unknown", "gradient", "way_back", "normal_form", "recorded", *PADDLES)


@dataclass(frozen=True)
class Data:
    """An input, drawn when its sample is built, so that adding a sample changes no other."""

    draw: object  # RandomState -> array; RandomState, because its stream never changes
    role: str = "feed"


def floats(*shape, low=-2.0, high=2.0, dtype="float32"):
    return Data(
        lambda rng: (
            rng.uniform(low, high, shape).astype(dtype) if shape else np.array(rng.uniform(low, high), dtype)
        )
    )


def ints(*shape, low=-5, high=6, dtype="int64"):
    return Data(lambda rng: np.asarray(rng.randint(low, high, shape, dtype="int64")).astype(dtype))


def bools(*shape):
    return ints(*shape, low=0, high=2, dtype="bool")


def given(values, dtype="float32"):
    """Exactly these values."""
    return Data(lambda rng: np.array(values, dtype))


def fixed(data):
    """A feed whose shape stays declared when the others' are made unknown."""
    return replace(data, role="fixed")


def setting(values, dtype="int32"):
    """A feed that stands for an attribute: its shape stays declared, and it gets no gradient."""
    return replace(given(values, dtype), role="setting")


def weight(data):
    """A parameter in place of a feed."""
    return replace(data, role="weight")


@dataclass(frozen=True)
class Sample:
    name: str
    build: object  # (types of the feeds, types of the weights) -> program
    data: dict
    description: str
    skips: dict = field(default_factory=dict)
    error: str | None = None
    expected: object = None

    def skip(self, *checks, why):
        """Leave out checks that cannot apply, and say why. A skip that is not needed fails the tests.

        `recorded` is for what Paddle cannot answer. Unless the sample is random, it then needs `expect`.
        """
        assert set(checks) <= set(SKIPPABLE)
        return replace(self, skips=self.skips | dict.fromkeys(checks, why))

    def fails(self, message):
        """The sample is invalid: running it, translated or not, must fail with this in the message."""
        return replace(self, error=message)

    def expect(self, formula, why):
        """Take the answer from `formula(*inputs)`, where Paddle has none or a wrong one."""
        return replace(self.skip("recorded", why=why), expected=formula)

    @cached_property
    def arrays(self):
        rng = np.random.RandomState(zlib.crc32(self.description.encode()))
        return {name: np.asanyarray(data.draw(rng)) for name, data in self.data.items()}

    @property
    def feeds(self):
        return {name: array for name, array in self.arrays.items() if self.data[name].role != "weight"}

    @cached_property
    def key(self):
        """Names the recorded answer, and changes whenever the sample does."""
        digest = hashlib.sha1(self.description.encode())
        for array in self.arrays.values():
            digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
            for level in getattr(array, "lod", ()):
                digest.update(level.tobytes())
        return digest.hexdigest()[:10]

    def model(self, unknown=False):
        """The program with its weights. `unknown` declares each dimension of each plain feed as -1."""
        types = {
            name: TensorType(
                a.dtype.name,
                (None,) * a.ndim if unknown and self.data[name].role == "feed" else a.shape,
                lod_level=len(getattr(a, "lod", ())),
            )
            for name, a in self.arrays.items()
        }
        weights = {name: array for name, array in self.arrays.items() if name not in self.feeds}
        model = Model(self.build({n: types[n] for n in self.feeds}, {n: types[n] for n in weights}), weights)
        check_structure(model)
        return model

    def __str__(self):
        inputs = ", ".join(f"{name}: {a.dtype}{list(a.shape)}" for name, a in self.arrays.items())
        return f"{self.description} with {inputs}"


def case(type, inputs, outputs=None, /, **attrs):
    """One legacy op.

    `inputs` maps slots to data, or to lists of it; an attribute may be data too. `outputs` lists
    the slots to fetch, `Out:3` for three variables, and defaults to the first. `MeanOut=Mean`
    writes over an input.
    """
    data = {}

    def named(name, value):
        members = {f"{name}{i}": m for i, m in enumerate(value)} if isinstance(value, list) else {name: value}
        data.update(members)
        return list(members)

    op = {"type": type, "inputs": {slot: named(slot, value) for slot, value in inputs.items()}, "outputs": {}}
    op["attrs"] = {name: _attribute(name, value, named) for name, value in attrs.items()}
    for word in (outputs or next(iter(schema_of(type).outputs))).split():
        word, _, overwritten = word.partition("=")
        slot, _, count = word.partition(":")
        op["outputs"][slot] = (
            [overwritten] if overwritten else [f"{slot}.{i}" for i in range(int(count or 1))]
        )
    fetch = [name for names in op["outputs"].values() for name in names]
    return _legacy_sample(type, {"ops": [op], "fetch": fetch}, data)


def _attribute(name, value, named):
    if isinstance(value, Data):
        return {"var": named(name, value)[0]}
    if isinstance(value, list) and value and isinstance(value[0], Data):
        return {"vars": named(name, value)}
    return value


def program_case(name, text, **data):
    """A legacy program in the YAML short form. Its feeds and weights are declared from `data`."""
    return _legacy_sample(name, parse_yaml(text), data)


def _legacy_sample(name, document, data):
    def build(feeds, weights):
        declared = {
            variable: {
                "shape": list(type.shape),
                "dtype": type.dtype,
                "persistable": variable in weights,
                "lod_level": type.lod_level,
            }
            for variable, type in (feeds | weights).items()
        }
        first, *others = document.get("blocks") or [{key: document.get(key) for key in ("vars", "ops")}]
        blocks = [first | {"vars": (first.get("vars") or {}) | declared}, *others]
        return read_short_form({"blocks": blocks, "feed": list(feeds), "fetch": document["fetch"]})[0]

    return Sample(name, build, data, repr(document))


def pir_case(name, /, *operands, **attrs):
    """One PIR op, for what no legacy op translates to. Operands are data, lists, numbers or None."""
    data = {}

    def template(operand):
        if isinstance(operand, Data):
            data[key := f"x{len(data)}"] = operand
            return key
        return list(map(template, operand)) if isinstance(operand, list) else operand

    def filled(operand, values):
        if isinstance(operand, list):
            return [filled(member, values) for member in operand]
        return values[operand] if isinstance(operand, str) else operand

    templates = list(map(template, operands))
    sample = pir_program_case(
        name, lambda _, **values: emit(name, *filled(templates, values), **attrs), **data
    )
    return replace(sample, description=f"{name}{templates}{attrs}")


def pir_program_case(name, body, /, **data):
    """A PIR program: `body(builder, **values)` emits ops and returns what to fetch."""

    def build(feeds, weights):
        program = PirProgram()
        builder = Builder(program.block)
        with builder.at(program.block):
            values = {variable: builder.parameter(variable, type) for variable, type in weights.items()}
            values |= {variable: builder.input(variable, type) for variable, type in feeds.items()}
            for col, value in enumerate(leaves(body(builder, **values))):
                builder.fetch(value, f"out{col}", col)
        return program

    return Sample(name, build, data, name)


def family_names():
    return [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "samples")])]


def family_module(family):
    return importlib.import_module(f"tests.samples.{family}")


@cache
def recorded_answers(family):
    """Paddle's outputs for each sample key."""
    answers = {}
    if (path := ANSWERS / f"{family}.npz").exists():
        with np.load(path) as archive:
            for name in archive.files:
                answers.setdefault(name.partition(".")[0], []).append(archive[name])
    return answers


def seeded_share(samples, share, seed):
    """Each is in or out by its own key, so a new sample does not change which others are taken."""
    return [sample for sample in samples if random.Random(f"{seed}.{sample.key}").random() < share]
