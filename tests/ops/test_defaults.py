"""Both sides of a diff share their defaults, so only Paddle's own can show that one is wrong."""

import numpy as np
import pytest

from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.schemas import legacy_op_types, schema_of
from pirtool.ops.definitions.signatures import REQUIRED, pir_op_names
from pirtool.translator.legacy.attributes import as_kind, default_of
from pirtool.translator.translation import as_pir
from tests.defaults import bare_samples, is_refusal, paddle_defaults, samples_by_op
from tests.sample_checks import assert_same, run
from tests.sampling import recorded_answers

# A PIR file of Paddle's holds every attribute, so these defaults serve only PIR text and the `pd` notation.
# Here they are those of Paddle's Python function, or else what the op is nearly always given.
_RESIZING = {"out_d": -1, "out_h": -1, "out_w": -1, "align_corners": False, "align_mode": 0}
OWN_DEFAULTS = {
    "pd_op.arange": {"dtype": "int64"},
    "pd_op.flatten": {"start_axis": 0, "stop_axis": -1},
    "pd_op.full_int_array": {"dtype": "int64"},
    "pd_op.unique": {"is_sorted": True},
    "pd_op.unique_consecutive": {"dtype": "int64"},
    **{
        f"pd_op.{kind}_interp": _RESIZING
        for kind in ("nearest", "linear", "bilinear", "bicubic", "trilinear")
    },
}


def test_legacy_defaults_are_those_of_paddle_2():
    ours, theirs = {}, {}
    for type in legacy_op_types():
        schema, real = schema_of(type), paddle_defaults().get(type, {})
        for name in real.keys() & schema.attrs.keys():
            ours[type, name] = default_of(schema, name)
            theirs[type, name] = as_kind(real[name], schema.attrs[name].kind)
    assert len(ours) > 500
    assert ours == theirs


def test_pir_defaults_are_those_of_paddle_3():
    ours, theirs = {}, {}
    for op in pir_op_names():
        attrs, real = op_def(op).signature.attrs, paddle_defaults().get(op, {}) | OWN_DEFAULTS.get(op, {})
        for name in (name for name in real if name in attrs and attrs[name].default is not REQUIRED):
            ours[op, name] = attrs[name].default
            is_float = isinstance(ours[op, name], float)
            theirs[op, name] = pytest.approx(real[name], rel=1e-7, abs=0) if is_float else real[name]
    assert len(ours) > 400
    assert ours == theirs


@pytest.mark.parametrize("type", samples_by_op())
def test_an_op_with_no_attribute_set_gives_paddles_answer(type):
    for sample, _ in bare_samples(type):
        want = recorded_answers("defaults").get(sample.key)
        assert want is not None, "no recorded answer: run `python -m tools.record_defaults answers`"
        if is_refusal(want):
            continue
        model = sample.model()
        program = as_pir(model)
        is_random = any(op_def(op.name).signature.traits.random for op in program.walk())
        is_random |= type == "coalesce_tensor"  # by default it sets none of its memory
        for side, what in ((model, "run in its own IR"), (model.holding(program), "translated")):
            got = run(side, sample)
            # Without a seed only the types can be held. A result that Paddle does not compute is empty.
            pairs = [(a, b) for a, b in zip(got, want, strict=True) if b.size or not a.size]
            pairs = [(np.zeros_like(a), np.zeros_like(b)) for a, b in pairs] if is_random else pairs
            assert_same(*zip(*pairs, strict=True), what)
        return
    pytest.skip("Paddle runs this op only with some attribute set")
