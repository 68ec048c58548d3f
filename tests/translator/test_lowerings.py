"""Every lowering gives Paddle's recorded answers, on each sample of an op that it takes."""

from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import as_results, pd
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.passes.legalize import PirSite
from pirtool.translator.passes.lowering import decline_unless
from pirtool.translator.passes.manager import PURIFY, apply_passes
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.translation import as_pir
from tests.sample_checks import assert_same, own_answer, run, variants
from tests.sampling import (
    bools,
    family_module,
    family_names,
    floats,
    pir_case,
    pir_program_case,
    recorded_answers,
)


def scaled_by_a_float64(_, x):
    return x * pd.cast(pd.full(shape=[1], value=0.1, dtype="float64"), dtype="float32")


MORE = {
    "math": [pir_case("where", bools(), floats(), floats()).expect(np.where, why="on scalars")],
    "creation": [
        pir_program_case("scaled", scaled_by_a_float64, x=floats(3)).expect(lambda x: x / 10, why="two ops")
    ],
}


def first_fetch_only(_, op):
    return [] if op.name == "pd_op.fetch" and op.attrs["col"] else None


@cache
def programs(family):
    found = []
    for sample in [*family_module(family).SAMPLES, *MORE.get(family, ())] if family in family_names() else ():
        if sample.error is None:
            want = own_answer(sample) if "recorded" in sample.skips else recorded_answers(family)[sample.key]
            for _, model in variants(sample):
                program = apply_passes(as_pir(model), [PURIFY])
                found.append((sample, model.holding(program), want))
                if len(want) > 1:  # some lowerings give only the first result
                    found.append((sample, model.holding(rewrite(program, first_fetch_only)), want[:1]))
    return found


def lowered(program, lowering):
    """None if it took no op."""
    taken = []

    def pattern(rewriter, op):
        if op_def(op.name).signature.pure_name in lowering.names:
            with suppress(Unsupported):
                site = PirSite(rewriter.builder, op, rewriter.operands(op), None)
                results = as_results(site.definition, lowering.rule(site))
                decline_unless(all(new for old, new in zip(op.results, results, strict=True) if old.uses))
                taken.append(results)
                return taken[-1]
        return None

    if not any(op.name in lowering.names for op in program.walk()):
        return None
    program = rewrite(program, pattern)
    return program if taken else None


@pytest.mark.parametrize("lowering", LOWERINGS, ids=lambda lowering: lowering.rule.__name__)
def test_a_lowering_keeps_the_meaning(lowering):
    checked = 0
    for family in sorted({tables.family_of(name) for name in lowering.names}):
        for sample, model, want in programs(family):
            if all(answer.size for answer in [*want, *sample.arrays.values()]) and (
                program := lowered(model.program, lowering)
            ):
                assert_same(run(model.holding(program), sample), want, str(sample))
                checked += 1
    assert checked, "no sample reaches it"
