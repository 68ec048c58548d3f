"""The verdict, the op that is blamed, and what a pass is said to cover."""

import json
import re
import tracemalloc

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, chain, document, op, parsed, program


def altered(fixture, old, new, ir="pir"):
    text = str(pirtool.translate(FIXTURES / fixture)) if ir == "pir" else (FIXTURES / fixture).read_text()
    assert old in text
    return parsed(text.replace(old, new, 1))


def anonymous(source):
    """The same PIR as another tool would write it: with no origins, and no names but those of inputs."""
    names = {}
    text = re.sub(r" from \d+:\d+ \w+", "", str(source))
    return parsed(re.sub(r"%[\w.#]+", lambda found: f"%{names.setdefault(found[0], len(names))}", text))


FAULTS = [
    ("cnn.yaml", "epsilon: 1e-05", "epsilon: 0.1", "batch_norm", "normal"),
    ("cnn.yaml", "pd_op.swish", "pd_op.relu", "swish", "active"),
    ("cnn.yaml", '"avg"', '"max"', "pool2d", "pooled"),
    ("branch.yaml", "pd_op.sin", "pd_op.cos", "sin", "wave"),
    ("loop.yaml", "pd_op.multiply", "pd_op.add", "elementwise_mul", "y"),
]


@pytest.mark.parametrize("disguise", [lambda source: source, anonymous], ids=["by origin", "by structure"])
@pytest.mark.parametrize(("fixture", "old", "new", "legacy_op", "variable"), FAULTS)
def test_the_first_wrong_op_is_named_and_fails_alone(
    fixture, old, new, legacy_op, variable, disguise, tmp_path
):
    report = pirtool.diff(FIXTURES / fixture, disguise(altered(fixture, old, new)), repro=tmp_path)
    assert (report.verdict, report.exit_code) == ("different", 1)
    assert (report.first_divergence.a.op, report.first_divergence.variable) == (legacy_op, variable)
    alone = pirtool.diff(tmp_path / "a", tmp_path / "b", feeds=tmp_path / "inputs.npz")
    assert alone.verdict == "different"
    assert set(pirtool.load(tmp_path / "a").op_counts) <= {legacy_op, "assign"}


def test_two_legacy_files_are_paired_by_name():
    wrong = altered("cnn.yaml", "type: swish", "type: tanh", ir="legacy")
    first = pirtool.diff(FIXTURES / "cnn.yaml", wrong).first_divergence
    assert (first.a.op, first.b.op, first.a.index) == ("swish", "tanh", 2)


def test_isolation_finds_each_wrong_op_and_not_those_after():
    a, b = (
        program(chain(*types), x=[3])
        for types in (["sin", "exp", "tanh", "exp"], ["cos", "exp", "atan", "exp"])
    )
    report = pirtool.diff(a, b, isolate=True)
    assert [divergence.variable for divergence in report.isolated_differences] == ["v0", "v2"]


def test_isolation_tells_rounding_from_a_wrong_op():
    def drifting(factor):
        return program(
            [op("scale", f"v{i}", X=f"v{i - 1}" if i else "x", scale=factor) for i in range(60)], x=[3]
        )

    report = pirtool.diff(drifting(1.0), drifting(1.000002), isolate=True)
    assert (report.verdict, report.first_divergence) == ("different", None)
    assert "accumulated rounding" in report.notes[0]


def test_the_search_needs_no_more_memory_than_a_run():
    a, b = (program(chain(*["sin"] * 60, last), x=[250_000]) for last in ("sin", "cos"))
    tracemalloc.start()
    report = pirtool.diff(a, b, trials=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.first_divergence.variable == "v60"
    assert peak < 30 * 1_000_000, "61 values of 1 MB each were all kept"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (op("relu", "y", X="x"), op("abs", "y", X="x")),  # needs negative inputs
        (op("relu", "y", X="x"), op("relu6", "y", X="x")),  # large ones
        (op("greater_than", "y", X="x", Y="z"), op("greater_equal", "y", X="x", Y="z")),  # ties
        (op("assign", "y", X="x"), op("transpose2", "y", X="x", axis=[1, 0])),  # distinct sizes
        (op("softmax", "y", X="x", axis=0), op("fill_any_like", "y", X="x", value=1)),  # sizes above 1
    ],
)
def test_generated_inputs_find_shy_faults(a, b):
    assert (
        pirtool.diff(
            *(
                program([each], x=[-1, -1], z=[]) if "Y" in each["inputs"] else program([each], x=[-1, -1])
                for each in (a, b)
            ),
            trials=21,
        ).verdict
        == "different"
    )


IDS = {"shape": [-1, 4], "dtype": "int64"}


@pytest.mark.parametrize(
    ("ops", "variables"),
    [
        ([op("lookup_table_v2", "y", Ids="ids", W="w")], {"ids": IDS, "w": {"value": [[1], [2], [3]]}}),
        ([op("gather", "y", X="x", Index="ids")], {"ids": IDS | {"shape": [9]}, "x": [-1, 3]}),
        ([op("log", "y", X="x")], {"x": [1]}),
        ([op("cholesky", "y", X="x")], {"x": [3, 3]}),
        ([op("matmul_v2", "y", X="x", Y="w")], {"x": [-1, -1], "w": {"value": np.ones((11, 2)).tolist()}}),
        ([op("reshape2", "y", X="x", shape=[-1, 4])], {"x": [-1]}),
        ([op("reshape2", "y", X="x", Shape="to")], {"x": [3, 2], "to": {"shape": [3], "dtype": "int32"}}),
    ],
)
def test_generated_inputs_are_accepted(ops, variables):
    assert pirtool.diff(program(ops, **variables)).verdict == "same"


def test_inputs_follow_the_seed_shape_and_range(tmp_path):
    def generated(**choices):
        pirtool.diff(FIXTURES / "prog.json", save_inputs=tmp_path / "in.npz", **choices)
        return np.load(tmp_path / "in.npz")["x"]

    assert np.array_equal(generated(seed=1), generated(seed=1))
    assert not np.array_equal(generated(seed=1), generated(seed=2))
    chosen = generated(shapes={"x": [50, 3]}, ranges={"x": (4, 5)})
    assert chosen.shape == (50, 3)
    assert 4 <= chosen.min() < 4.2 < 4.8 < chosen.max() <= 5


def test_a_large_program_that_is_proved_is_run_again_for_its_arms_only_when_asked(tmp_path):
    text = (FIXTURES / "branch.yaml").read_text().replace("[-1, 3]", "[1, 5000000]")
    (tmp_path / "large.yaml").write_text(text)
    once, covering = (
        pirtool.diff(tmp_path / "large.yaml", require_coverage=asked) for asked in (False, True)
    )
    assert (once.trials, once.evidence) == (1, "proof")
    assert covering.trials > 1
    assert covering.verdict == "same"


def test_coverage_counts_arms_and_trips():
    ones = {"x": np.ones((1, 3), np.float32)}
    report = pirtool.diff(FIXTURES / "branch.yaml", feeds=ones)
    assert report.verdict == "same"
    assert [(arm.arm, arm.taken) for arm in report.coverage["b"].arms] == [("then", 1), ("else", 0)]
    assert report.coverage["a"].never_ran == ["block 2, op 0 (elementwise_mul)"]
    assert pirtool.diff(FIXTURES / "branch.yaml", feeds=ones, require_coverage=True).exit_code == 3
    assert pirtool.diff(FIXTURES / "branch.yaml", require_coverage=True).verdict == "same"
    (loop,) = pirtool.diff(FIXTURES / "loop.yaml", feeds={"x": np.ones(3), "n": [4]}).coverage["a"].loops
    assert (loop.runs, loop.trips) == (1, 4)


@pytest.mark.parametrize(
    ("last", "x"),
    [
        (op("log", "y", X="h"), [-1, -2]),
        (op("relu", "y", X="h"), []),
        (op("slice", "y", Input="h", axes=[0], starts=[1], ends=[1]), [1, 2]),
    ],
)
def test_nothing_compared_is_no_pass_without_a_proof(last, x):
    doubled = (op("elementwise_add", "h", X="x", Y="x"), op("scale", "h", X="x", scale=2.0))
    a, b = (program([first, last], x=[-1]) for first in doubled)
    feeds = {"x": np.float32(x)}
    assert pirtool.diff(a, b, feeds=feeds).exit_code == 3
    assert pirtool.diff(a, feeds=feeds).evidence == "proof"


def test_derivatives_can_differ_where_values_agree():
    plain, stopped = (program(chain("sin", middle, "exp"), x=[3]) for middle in ("assign", "share_data"))
    assert pirtool.diff(plain, stopped).verdict == "same"
    assert pirtool.diff(plain, stopped, grad_order=1).verdict == "different"
    assert [output.verdict for output in pirtool.diff(plain, grad_order=2).outputs] == ["same"] * 3


def test_recorded_outputs_as_the_other_side():
    folder = FIXTURES / "paddle/rnn"
    recorded = dict(np.load(folder / "expected.npz"))
    assert pirtool.diff(folder, feeds=folder / "inputs.npz", expected=recorded).verdict == "same"
    shifted = {name: array + np.float32(0.01) for name, array in recorded.items()}
    assert pirtool.diff(folder, feeds=folder / "inputs.npz", expected=shifted).verdict == "different"


def test_a_model_without_weights_runs_on_random_ones():
    bare = program([op("matmul_v2", "y", X="x", Y="w")], x=[2, 3], w={"shape": [3, 4], "persistable": True})
    with pytest.raises(pirtool.InputError, match="--random-params"):
        pirtool.diff(bare)
    assert pirtool.diff(bare, random_params=True).verdict == "same"


def test_a_side_without_weights_borrows_the_others():
    ops = [op("elementwise_mul", "y", X="x", Y="w")]
    sides = [program(ops, x=[1], w=w) for w in ({"shape": [1], "persistable": True}, {"value": [3]})]
    assert [pirtool.diff(a, b, random_params=True).verdict for a, b in (sides, sides[::-1])] == ["same"] * 2


@pytest.mark.parametrize(
    ("declared", "verdict"),
    [({"shape": [-1, 3], "dtype": "float64"}, "different"), ([-1, 4], "different"), ([6, 3], "same")],
)
def test_the_inputs_that_b_declares_count(declared, verdict):
    report = pirtool.diff(program(chain("relu"), x=[-1, 3]), program(chain("relu"), x=declared))
    assert (report.verdict, report.inputs) == (verdict, {"x": [6, 3]} if verdict == "same" else {})


def test_a_pass_that_shows_little_says_so():
    a, b = (program([*chain("sigmoid"), op("scale", "y", X="v0", scale=k)], x=[3]) for k in (1e-6, -1e-6))
    assert "below atol" in pirtool.diff(a, b, atol=1e-5).notes[0]


def test_a_side_that_fails_or_fetches_more_is_different():
    plain = program(chain("relu"), x=[-1])
    assert "B fails" in pirtool.diff(plain, program([op("reshape2", "v0", X="x", shape=[77])], x=[-1])).reason
    assert "B has 2" in pirtool.diff(plain, program(chain("relu", "relu"), ["v0", "v1"], x=[-1])).reason


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({"X": np.ones((2, 3))}, r"input 'x' \(float32\[-1, 3\]\) is missing \(did you mean 'X'\?\)"),
        ({"x": np.ones((2, 4))}, r"has shape \[2, 4\], but the program declares \[-1, 3\]"),
        ({"x": np.ones((2, 3), bool)}, "is bool, but the program declares float32"),
    ],
)
def test_bad_feeds(feeds, message):
    with pytest.raises(pirtool.InputError, match=message):
        pirtool.run(FIXTURES / "prog.json", feeds)


def test_sizes_that_paddle_does_not_enforce_only_warn():
    loose = program(
        [op("matmul_v2", "y", X="x", Y="x", trans_y=True)], x={"shape": [2, 3], "need_check_feed": False}
    )
    with pytest.warns(pirtool.PirtoolWarning, match="does not enforce"):
        assert pirtool.run(loose, {"x": np.ones((1, 5), np.float32)})["y"] == 5


def test_limits_on_loops_and_memory():
    with pytest.raises(pirtool.UnsupportedError, match="after 5 iterations"):
        pirtool.run(FIXTURES / "loop.yaml", {"x": np.ones(3), "n": [6]}, max_iterations=5)
    with pytest.raises(pirtool.UnsupportedError, match="--max-memory"):
        pirtool.run(program([op("fill_constant", "y", shape=[10**6, 10**6])]))


def test_a_report_is_true_only_if_all_is_well():
    a, b = (program(chain(type), x=[3]) for type in ("sin", "cos"))
    broken = program([op("reshape2", "y", X="x", shape=[2])], x=[3])
    reports = [pirtool.diff(a), pirtool.diff(a, b), pirtool.check(a), pirtool.check(broken)]
    assert list(map(bool, reports)) == [True, False, True, False]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("result", ["wave", "squared"])
def test_derivatives_are_compared_in_every_arm(result, seed):
    text = str(pirtool.translate(FIXTURES / "branch.yaml"))
    stopped = f"(%held) = pd_op.share_data (%{result}) : (tensor<-1x3xf32>)\n() = cf.yield (%held)"
    wrong = parsed(text.replace(f"() = cf.yield (%{result})", stopped))
    assert pirtool.diff(FIXTURES / "branch.yaml", wrong, seed=seed).verdict == "same"
    assert pirtool.diff(FIXTURES / "branch.yaml", wrong, seed=seed, grad_order=1).verdict == "different"


def test_generated_labels_include_the_one_to_ignore():
    def loss(ignored):
        each = op("cross_entropy", "y", X="x", Label="label", ignore_index=ignored) | {"outputs": {"Y": "y"}}
        return program([each], ["y"], x=[4, 3], label={"shape": [4, 1], "dtype": "int64"})

    assert pirtool.diff(loss(-100)).verdict == "same"
    assert pirtool.diff(loss(-100), loss(-1)).verdict == "different"


def test_a_size_that_is_built_in_is_found():
    mean = program([op("reduce_mean", "y", X="x", dim=[0])], x=[-1, 3])
    halved = program([op("reduce_sum", "s", X="x", dim=[0]), op("scale", "y", X="s", scale=0.5)], x=[-1, 3])
    assert pirtool.diff(mean, halved, trials=1).verdict == "unchecked"
    assert pirtool.diff(mean, halved).verdict == "different"


@pytest.mark.parametrize("seed", range(4))
def test_b_also_runs_where_a_is_nan(seed):
    a, b = (program(chain(first, "sqrt"), x=[1]) for first in ("assign", "abs"))
    assert pirtool.diff(a, b, seed=seed).verdict == "different"


def branches(order, left="tanh"):
    ops = {"l": op(left, "l", X="x"), "r": op("tanh", "r", X="z")}
    return program(
        [*map(ops.get, order), op("elementwise_sub", "d", X="l", Y="r"), op("exp", "y", X="d")], x=[3], z=[3]
    )


def test_branches_in_another_order_are_paired_by_their_inputs():
    other = anonymous(pirtool.translate(branches("rl")))
    assert pirtool.diff(branches("lr"), other, isolate=True).notes == []
    wrong = parsed(str(other).replace("pd_op.exp", "pd_op.sin"))
    assert pirtool.diff(branches("lr"), wrong).first_divergence.a.op == "exp"


def test_other_steps_to_the_same_result_are_no_difference():
    a, b = (
        program([op("scale", "h", X="x", scale=first), op("scale", "y", X="h", scale=8 / first)], x=[3])
        for first in (2.0, 4.0)
    )
    report = pirtool.diff(a, b, isolate=True)
    assert (report.verdict, report.first_divergence) == ("same", None)
    assert "paired by guess" in report.notes[0]


def test_isolation_finds_a_wrong_translation_that_the_outputs_hide():
    a = program([*chain("exp"), op("fill_any_like", "y", X="v0", value=1)], x=[3])
    b = parsed(str(pirtool.translate(a)).replace("pd_op.exp", "pd_op.sin"))
    assert [pirtool.diff(a, b, isolate=isolate).verdict for isolate in (False, True)] == ["same", "different"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"feeds": np.ones((2, 3))}, "expected arrays by name"),
        ({"ranges": {"x": (2, 1)}}, "low and high"),
        ({"ranges": {"x": 3}}, "low and high"),
        ({"ranges": {"x": (0, np.inf)}}, "low and high"),
    ],
)
def test_bad_arguments(keywords, message):
    with pytest.raises(pirtool.InputError, match=message):
        pirtool.diff(FIXTURES / "prog.json", **keywords)


def test_random_weights_keep_to_the_memory_limit():
    huge = program(
        [op("elementwise_mul", "y", X="x", Y="w")], x=[1], w={"shape": [10**11], "persistable": True}
    )
    with pytest.raises(pirtool.UnsupportedError, match="parameter 'w'"):
        pirtool.diff(huge, random_params=True)


def test_a_feed_hides_a_parameter_of_its_name():
    ops = [op("scale", "x", X="x", scale=2.0), op("relu", "y", X="x")]
    source = parsed(json.dumps(document(ops, x={"value": [7]}) | {"feed": ["x"]}))
    assert pirtool.run(source, {"x": np.float32([3])})["y"] == 6
    assert [output.name for output in pirtool.diff(source).outputs] == ["y"]
