"""Each fault of Paddle's default predictor is reported in a file that has it, and absent from a written one.

That these spellings fail there, and the written ones do not, is held by tools/check_networks.py.
"""

import numpy as np
import pytest

import pirtool
from pirtool.ops.notation.terms import pd
from pirtool.ops.running import loops
from pirtool.translator.export import save
from pirtool.translator.formats.pir_json_writer import write_json
from pirtool.translator.formats.saving import write_model
from tests.sampling import case, floats, given, pir_case, pir_program_case, weight
from tools.check_networks import source_of
from tools.random_networks import build, random_recipe, smaller_recipes

IMAGE, FILTER = floats(1, 2, 4, 4), floats(2, 2, 1, 1)


def merged_heads(x, y):
    return pd.reshape(pd.transpose(pd.matmul(x, x), perm=[0, 2, 1, 3]), [1, 4, 8]) + y


def doubled(x, n):
    return loops.repeat(n, lambda _, state: [pd.relu(state[0]) * 2], [pd.tanh(x)])[0]


def reread(x, n):
    outer = pd.tanh(x)
    return loops.repeat(n, lambda _, state: [state[0] + pd.sin(outer)], [x])[0]


def network(body, **data):
    return pir_program_case(body.__name__, lambda _, **values: body(**values), **data)


# Each with an op that the written file has for it, and whether that file is proved equal.
FAULTS = {
    "pad": (pir_case("pad", floats(2, 3), 1.5, paddings=[1, 0, 0, 2]), "cast", True),
    "a cast that truncates": (pir_case("cast", floats(9), dtype="int32"), "cast", True),
    "a section of -1": (pir_case("split", floats(2, 6), [1, -1, 2], 1), "split", True),
    "axes from the end": (pir_case("transpose", floats(2, 3, 4), perm=[-1, 0, 1]), "transpose", True),
    "channels last": (pir_case("conv2d", floats(1, 4, 4, 2), FILTER, data_format="NHWC"), "transpose", True),
    "a smaller dividend": (pir_case("divide", floats(2, 1), floats(2, 3, low=1)), "expand", True),
    "a start before the first": (pir_case("slice", floats(3), [-5], [9], axes=[0]), "slice", True),
    "several axes of a norm": (pir_case("layer_norm", floats(2, 3, 4), begin_norm_axis=1), "cast", False),
    "a low threshold": (pir_case("softplus", floats(5), threshold=1.0), "cast", False),
    "bytes that wrap": (pir_case("add", given([200], "uint8"), given([100], "uint8")), "cast", False),
    "a fused slope": (network(lambda x, w: pd.leaky_relu(pd.conv2d(x, w)), x=IMAGE, w=FILTER), "shape", True),
    "a fused residual": (network(merged_heads, x=IMAGE, y=floats(1, 4, 8)), "shape", True),
    "a computed bias": (
        network(lambda x, w: pd.matmul(x, w) + pd.sin(x), x=floats(1, 2), w=weight(floats(2, 2))),
        "shape",
        True,
    ),
    "shared sizes": (
        network(lambda x: [pd.shape(x) * 2, pd.flip(pd.shape(x), axis=[0])], x=IMAGE),
        "maximum",
        True,
    ),
    "a row against blocks": (
        network(lambda x, w, y: pd.conv2d(x, w) * y, x=IMAGE, w=FILTER, y=floats(1, 2, 1, 4)),
        "assign",
        True,
    ),
    "two activations": (network(lambda x: pd.abs(pd.tanh(x)), x=IMAGE), "shape", True),
    "blocks of channels": (
        network(lambda x, w: pd.split_with_num(pd.conv2d(x, w), 1, num=2), x=IMAGE, w=FILTER),
        "assign",
        True,
    ),
    "a value from outside a loop": (network(reread, x=floats(3), n=given([2], "int64")), "maximum", True),
    "a fusion in float64": (
        network(lambda x: pd.matmul(x, x) * 2, x=floats(2, 2, dtype="float64")),
        "shape",
        True,
    ),
    "a loop's variable": (network(doubled, x=floats(3), n=given([2], "int64")), "assign", True),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported_and_avoided(name, tmp_path):
    sample, added, is_proved = FAULTS[name]
    model, plain, served = sample.model(), tmp_path / "plain.json", tmp_path / "served.json"
    write_model(model, write_json(model.program), plain, force=False)
    assert "the default predictor" in " ".join(pirtool.check(plain, target="3.3").problems)
    save(model, served)
    assert pirtool.check(served, target="3.3").problems == []
    assert f"pd_op.{added}" in pirtool.load(served).op_counts
    assert pirtool.diff(plain, served, prove=is_proved).verdict == "same"


@pytest.mark.parametrize(
    "name", ["pad", "a cast that truncates", "a fused slope", "a fused residual", "a fusion in float64"]
)
def test_the_way_back_takes_the_workaround_out(name, tmp_path):
    model = FAULTS[name][0].model()
    save(model, tmp_path / "served.json")
    pirtool.save(tmp_path / "served.json", tmp_path / "back.pdmodel")
    save(model, tmp_path / "direct.pdmodel")
    assert (
        pirtool.load(tmp_path / "back.pdmodel").op_counts
        == pirtool.load(tmp_path / "direct.pdmodel").op_counts
    )


def test_a_legacy_op_that_ran_in_float64_comes_back_in_float32(tmp_path):
    save(case("softplus", {"X": floats(5)}, threshold=1.0).model(), tmp_path / "served.json")
    assert pirtool.load(tmp_path / "served.json").op_counts["pd_op.cast"] == 2
    pirtool.save(tmp_path / "served.json", tmp_path / "back.pdmodel")
    assert pirtool.load(tmp_path / "back.pdmodel").op_counts == {"softplus": 1}


def test_a_loop_variable_that_changes_rank_is_declared_with_its_last(tmp_path):
    def grown(x, n):
        return loops.repeat(n, lambda *_: [pd.sin(x)], [pd.full(shape=[1], value=0.0, dtype="float32")])[0]

    save(network(grown, x=floats(2, 3), n=given([1], "int64")).model(), tmp_path / "m.json")
    (loop,) = pirtool.load(tmp_path / "m.json")._model.program.ops_where("pd_op.while".__eq__)
    assert [x.rank for x in loop.operands[1:]] == [x.rank for x in loop.results] == [1, 2]
    assert pirtool.check(tmp_path / "m.json", strict=True).ok


@pytest.mark.parametrize("seed", range(12))
def test_a_random_network_is_written_with_no_known_fault(seed, tmp_path):
    model, feeds = source_of(random_recipe(seed))
    save(model, tmp_path / "m.json")
    assert pirtool.check(tmp_path / "m.json", target="3.3").problems == []
    want = pirtool.run(pirtool.Program(build(random_recipe(seed))[0]), feeds)
    for name, got in pirtool.run(tmp_path / "m.json", feeds).items():
        np.testing.assert_allclose(got, want[name], rtol=1e-3, atol=1e-4)


def test_every_smaller_recipe_is_a_network():
    smaller = list(smaller_recipes(recipe := random_recipe(13)))
    assert len(smaller) > len(recipe.layers)
    assert all(build(each)[0].output_names() for each in smaller)
