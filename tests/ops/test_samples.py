"""Runs every check on every sample, and holds that the table covers every op.

FAMILIES=a,b in the environment limits it to those families, and THOROUGH=1 takes each check further.
"""

import os
from functools import cache

import pytest

from pirtool.ops.definitions import tables
from pirtool.ops.definitions.layouts import parent_of
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.schemas import legacy_op_types, schema_of
from pirtool.ops.definitions.signatures import pir_op_names
from pirtool.translator.legacy.attributes import default_of
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.op_translator.to_pir import ToPir
from pirtool.translator.translation import as_pir
from tests.sample_checks import CHECKS, THOROUGH, check_refusal, is_random, needless_skips, own_answer
from tests.sampling import family_module, family_names, recorded_answers

ONLY = [name for name in os.environ.get("FAMILIES", "").split(",") if name]
SAMPLES = [(family, sample) for family in ONLY or family_names() for sample in family_module(family).SAMPLES]
VALID = [pytest.param(f, s, id=f"{f}-{s.name}-{s.key}") for f, s in SAMPLES if s.error is None]
INVALID = [pytest.param(s, id=f"{f}-{s.name}-{s.key}") for f, s in SAMPLES if s.error is not None]


TRUSTED = {name.removeprefix("pd_op.") for name in tables.families() if "trusted" in tables.entry(name)}


def chosen(names):
    return [name for name in names if not ONLY or tables.families()[name] in ONLY]


@pytest.mark.parametrize(("family", "sample"), VALID)
def test_sample(family, sample):
    want = own_answer(sample) if "recorded" in sample.skips else recorded_answers(family).get(sample.key)
    assert want is not None, f"no recorded answer: run `python -m tools.samples record {family}`"
    print(sample)
    for check in CHECKS.values():
        check(sample, want)
    if "recorded" in sample.skips and sample.expected is None:
        assert is_random(sample) or sample.name in TRUSTED, "the sample would be its own judge"
    if THOROUGH:  # a gradient may be skipped for the sake of order 3 alone
        assert list(needless_skips(sample, want)) == []


@pytest.mark.parametrize("sample", INVALID)
def test_invalid_sample_is_refused(sample):
    check_refusal(sample)


@cache
def coverage():
    """For each legacy op, what samples set and what translation looked at; and the PIR ops seen."""
    exercised, consulted, pir_ops = {}, {}, set()
    for model in (sample.model() for _, sample in SAMPLES if sample.error is None):
        pir_ops.update(op_def(op.name).signature.pure_name for op in as_pir(model).walk())
        if isinstance(model.program, LegacyProgram):
            translator = ToPir(model.program, {})
            translator.run()
            for _, op in model.program.all_ops():
                schema = schema_of(op.type)
                changed = (name for name in schema.attrs if op.attrs[name] != default_of(schema, name))
                exercised.setdefault(op.type, set()).update(changed, op.inputs)
                consulted[op.type] = consulted.get(op.type, set()) | translator.consulted[op.type]
    return exercised, consulted, pir_ops


@pytest.mark.parametrize("type", chosen(legacy_op_types()))
def test_each_attribute_and_slot_has_a_sample_and_reaches_the_translation(type):
    exercised, consulted, _ = coverage()
    schema = schema_of(type)
    meaningful = {*schema.attrs, *schema.inputs} - schema.ignored - schema.refused
    meaningful -= set(tables.table("common")["irrelevant"]) - consulted.get(type, set())
    assert type in exercised, "the op has no sample"
    if schema.layout is not None:
        return  # a gradient op hands its attributes to its parent, whose samples set them
    assert not meaningful - exercised[type], "no sample sets these"
    assert not meaningful - consulted[type], "translation drops these without a word"


@pytest.mark.parametrize("type", chosen(legacy_op_types()))
def test_each_legacy_op_has_an_answer_from_outside_or_is_listed_as_trusted(type):
    assert (type in answered_types()) != (type in TRUSTED)


@cache
def answered_types():
    answered = (s for _, s in SAMPLES if s.error is None and ("recorded" not in s.skips or s.expected))
    return {type for sample in answered for type in sample.model().op_types()}


@pytest.mark.parametrize("name", [name for name in chosen(pir_op_names()) if not parent_of(name)])
def test_each_pir_op_has_a_sample(name):
    """test_gradient_ops.py gives a gradient op the samples of its forward op."""
    assert name in coverage()[2]
