"""Every start, end and step on a short axis selects the same elements before and after translation."""

import itertools

import numpy as np
import pytest

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.translation import as_pir
from pirtool.verifier.executors.execution import executor_for
from tests.sample_checks import way_back
from tests.sampling import case, given, pir_case, setting

X = given([1, 2, 3])
BOUNDS = list(itertools.product(range(-5, 5), range(-5, 5), [-2, -1, 2]))
ONE = setting([1])
LISTS = {"StartsTensorList": [ONE], "EndsTensorList": [ONE]}


def selections(model):
    """The result for each of BOUNDS that the model accepts. Its last three inputs are the bounds."""
    executor, names, found = executor_for(model), list(model.input_types()), {}
    for bounds in BOUNDS:
        arrays = [X.draw(None), *(np.array([bound], "int32") for bound in bounds)]
        try:
            (out,) = executor.run(dict(zip(names, arrays, strict=True)), Runtime()).values()
        except PirtoolError:
            continue
        found[bounds] = out.tolist()
    return found


@pytest.mark.parametrize(
    "sample",
    [
        case("strided_slice", {"Input": X, **LISTS, "StridesTensorList": [ONE]}, axes=[0]),
        case("set_value", {"Input": X, **LISTS, "StepsTensorList": [ONE]}, axes=[0], values=[9.0]),
    ],
    ids=lambda sample: sample.name,
)
def test_pir_selects_what_the_legacy_op_did(sample):
    model = sample.model()
    legacy = selections(model)
    assert len(legacy) > len(BOUNDS) / 2
    assert legacy.items() <= selections(model.holding(as_pir(model))).items()


@pytest.mark.parametrize(
    "sample",
    [
        pir_case("strided_slice", X, ONE, ONE, ONE, axes=[0]),
        pir_case("set_value", X, ONE, ONE, ONE, axes=[0], values=[9.0]),
    ],
    ids=lambda sample: sample.name,
)
def test_the_way_back_selects_what_pir_did(sample):
    pir, legacy = selections(sample.model()), selections(way_back(sample.model()))
    assert legacy.items() <= pir.items()
    for start, end, step in pir.keys() - legacy.keys():
        assert step > 0 and not range(3)[start:end], "only ascending bounds that cross may fail"
