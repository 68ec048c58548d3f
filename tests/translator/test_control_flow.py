"""The form of translated and differentiated branches and loops. Their values are held by the samples."""

from collections import Counter

import numpy as np
import pytest

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.formats.pir_json_writer import write_json
from pirtool.translator.ir.verification import verify
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.targets.paddle3 import paddle3
from pirtool.translator.translation import as_pir
from pirtool.verifier.executors.execution import executor_for
from tests.sample_checks import reread, run, way_back
from tests.samples import control_flow as arrays
from tests.samples import control_flow as flows
from tests.samples.control_flow import YES, X, count
from tests.sampling import floats, given
from tests.scripts import script_case

BRANCH = script_case(flows.used_in_both_arms_and_outside, x=X, y=floats(3), c=YES)
LOOP = script_case(flows.captured_values, x=X, w=floats(3), n=count(3))


def ops_named(program, name):
    return [op for op in program.walk() if op.name == name]


def names(block):
    return [op.name.removeprefix("pd_op.") for op in block.ops]


def gradient(program, of, wrt, name):
    derived, _ = add_gradients(program, dict.fromkeys(of), {wrt: name})
    verify(derived)
    return derived


def test_a_pair_of_blocks_becomes_one_if_with_two_arms():
    program = as_pir(BRANCH.model())
    assert names(program.block) == ["data", "data", "data", "if", "multiply", "fetch"]
    (op,) = ops_named(program, "pd_op.if")
    assert list(map(names, op.blocks)) == [["multiply", "cf.yield"], ["sin", "cf.yield"]]


def test_the_way_back_has_the_form_of_an_export():
    types = [op.type for op in way_back(BRANCH.model()).program.blocks[0].ops]
    assert types[:5] == ["conditional_block", "logical_not", "conditional_block", "cast", "select_input"]


def test_a_constant_condition_leaves_no_if():
    assert not ops_named(as_pir(script_case(flows.constant_condition, x=X).model()), "pd_op.if")


def test_a_loop_carries_only_what_is_read_again():
    def write(s, x, n):
        y, unread = s("sin", x), s("cos", x)
        with s.repeat(n):
            s("exp", y, out=unread)
            s("tanh", y, out=y)
        return y

    (loop,) = ops_named(as_pir(script_case(write, x=X, n=count(2)).model()), "pd_op.while")
    assert sorted(str(result.type) for result in loop.results) == ["float32[2, 3]", "int64[1]"]


def test_stopped_gradients_follow_each_carried_value():
    def write(s, x, n):
        constant, late = s.constant(1, "float32"), s.constant(1, "float32")
        with s.repeat(n):
            s("sin", constant, out=constant)
            s("elementwise_mul", late, x, out=late)
        return constant, late

    outputs = as_pir(script_case(write, x=floats(1), n=count(2)).model()).outputs()
    assert [value.stop_gradient for value in outputs.values()] == [True, False]


def test_an_endless_loop_is_stopped_in_both_executors():
    def write(s, x):
        with s.loop(s.constant(1, "bool")):
            s("sin", x, out=x)
        return x

    sample = script_case(write, x=X)
    for model in (sample.model(), sample.model().holding(as_pir(sample.model()))):
        with pytest.raises(UnsupportedError, match="has not ended after 5 iterations"):
            executor_for(model).run(sample.feeds, Runtime(max_iterations=5))


def test_arms_of_different_ranks_are_refused():
    def write(s, x, c):
        return s.if_else(c, lambda: x, lambda: s("reduce_sum", x, dim=[0]))

    with pytest.raises(UnsupportedError, match=r"conditional_block.*ranks must agree"):
        as_pir(script_case(write, x=X, c=YES).model())


def test_a_loop_pushes_only_what_its_gradient_uses():
    model = LOOP.model()
    program = gradient(as_pir(model), model.output_names(), "x", "g")
    (push,) = ops_named(program, "cf.tuple_push")
    assert [value.op.name for value in push.operands[1:]] == ["pd_op.tanh"]


def test_a_saved_gradient_program_takes_a_second_sweep_over_the_same_loop():
    model = LOOP.model()
    of = model.output_names()
    saved = reread(model, write_json(gradient(as_pir(model), of, "x", "gx")))
    both = run(model.holding(gradient(saved.program, of, "w", "gw")), LOOP)
    alone = run(model.holding(gradient(as_pir(model), of, "w", "gw")), LOOP)
    np.testing.assert_allclose(both[-2], run(saved, LOOP)[-1], rtol=1e-6)
    np.testing.assert_allclose(both[-1], alone[-1], rtol=1e-6)


def test_a_gradient_program_goes_back_to_the_legacy_ir():
    model = LOOP.model()
    derived = model.holding(gradient(as_pir(model), model.output_names(), "x", "g"))
    np.testing.assert_allclose(run(way_back(derived), LOOP)[-1], run(derived, LOOP)[-1], rtol=1e-6)


def test_dead_code_includes_stacks_and_counters():
    model = LOOP.model()
    program = gradient(as_pir(model), model.output_names(), "x", "g")
    (fetch,) = (op for op in ops_named(program, "pd_op.fetch") if op.attrs["name"] == "g")
    fetch.drop_uses()
    program.block.ops.remove(fetch)
    verify(remove_dead_code(program))
    left = Counter(op.name for op in program.walk())
    assert (left["pd_op.while"], left["cf.stack_create"], left["cf.tuple_push"]) == (1, 0, 0)


@pytest.mark.parametrize("write", [flows.triangle, flows.swap, arrays.written_two_bodies_deep])
def test_guarding_twice_adds_nothing(write):
    program = paddle3().prepared(as_pir(script_case(write, x=X, n=count(2)).model()))
    before = [op.name for op in program.walk()]
    assert [op.name for op in paddle3().prepared(program).walk()] == before


def test_a_branch_that_a_handler_makes_yields_copies():
    sample = script_case(flows.selected_and_read_again, x=X, mask=given([1], "int32"))
    yields = ops_named(paddle3().prepared(as_pir(sample.model())), "cf.yield")
    assert [op.operands[0].op.name for op in yields] == ["pd_op.assign"] * 2
