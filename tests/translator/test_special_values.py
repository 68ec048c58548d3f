"""At a NaN, a pole, a tie or an empty tensor, a written file gives what its source gave.

The expected values are what Paddle 2.6.2 gave for the legacy programs, and 3.3.1 for the PIR ones.
"""

import json
import math

import numpy as np
import pytest

import pirtool
from pirtool.ops.legacy import reduction as reductions
from pirtool.ops.notation.terms import emit, pd
from tests.programs import chain, document, op, op_count, parsed, program
from tests.sampling import given, pir_program_case

NAN, INF = math.nan, math.inf
X, Y = [NAN, 1, NAN, -INF, 5], [2, NAN, NAN, -INF, 3]
ROWS = [[NAN, 1, 2], [1, NAN, 2], [1, 2, NAN], [INF, -INF, 0], [3, 1, 2]]


def arrays(feeds):
    return {name: np.array(values, np.float32) for name, values in feeds.items()}


def legacy(ops, fetch=None, paddle="2.6", **feeds):
    """With every size unknown."""
    shapes = {name: [-1] * np.ndim(values) for name, values in feeds.items()}
    return parsed(json.dumps(document(ops, fetch, **shapes) | {"paddle": paddle})), arrays(feeds)


def pir(body, **feeds):
    sample = pir_program_case("program", lambda _, **x: body(**x), **{n: given(v) for n, v in feeds.items()})
    return pirtool.Program(sample.model(unknown=True)), arrays(feeds)


def top_k(k=None, **slots):
    made = op("top_k", "values", X="x", **slots, **({"k": k} if k else {}))
    return made | {"outputs": {"Out": "values", "Indices": "places"}}


def selecting(shape):
    """The shape of the rows of x where `keep` is not 0, reshaped. Paddle 2.6 cannot fetch an empty tensor."""
    return [
        op("where_index", "places", Condition="keep"),
        op("flatten_contiguous_range", "flat", X="places", start_axis=0, stop_axis=-1),
        op("gather", "rows", X="x", Index="flat"),
        op("transpose2", "picked", X="rows", axis=[1, 0, 2]),
        op("reshape2", "y", X="picked", shape=shape),
        op("shape", "sizes", Input="y"),
    ]


def selected(shape):
    def body(x, keep):
        rows = pd.gather(x, pd.flatten(pd.nonzero(keep)), 0)
        return pd.shape64(pd.reshape(pd.transpose(rows, perm=[1, 0, 2]), shape))

    return body


def residuals(driver):
    return lambda x, y: emit("lstsq", x, y, 1e-5, driver=driver)[1]


BLOCK, NONE, BOTH = np.ones((2, 3, 4)), [0, 0], [1, 1]
MAXIMUM, MINIMUM = (op(f"elementwise_{name}", "z", X="x", Y="y") for name in ("max", "min"))
EQUAL_ALL = [op("equal_all", "z", X="x", Y="y")]
FAR_LOG = [*chain("log", *["tanh"] * 9), op("matmul_v2", "m", X="v9", Y="y")]
THREE = op("fill_constant", "k", shape=[1], value=3.0, dtype="int32")
SIDES = [[1], [0], [2]]

CASES = {
    "elementwise_max": (legacy([MAXIMUM], x=X, y=Y), [2, NAN, NAN, -INF, 5]),
    "elementwise_min": (legacy([MINIMUM], x=X, y=Y), [2, NAN, NAN, -INF, 3]),
    "X of lower rank": (legacy([MAXIMUM], x=X, y=[Y]), [[NAN, 1, NAN, -INF, 5]]),
    "X of lower rank, at an axis": (
        legacy([MAXIMUM | {"attrs": {"axis": 0}}], x=[NAN, 1], y=[[2, 3], [NAN, 4]]),
        [[NAN, NAN], [1, 4]],
    ),
    "a NaN that is made far away": (
        legacy([*FAR_LOG, op("elementwise_max", "z", X="m", Y="y")], x=[[-1]], y=[[2]]),
        [[2]],
    ),
    "elementwise_max of Paddle 3": (legacy([MAXIMUM], paddle="3.3", x=X, y=Y), [NAN, NAN, NAN, -INF, 5]),
    "reduce_max of Paddle 3": (
        legacy([op("reduce_max", "z", X="x", dim=[1])], paddle="3.3", x=ROWS),
        [NAN, NAN, NAN, INF, 3],
    ),
    "digamma of Paddle 3": (legacy(chain("digamma"), paddle="3.3", x=[0]), [-INF]),
    "angle of Paddle 3": (legacy(chain("angle"), paddle="3.3", x=[NAN]), [NAN]),
    "maximum": (pir(lambda x, y: pd.maximum(x, y), x=X, y=Y), [NAN, NAN, NAN, -INF, 5]),
    "minimum": (pir(lambda x, y: pd.minimum(x, y), x=X, y=[Y]), [[NAN, NAN, NAN, -INF, 3]]),
    "maximum with a number": (pir(lambda x: pd.maximum(x, 0.0), x=X), [NAN, 1, NAN, 0, 5]),
    "max": (pir(lambda x: pd.max(x, [1]), x=ROWS), [NAN, NAN, NAN, INF, 3]),
    "min": (pir(lambda x: pd.min(x, []), x=ROWS), NAN),
    "amax": (pir(lambda x: pd.amax(x, axis=[0]), x=ROWS[2:]), [INF, 2, NAN]),
    "amin": (pir(lambda x: pd.amin(x, axis=[-1], keepdim=True), x=ROWS), [[NAN]] * 3 + [[-INF], [1]]),
    "thresholded_relu": (
        pir(lambda x: pd.thresholded_relu(x, threshold=1.0, value=7.0), x=[NAN, 1, 2]),
        [NAN, 7, 2],
    ),
    "equal_all within 1e-8": (legacy(EQUAL_ALL, x=[0, INF], y=[1e-9, INF]), True),
    "equal_all of other sizes": (legacy(EQUAL_ALL, x=[1, 1, 1], y=[1, 1]), False),
    "equal_all of other shapes": (legacy(EQUAL_ALL, x=[[1, 1]], y=[[1], [1]]), False),
    "equal_all of nothing": (legacy(EQUAL_ALL, x=[], y=[]), True),
    "equal_all within 1e-15": (pir(lambda x, y: pd.equal_all(x, y), x=[0, 1], y=[1e-9, 1]), False),
    "equal_all of equals": (pir(lambda x, y: pd.equal_all(x, y), x=[0, 1], y=[0, 1]), True),
    "equal": (pir(lambda x, y: pd.equal(x, y), x=[0, INF], y=[1e-9, INF]), [False, True]),
    "equal of Paddle 3": (legacy([op("equal", "z", X="x", Y="y")], paddle="3.3", x=[0], y=[1e-9]), [False]),
    "top_k of ties": (legacy([top_k(2)], "places", x=[[0] * 5, [-INF] * 5]), [[0, 1], [0, 1]]),
    "top_k of a given k": (legacy([THREE, top_k(K="k")], "places", x=[[0, 1] * 9]), [[5, 1, 3]]),
    "reshape2 of nothing": (legacy(selecting([0, 0, 2, 2]), x=BLOCK, keep=NONE), [3, 0, 2, 2]),
    "reshape2 of nothing with -1": (legacy(selecting([0, -1]), x=BLOCK, keep=NONE), [3, 0]),
    "reshape2 of something": (legacy(selecting([0, -1]), x=BLOCK, keep=BOTH), [3, 8]),
    "reshape of nothing": (pir(selected([0, 0, 2, 2]), x=BLOCK, keep=NONE), [0, 0, 2, 2]),
    "reshape of nothing with -1": (pir(selected([0, -1]), x=BLOCK, keep=NONE), [0, 12]),
    "reshape of something": (pir(selected([0, -1]), x=BLOCK, keep=BOTH), [3, 8]),
    "digamma": (pir(lambda x: pd.digamma(x), x=[0, 1]), [-INF, -np.euler_gamma]),
    "angle": (pir(lambda x: pd.angle(x), x=[NAN, -1, 1]), [NAN, math.pi, 0]),
    "lstsq by gelsy": (pir(residuals("gelsy"), x=[[1, 2], [2, 1], [3, 6]], y=SIDES), []),
    "lstsq of deficient rank": (pir(residuals("gelsd"), x=[[1, 2], [2, 4], [3, 6]], y=SIDES), []),
    "lstsq of full rank": (pir(residuals("gelsd"), x=[[1, 2], [2, 1], [3, 6]], y=SIDES), [0.1]),
}


def assert_gives(source, feeds, expected):
    (found,) = pirtool.run(source, feeds).values()
    assert found.shape == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def written(source, path, **options):
    pirtool.save(source, path, **options)
    return pirtool.load(path)


def skipping_nans(reduce, filler):
    return lambda x, *axes, **attrs: reduce(pd.where(pd.isnan(x), pd.full_like(x, filler), x), *axes, **attrs)


@pytest.mark.filterwarnings("error::pirtool.ops.core.errors.PirtoolWarning")
@pytest.mark.parametrize("name", CASES)
def test_each_file_gives_what_the_source_does(name, tmp_path, monkeypatch):
    (source, feeds), expected = CASES[name]
    assert_gives(source, feeds, expected)
    as_json = written(source, tmp_path / "m.json")
    assert_gives(as_json, feeds, expected)
    # Paddle 2.6 skips a NaN in most positions, and the file must not rely on the others.
    for table in (reductions._BY_OPERAND, reductions._BY_ATTRIBUTE):
        for type in [type for type in table if type.endswith(("max", "min"))]:
            monkeypatch.setitem(table, type, skipping_nans(table[type], -INF if "max" in type else INF))
    for each in (source, as_json):
        assert_gives(written(each, tmp_path / "m.pdmodel"), feeds, expected)


@pytest.mark.parametrize("name", CASES)
def test_bridges_do_not_pile_up(name, tmp_path):
    once = written(CASES[name][0][0], tmp_path / "a.json")
    assert written(once, tmp_path / "b.json").op_counts == once.op_counts


@pytest.mark.parametrize(
    ("name", "added", "until"),
    [
        ("maximum", "hardtanh", "3.1"),
        ("digamma", "where", "3.1"),
        ("angle", "isnan", "3.1"),
        ("equal", "abs", "3.1"),
        ("reshape of nothing with -1", "minimum", "3.2"),
        ("lstsq of deficient rank", "matmul", "3.2"),
    ],
)
def test_only_the_releases_that_differ_get_a_bridge(name, added, until, tmp_path):
    for target in (None, "3.0", "3.1", "3.2", "3.3"):
        counts = written(CASES[name][0][0], tmp_path / f"{target}.json", target=target).op_counts
        assert (f"pd_op.{added}" in counts) == ((target or "3.0") < until)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [("maximum with a number", "json"), *((name, "pdmodel") for name in ("max", "min", "amax", "amin"))],
)
def test_a_bridge_is_proved(name, suffix, tmp_path):
    source = CASES[name][0][0]
    assert pirtool.diff(source, written(source, tmp_path / f"m.{suffix}"), prove=True).verdict == "same"


@pytest.mark.parametrize(
    "changed",
    [
        lambda x, y: pd.max(x, [1]) - pd.sum(pd.hardtanh(x, t_min=0.0, t_max=0.0), [0]),
        lambda x, y: pd.max(x, [1]) - pd.sum(pd.hardtanh(y, t_min=0.0, t_max=0.0), [1]),
        lambda x, y: pd.max(x, [1]) - pd.sum(pd.hardtanh(x, t_min=0.0, t_max=1.0), [1]),
    ],
)
def test_what_only_looks_like_a_bridge_is_not_proved(changed):
    def square(body):
        sample = pir_program_case("p", lambda _, x, y: body(x, y), x=given(ROWS[:3]), y=given(ROWS[:3]))
        return pirtool.Program(sample.model())

    assert pirtool.diff(square(lambda x, y: pd.max(x, [1])), square(changed), prove=True).verdict != "same"


def test_a_bridge_keeps_the_gradient(tmp_path):
    source, feeds = pir(lambda x: pd.sum(pd.maximum(x, -1.0), []), x=[0, 2, -3])
    gradient = pirtool.grad(written(source, tmp_path / "m.json"), wrt="x").program
    assert list(pirtool.run(gradient, feeds).values())[-1].tolist() == [1, 1, 0]


def test_the_way_back_takes_a_bridge_out(tmp_path):
    as_json = written(CASES["elementwise_max"][0][0], tmp_path / "m.json")
    assert written(as_json, tmp_path / "m.pdmodel").op_counts == {"elementwise_max": 1}


@pytest.mark.parametrize(
    "ops",
    [
        [op("matmul_v2", "m", X="x", Y="x"), op("elementwise_max", "y", X="m", Y="x")],
        [op("reshape2", "y", X="x", shape=[0, -1])],
        [top_k(2)],
    ],
)
def test_an_ordinary_network_gets_no_bridge(ops):
    translated = pirtool.translate(program(ops, x=[-1, -1, 4]))
    assert translated.op_counts.keys().isdisjoint({"pd_op.fmax", "pd_op.shape64", "pd_op.pad"})
    assert op_count(translated) <= 5
