"""Paddle's named gradient ops: where they are emitted, where they are kept, and what they compute."""

import json
from collections import Counter

import numpy as np
import pytest

import pirtool
from pirtool._programs import model_of
from pirtool.ops.definitions.registry import op_def
from pirtool.translator.export import encode
from pirtool.translator.formats.loading import parse_model
from pirtool.translator.formats.pir_json_writer import json_chunks
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.translation import as_pir
from tests.gradient_samples import halves, samples_of
from tests.programs import FIXTURES, chain, op, parsed, program
from tests.sample_checks import assert_same, way_back
from tests.samples.gradient import named, normalized, positive
from tests.sampling import floats, pir_case

# For each function, the results of its double grad from its first operand and the two cotangents.
DOUBLE_GRADS = {
    "cos": lambda x, g, h: (-np.cos(x) * g * h, -np.sin(x) * h),
    "sin": lambda x, g, h: (-np.sin(x) * g * h, np.cos(x) * h),
    "tanh": lambda out, g, h: (-2 * out * g * h, (1 - out**2) * h),
}


def derivative(function, x, order):
    if function != "tanh":
        return getattr(np, function)(x + order * np.pi / 2)
    in_tanh = np.polynomial.Polynomial([0, 1])
    for _ in range(order):
        in_tanh = in_tanh.deriv() * np.polynomial.Polynomial([1, 0, -1])
    return in_tanh(np.tanh(x))


def named_ops_in(program):
    return {name.removeprefix("pd_op.") for name in program.op_counts if name.endswith("_grad")}


def uniform(shape, seed=0, dtype="float32"):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(dtype)


def assert_within(got, want, tolerance):
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance)


@pytest.mark.parametrize("function", DOUBLE_GRADS)
def test_order_two_is_the_same_by_kernel_and_by_composite(function):
    gradients = pirtool.grad(program(chain(function), x=[1024, 512]), order=2, native=True)
    decomposed = pirtool.optimize(gradients.program, "decompose", keep=f"{function}_grad")
    assert named_ops_in(gradients.program) == {f"{function}_grad", f"{function}_double_grad"}
    assert named_ops_in(decomposed) == {f"{function}_grad"}
    assert op_def(f"pd_op.{function}_double_grad").kernel is not None

    x = uniform([1024, 512]) * 3
    by_kernel, by_composite = (
        pirtool.run(each, {"x": x})[gradients.name("x", 2)] for each in (gradients.program, decomposed)
    )
    assert_within(by_kernel, by_composite, 1e-6)
    for result in (by_kernel, by_composite):
        assert result.dtype == np.float32
        assert_within(result, derivative(function, x.astype("float64"), 2), 1e-6)


@pytest.mark.parametrize("function", DOUBLE_GRADS)
def test_both_results_of_a_double_grad_follow_the_closed_form(function):
    sample = pir_case(f"{function}_double_grad", *[floats(1024, 512, low=-1, high=1)] * 3)
    whole = pirtool.Program(sample.model())
    decomposed = pirtool.optimize(whole, "decompose")
    assert not named_ops_in(decomposed)
    want = DOUBLE_GRADS[function](*(array.astype("float64") for array in sample.feeds.values()))
    for each in (whole, decomposed):
        assert_within(list(pirtool.run(each, sample.feeds).values()), want, 1e-6)


def with_null_result(sample, position):
    """The sample's one op as Paddle saves it when a result is unwanted."""
    document = json.loads(encode(sample.model(), "json"))
    ops = document["program"]["regions"][0]["blocks"][0]["ops"]
    result = next(entry for entry in ops if entry["#"].endswith("_grad"))["O"][position]
    result["TT"] = {"#": "NULL"}
    ops[:] = [entry for entry in ops if entry.get("I") != [{"%": result["%"]}]]
    ops[-1]["A"] = [a | {"AT": {"#": "0.a_i32", "D": 0}} if a["N"] == "col" else a for a in ops[-1]["A"]]
    return parsed(json.dumps(document))


@pytest.mark.parametrize("function", ["cos", "sin"])
@pytest.mark.parametrize(("grad_out", "unwanted"), [(floats(5), 0), (floats(5), 1), (None, 0)])
def test_either_result_of_a_double_grad_may_be_null(function, grad_out, unwanted, tmp_path):
    sample = pir_case(f"{function}_double_grad", floats(5), grad_out, floats(5))
    whole = with_null_result(sample, unwanted)
    pirtool.save(whole, tmp_path / "back.pdmodel")
    x, *others, h = sample.feeds.values()
    want = DOUBLE_GRADS[function](x, others[0] if others else np.nan, h)[1 - unwanted]
    for each in (whole, pirtool.optimize(whole, "decompose"), tmp_path / "back.pdmodel"):
        (got,) = pirtool.run(each, sample.feeds).values()
        assert_within(got, want, 1e-6)


def test_the_way_back_computes_only_the_results_in_use(tmp_path):
    sample = pir_case("matmul_grad", floats(2, 3), floats(3, 4), floats(2, 4))
    pirtool.save(with_null_result(sample, 0), tmp_path / "back.pdmodel")
    (written,) = (op for _, op in legacy_program(tmp_path / "back.pdmodel").all_ops() if "_grad" in op.type)
    assert (written.type, list(written.outputs)) == ("matmul_v2_grad", ["Y@GRAD"])


def legacy_program(path):
    return parse_model(path.read_bytes(), path.name).program


@pytest.mark.parametrize("function", ["cos", "tanh"])
@pytest.mark.parametrize("order", range(1, 6))
def test_native_gradients_are_named_as_far_as_the_chain_goes(function, order):
    source = program(chain(function), dtype="float64", x=[-1, 3])
    gradients = pirtool.grad(source, order=order, native=True)
    links = [f"{function}_grad", f"{function}_double_grad", f"{function}_triple_grad"]
    found = named_ops_in(gradients.program)
    assert found == set(links[:order]) if order <= 3 else found >= set(links)
    x = uniform([2, 3], dtype="float64")
    results = pirtool.run(gradients.program, {"x": x})
    for each in range(1, order + 1):
        assert_within(results[gradients.name("x", each)], derivative(function, x, each), 1e-12)


def test_gradients_are_plain_ops_unless_native_ones_are_asked_for():
    assert not named_ops_in(pirtool.grad(program(chain("cos", "tanh"), x=[3]), order=3).program)


def test_a_gradient_that_the_named_op_lacks_is_not_lost():
    loss = {
        "type": "softmax_with_cross_entropy",
        "inputs": {"Logits": "x", "Label": "label"},
        "outputs": {"Softmax": "p", "Loss": "loss"},
        "attrs": {"soft_label": True},
    }
    source, feeds = program([loss], ["loss"], x=[2, 3], label=[2, 3]), {"x": uniform([2, 3])}
    feeds["label"] = uniform([2, 3], seed=1)
    native, plain = (pirtool.run(pirtool.grad(source, native=flag).program, feeds) for flag in (True, False))
    for name, want in plain.items():
        assert_within(native[name], want, 1e-6)


def test_a_legacy_gradient_op_keeps_its_name():
    backward = op("cos_grad", None) | {"inputs": {"X": "x", "Out@GRAD": "g"}, "outputs": {"X@GRAD": "dx"}}
    assert named_ops_in(pirtool.translate(program([backward], ["dx"], x=[3], g=[3]))) == {"cos_grad"}


def is_written(sample, target=None, unknown=False):
    return sample.name in named_ops_in(parsed(encode(sample.model(unknown), "json", target).decode()))


@pytest.mark.parametrize(
    "sample",
    [
        named("leaky_relu_grad", floats(3)),
        named("softplus_grad", floats(3)),
        named("pool2d_grad", floats(1, 1, 3, 3), [2, 2], pooling_type="max"),
    ],
    ids=lambda sample: sample.name,
)
def test_an_op_on_which_releases_differ_is_kept_only_for_a_target(sample):
    assert [is_written(sample, target) for target in (None, "3.0", "3.3")] == [False, True, True]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (named("cos_grad", floats(3)), named("cos_grad", floats(3, dtype="float16"))),
        (named("add_grad", floats(2, 3), floats(3)), named("add_grad", floats(0, 3), floats(3))),
        (
            named("multiply_triple_grad", floats(2, 3), floats(2, 3)),
            named("multiply_triple_grad", floats(2, 3), positive(3)),
        ),
        (
            named("batch_norm_grad", *normalized(4, 2, channels=2)),
            named("batch_norm_grad", *normalized(4, 2, channels=2)[:4], None),
        ),
    ],
    ids=lambda sample: sample.name,
)
def test_an_op_is_kept_only_where_paddle_computes_it_rightly(right, wrong):
    assert is_written(right)
    assert not is_written(wrong)


@pytest.mark.parametrize(
    "forward", ["batch_norm", "layer_norm", "dropout", "pool2d", "rnn", "cross_entropy_with_softmax"]
)
def test_a_trip_through_the_legacy_ir_computes_no_forward_op_again(forward):
    samples = samples_of(f"pd_op.{forward}_grad")
    sample = next(each for each in samples if "'is_test': True" not in each.description)
    there = sample.model()
    for fetch in halves(there.program.ops_where("pd_op.fetch".__eq__))[1]:  # those of the plain gradients
        there.program.block.ops.remove(fetch)
        fetch.drop_uses()
    legacy = way_back(there.holding(remove_dead_code(there.program)))
    names = Counter(op_def(op.name).signature.pure_name for op in as_pir(legacy).walk())
    assert (names[f"pd_op.{forward}"], names[f"pd_op.{forward}_grad"]) == (1, 1)


def test_a_file_leaves_out_the_gradient_that_nothing_reads():
    product = {"type": "matmul_v2", "inputs": {"X": "x", "Y": "w"}, "outputs": {"Out": "y"}}
    gradients = pirtool.grad(program([product], ["y"], x=[2, 3], w=[3, 4]), wrt="w", native=True)
    ops = json.loads(encode(model_of(gradients.program), "json"))["program"]["regions"][0]["blocks"][0]["ops"]
    (results,) = (entry["O"] for entry in ops if entry["#"] == "1.matmul_grad")
    assert [result["TT"]["#"] for result in results] == ["NULL", "0.t_dtensor"]


@pytest.mark.parametrize(("flags", "is_named"), [("", True), ("--no-native", False), ("--order 2", False)])
def test_gradients_by_the_parameters_are_named_ops_by_default(flags, is_named, command, folder):
    command(f"grad {FIXTURES / 'cnn.yaml'} --wrt-params {flags} -o {folder / 'out.json'}")
    assert ("conv2d_grad" in named_ops_in(pirtool.load(folder / "out.json"))) == is_named


def test_an_operand_that_paddle_3_0_does_not_give_is_absent():
    sample = next(samples_of("pd_op.instance_norm_grad"))
    document = json.loads(b"".join(json_chunks(sample.model().program, "3.0", False)))
    ops = document["program"]["regions"][0]["blocks"][0]["ops"]
    del next(entry for entry in ops if entry["#"] == "1.instance_norm_grad")["I"][2]
    assert_same(*halves(list(pirtool.run(parsed(json.dumps(document)), sample.feeds).values())), "gradients")
