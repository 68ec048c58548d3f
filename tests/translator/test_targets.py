"""What is written for a runtime keeps its meaning, and is what the runtime's table allows.

Whether the tables are true is for tools/check_targets.py, which needs the runtimes.
"""

import random

import pytest

from pirtool.ops.core.errors import UnsupportedError
from pirtool.translator.export import encode
from pirtool.translator.targets import target_named
from pirtool.translator.targets.file_check import table_problems
from tests.sample_checks import assert_same, own_answer, reread, run, variants
from tests.sampling import family_module, recorded_answers

FORMATS = {"openvino": "pdmodel"}
WITH_BODIES = ("arrays", "control_flow")
DRAWN_FROM = "activations convolution indexing interpolation joining normalization pooling recurrent slicing"


def samples(family):
    valid = [sample for sample in family_module(family).SAMPLES if sample.error is None]
    return valid if family in WITH_BODIES else random.Random(family).sample(valid, min(len(valid), 8))


@pytest.mark.filterwarnings("ignore::pirtool.PirtoolWarning")
@pytest.mark.parametrize("family", [*WITH_BODIES, *DRAWN_FROM.split()])
@pytest.mark.parametrize("target", FORMATS)
def test_a_written_sample_gives_paddles_answer_and_passes_the_table(target, family):
    outcomes = []
    for sample in samples(family):
        want = own_answer(sample) if "recorded" in sample.skips else recorded_answers(family)[sample.key]
        *_, (_, model) = variants(sample)
        try:
            written = reread(model, encode(model, FORMATS[target], target))
        except UnsupportedError:
            outcomes.append(False)
            continue
        assert_same(run(written, sample), want, f"{sample.name}: {sample}")
        assert [found.lines() for found in table_problems(written, target_named(target).table)] == [[], []]
        outcomes.append(True)
    assert sum(outcomes) >= len(outcomes) / 2, "most were refused"
