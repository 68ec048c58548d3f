"""What every sample must satisfy. The test suite and the random sweep both run these."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import TensorType, compatible
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.running.eager import type_of
from pirtool.ops.running.runtime import Runtime, running
from pirtool.translator.export import as_legacy, encode
from pirtool.translator.formats.loading import check_structure, parse_model
from pirtool.translator.formats.pir_text import write_text
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.translator.formats.short_form_writer import short_form_document
from pirtool.translator.ir.verification import verify
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.translation import as_pir
from pirtool.verifier.executors.execution import executor_for
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.plans import plan_for
from pirtool.verifier.gradcheck.differences import check_orders
from pirtool.verifier.proof.evaluation import Evaluator
from pirtool.verifier.proof.prover import prove

# With THOROUGH=1, as in CI, the checks of each sample go further and take twice as long.
THOROUGH = bool(os.environ.get("THOROUGH"))

RELATIVE_TOLERANCE = {
    "float16": 2e-3,
    "float32": 1e-4,
    "float64": 1e-6,
    "complex64": 1e-4,
    "complex128": 1e-6,
}


def assert_same(got, want, what):
    assert len(got) == len(want), f"{what}: {len(got)} outputs, expected {len(want)}"
    for index, (a, b) in enumerate(zip(got, want, strict=True)):
        label = f"{what}, output {index}"
        assert (a.dtype, a.shape) == (b.dtype, b.shape), (
            f"{label}: {a.dtype}{a.shape}, expected {b.dtype}{b.shape}"
        )
        if rtol := RELATIVE_TOLERANCE.get(b.dtype.name):
            np.testing.assert_allclose(a, b, rtol, rtol / 10, err_msg=label)
        else:
            np.testing.assert_array_equal(a, b, err_msg=label)


def run(model, sample, observer=None):
    return list(executor_for(model, observer).run(sample.feeds, Runtime()).values())


def own_answer(sample):
    """The reference for a sample that Paddle cannot answer: its formula, or else its own run."""
    if sample.expected is None:
        return run(sample.model(), sample)
    result = sample.expected(*sample.arrays.values())
    return [np.asarray(part) for part in (result if isinstance(result, tuple) else [result])]


def variants(sample):
    """The sample with its shapes declared, and with its dimensions unknown."""
    yield "known shapes", sample.model()
    if "unknown" not in sample.skips:
        yield "unknown dimensions", sample.model(unknown=True)


def reread(model, data):
    again = parse_model(data, "reread")
    check_structure(again)
    return model.holding(again.program)


class TypeWatcher(Observer):
    """Holds each inferred type, and each element said to be known, against the kernel's array."""

    def after(self, op, results):
        for value, data in results.items():
            if value.type is not None and isinstance(data, np.ndarray | list):
                assert compatible(value.type, type_of(data)), (
                    f"{op.name}: inferred {value.type}, got {type_of(data)}"
                )
            if isinstance(value.type, TensorType) and value.type.known:
                for known, actual in zip(value.type.known, data.ravel().tolist(), strict=True):
                    assert known in (None, actual), (
                        f"{op.name}: inferred elements {value.type.known}, got {data}"
                    )


def check_run(sample, want):
    assert_same(run(sample.model(), sample), want, "run in its own IR")


def other_feeds(feeds, seed):
    """Of the same shapes: each array shuffled or shifted, or else left as it is."""
    rng = np.random.default_rng(seed)

    def changed(array):
        if type(array) is not np.ndarray or rng.random() < 0.4:
            return array
        if array.size > 1:
            return rng.permutation(array.ravel()).reshape(array.shape)
        return np.asarray(~array if array.dtype == bool else array + 1, array.dtype)

    return {name: changed(array) for name, array in feeds.items()}


def outcome(model, feeds, plan=None):
    try:
        return list(executor_for(model, plan=plan).run(feeds, Runtime(max_iterations=50)).values())
    except PirtoolError as error:
        return str(error)


def check_replay(sample, want):
    """Calls that were recorded on some data must give, on other data, what a first run gives there."""
    model = sample.model()
    for each in [model, model.holding(as_pir(model))] if THOROUGH else [model]:
        plan = plan_for(each.program)
        for _ in range(4):
            results = list(executor_for(each, plan=plan).run(sample.feeds, Runtime()).values())
        assert_same(results, want, "replayed")
        for feeds in (other_feeds(sample.feeds, seed) for seed in range(4 if THOROUGH else 1)):
            np.testing.assert_equal(outcome(each, feeds, plan), outcome(each, feeds))


def check_translation(sample, want):
    for variant, model in variants(sample):
        program = as_pir(model)
        verify(program)
        assert_same(run(model.holding(program), sample, TypeWatcher()), want, f"PIR, {variant}")


def check_files(sample, want):
    model = sample.model()
    files = {f"json {release}": encode(model, "json", release) for release in (None, "3.3")[: 1 + THOROUGH]}
    files["text"] = write_text(as_pir(model)).encode()
    assert write_text(reread(model, files["text"]).program).encode() == files["text"]
    if isinstance(model.program, LegacyProgram):
        files["pdmodel"] = encode(model, "pdmodel")
        files["short form"] = json.dumps(short_form_document(model.program)).encode()
    for format, data in files.items():
        assert_same(run(reread(model, data), sample), want, format)


def way_back(model):
    """The model in PIR, written as a `.pdmodel` and read again."""
    return reread(model, write_binary(as_legacy(model.holding(as_pir(model)))))


def check_way_back(sample, want):
    for variant, model in variants(sample) if "way_back" not in sample.skips else ():
        once = way_back(model)
        assert (list(once.input_types()), once.output_names()) == (
            list(model.input_types()),
            model.output_names(),
        )
        assert_same(run(once, sample), want, f"way back, {variant}")
        if not THOROUGH:
            continue
        twice = way_back(once)
        assert_same(run(twice, sample), want, f"second trip, {variant}")
        first, second = ([op.type for _, op in trip.program.all_ops()] for trip in (once, twice))
        assert len(second) <= len(first), f"a second trip turns {first} into {second} ({variant})"


def check_normal_form(sample, want):
    """The prover's graph must compute the recorded answer, for the sample and for its translation."""
    if "normal_form" in sample.skips:
        return
    for variant, model in reversed(list(variants(sample))):
        proof = prove(model, model.holding(as_pir(model)), model.input_types())
        # An unknown size is at least 1, and a graph holds for one of the ranks that its values can have.
        is_empty = not all(array.size for array in sample.feeds.values())
        if proof.goals and (variant == "known shapes" or not (is_empty or proof.excluded)):
            for side, traced in (("own IR", proof.a), ("PIR", proof.b)):
                assert_same(computed(proof, traced, sample.feeds), want, f"normal form in {side}, {variant}")
            return
    pytest.fail(f"the prover gives up: {proof.failure}")


def computed(proof, traced, feeds):
    with running(Runtime()):
        evaluator = Evaluator({proof.inputs[name]: data for name, data in feeds.items()})
        for node in traced.outputs.values():
            data = evaluator.value(node)
            if node.type is not None:
                assert tuple(map(evaluator.number, node.shape)) == data.shape, "a size's formula is wrong"
        return list(map(evaluator.value, traced.outputs.values()))


def gradient_ends(sample, program):
    """The inputs and outputs to differentiate, or None if the sample has no gradient to check."""
    wrt = [n for n, a in sample.arrays.items() if a.dtype.kind in "fc" and sample.data[n].role != "setting"]
    of = [
        name
        for name, value in program.outputs().items()
        if value.is_differentiable and not is_auxiliary(value)
    ]
    return (wrt, of) if wrt and of and "gradient" not in sample.skips else None


def is_auxiliary(value):
    if value.op is None:
        return False
    signature = op_def(value.op.name).signature
    return any(
        r is value and p.name in signature.auxiliary
        for p, r in zip(signature.results, value.op.results, strict=False)
    )


def order_to_check(sample, variant):
    """Each order is several times the last. A gradient op is a derivative already."""
    if THOROUGH:
        return 3
    return 2 if variant == "known shapes" and "_grad" not in sample.name else 1


def check_gradient(sample, want):
    for variant, model in variants(sample):
        program = as_pir(model)
        if ends := gradient_ends(sample, program):
            for check in check_orders(program, sample.arrays, *ends, order=order_to_check(sample, variant)):
                slopes = f"gradient gives {check.analytic}, differences {check.numeric}"
                assert check.passed, f"order {check.order}, {variant}: {slopes}"


def check_refusal(sample):
    for attempt in (lambda model: model, lambda model: model.holding(as_pir(model))):
        with pytest.raises(PirtoolError) as caught:
            run(attempt(sample.model()), sample)
        assert sample.error in str(caught.value)


def is_random(sample):
    executor, runtime = executor_for(sample.model()), Runtime()
    # An op with a seed of its own makes a generator of its own.
    with mock.patch("numpy.random.default_rng", wraps=np.random.default_rng) as seeded:
        executor.run(sample.feeds, runtime)
    return runtime.draw_count > 0 or seeded.called


def needless_skips(sample, want):
    """The checks that the sample skips, and would pass."""
    guarded = {
        "unknown": [check_translation, check_way_back, check_normal_form, check_gradient],
        "gradient": [check_gradient],
        "way_back": [check_way_back],
        "normal_form": [check_normal_form],
    }
    for skip in guarded.keys() & sample.skips.keys():
        bolder = replace(sample, skips={name: why for name, why in sample.skips.items() if name != skip})
        with suppress(Exception, pytest.fail.Exception):
            for check in guarded[skip]:
                check(bolder, want)
            yield skip


CHECKS = {
    "run": check_run,
    "replay": check_replay,
    "translation": check_translation,
    "files": check_files,
    "way_back": check_way_back,
    "normal_form": check_normal_form,
    "gradient": check_gradient,
}
