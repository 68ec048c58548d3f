"""What the samples of `conditional_block_grad` and `while_grad` cannot show."""

import pytest

from pirtool.ops.core.errors import PirtoolWarning
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.translation import as_pir
from pirtool.verifier.executors.legacy import LegacyExecutor
from pirtool.verifier.executors.observer import Observer
from tests.samples.control_flow import branch_on_a_loop_variable, loop, trained


class KeptScopes(Observer):
    """Records what each loop has kept when it ends."""

    def __init__(self, model):
        self.executor = LegacyExecutor(model.program, model.weights, self)
        self.found = []

    def after(self, op, results):
        if op.type == "while":
            self.found += self.executor.kept_scopes(op.outputs["StepScopes"][0])


@pytest.mark.parametrize(("with_backward", "scopes"), [(True, 3), (False, 0)])
def test_a_loop_keeps_scopes_only_for_a_gradient_op(with_backward, scopes):
    sample = trained(loop, 3)
    model = sample.model()
    if not with_backward:
        main = model.program.blocks[0]
        del main.ops[[op.type for op in main.ops].index("while_grad") :]
        del model.program.fetches[1:]
    watcher = KeptScopes(model)
    watcher.executor.run(sample.feeds, Runtime())
    assert len(watcher.found) == scopes
    assert any(op.name == "cf.tuple_push" for op in as_pir(model).walk()) == with_backward


def test_a_gradient_that_paddle_loses_is_reported():
    with pytest.warns(PirtoolWarning, match="does not declare it, so the gradient of 'v1.tmp' through it"):
        as_pir(trained(branch_on_a_loop_variable, 2).model())
