"""A legacy kernel and a translation share nothing but the notation and the formulas in ops/shared."""

import sys
from collections import defaultdict
from contextlib import suppress
from functools import cache

import pytest

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.definitions.op_desc import BASELINE, OpDesc
from pirtool.ops.definitions.schemas import legacy_op_types
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.running.legacy_call import legacy_kernel
from pirtool.verifier.executors.observer import Observer
from tests.imports import import_graph, is_under
from tests.sample_checks import run
from tests.sampling import family_module, family_names

MACHINERY = "ops.core ops.definitions ops.symbols ops.notation ops.inference ops.running ops.lod ops.autodiff"


def reached_from(folders):
    pending, reached = [module for module in import_graph() if is_under(module, folders)], set()
    while pending:
        if (module := pending.pop()) not in reached and not is_under(module, f"{MACHINERY} ops.shared"):
            reached.add(module)
            pending += import_graph()[module]
    return reached


def test_nothing_else_is_imported_by_both_sides():
    kernels, translation = reached_from("ops.legacy ops.releases"), reached_from("translator.op_translator")
    assert len(kernels) > 20
    assert sorted(kernels & translation) == []


class SharedCalls(Observer):
    """Notes each op of Paddle 2.6 whose kernel calls a function in ops/shared."""

    def __init__(self):
        self.op, self.types = None, set()

    def before(self, op, inputs):
        self.op = op

    def called(self, frame, event, argument):
        is_shared = frame.f_globals.get("__name__", "").startswith("pirtool.ops.shared.")
        # A derived gradient op runs its parent's kernel, and is trusted as that is.
        if is_shared and frame.f_code.co_name != "<module>" and isinstance(self.op, OpDesc):
            self.types |= (
                {self.op.type} if self.op.release == BASELINE and "_grad" not in self.op.type else set()
            )


@cache
def samples_by_type():
    found = defaultdict(list)
    for family in family_names():
        for sample in family_module(family).SAMPLES:
            if sample.error is None:
                for type in set(sample.model().op_types()):
                    found[type].append(sample)
    return found


def test_each_op_whose_kernel_is_shared_says_so():
    calls, tracing = SharedCalls(), sys.gettrace()
    for type in legacy_op_types():
        legacy_kernel.find(type)  # or the first op of a family is blamed for importing it
    for type in legacy_op_types():
        for sample in samples_by_type()[type][:4]:
            model = sample.model()
            sys.settrace(calls.called)
            with suppress(PirtoolError):
                run(model, sample, calls)
            sys.settrace(tracing)
    assert calls.types
    assert sorted(type for type in calls.types if not traits_of(type).shared_formula) == []


@pytest.mark.parametrize("type", [type for type in legacy_op_types() if traits_of(type).shared_formula])
def test_a_shared_formula_has_an_answer_from_outside(type):
    assert any("recorded" not in sample.skips or sample.expected for sample in samples_by_type()[type])
