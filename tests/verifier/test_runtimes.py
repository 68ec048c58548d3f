"""`--runtime`, against mocks that fail as the real runtimes do."""

import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import pirtool
from pirtool.verifier.runtimes import process

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the mock's Python is a shell script")

CHAIN = """
feed: [x]
fetch: [total]
vars: {x: {shape: [2, 3], dtype: float32}}
ops:
  - {type: sin, inputs: {X: x}, outputs: {Out: a}}
  - {type: exp, inputs: {X: x}, outputs: {Out: b}}
  - {type: tanh, inputs: {X: a}, outputs: {Out: c}}
  - {type: elementwise_mul, inputs: {X: b, Y: c}, outputs: {Out: d}}
  - {type: reduce_sum, inputs: {X: d}, outputs: {Out: total}, attrs: {reduce_all: true}}
"""
FEEDS = {"x": np.linspace(-1, 2, 6, dtype="float32").reshape(2, 3)}


@pytest.fixture
def python(folder):
    """A Python that has the mocks. The working folder has the program too."""
    Path("chain.yaml").write_text(CHAIN)
    np.savez("in.npz", **FEEDS)
    mocks, script = Path(__file__).parent / "mock_runtime", folder / "mock python"
    script.write_text(
        f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(mocks))} exec {shlex.quote(sys.executable)} "$@"\n'
    )
    script.chmod(0o755)
    return script


@pytest.mark.parametrize(
    ("fault", "windows", "words"),
    [
        ("abort:tanh", "1", "OpenVINO crashed on the model: Check failed: no such kernel"),
        ("exit:tanh", "", "OpenVINO crashed on the model"),
        ("raise:exp", "", "OpenVINO could not run the model: No creator found"),
        ("wrong:exp", "", "1 of 1 outputs differ"),
    ],
)
def test_the_first_op_that_goes_wrong_is_named(python, monkeypatch, fault, windows, words):
    monkeypatch.setenv("MOCK_FAULT", fault)
    monkeypatch.setenv("MOCK_WINDOWS", windows)
    report = pirtool.diff("chain.yaml", feeds=FEEDS, runtime=f"openvino={python}")
    assert (report.verdict, report.first_divergence.op) == ("different", fault.partition(":")[2])
    assert words in report.reason


def test_a_legacy_program_is_translated_for_a_runtime_that_reads_pir(python, monkeypatch):
    monkeypatch.setenv("MOCK_FAULT", "wrong:pd_op.tanh")
    report = pirtool.diff("chain.yaml", feeds=FEEDS, runtime=f"paddle2onnx={python}")
    assert report.first_divergence.op == "pd_op.tanh"


def test_a_program_with_a_loop_is_cut_before_it(python, monkeypatch):
    monkeypatch.setenv("MOCK_FAULT", "raise:while")
    feeds = {"x": np.ones(3, "float32"), "n": np.array([2])}
    report = pirtool.diff("fixtures/loop.yaml", feeds=feeds, runtime=f"openvino={python}")
    assert report.first_divergence.op == "while"


def test_a_runtime_is_not_blamed_for_two_programs_that_differ(python):
    Path("other.yaml").write_text(CHAIN.replace("type: sin", "type: cos"))
    report = pirtool.diff("chain.yaml", "other.yaml", feeds=FEEDS, runtime=f"openvino={python}")
    assert (report.verdict, report.first_divergence) == ("different", None)
    assert "the difference lies between the two programs" in report.notes[-1]


def test_a_wider_dtype_and_a_scalar_of_shape_one_pass_with_a_note(python, monkeypatch):
    monkeypatch.setenv("MOCK_FAULT", "widen")
    report = pirtool.diff("chain.yaml", feeds=FEEDS, runtime=f"openvino={python}")
    assert (report.verdict, report.evidence) == ("same", "test")
    assert "OpenVINO gives output 'total', float32[], as float64[1]" in report.notes


def test_a_runtime_that_hangs_is_ended_without_an_alarm(python, monkeypatch):
    monkeypatch.setenv("MOCK_FAULT", "hang:sin")
    monkeypatch.setenv("MOCK_WINDOWS", "1")
    monkeypatch.setattr(process, "TIMEOUT_SECONDS", 1)
    pirtool.save(pirtool.load("chain.yaml"), "chain.pdmodel")
    with (
        process.Worker(python, "It", ["openvino"]) as worker,
        pytest.raises(process.RuntimeFailed, match="did not finish"),
    ):
        worker.run(Path("chain.pdmodel"), FEEDS, "openvino")


def test_verify_writes_only_what_the_runtime_runs(python, command, monkeypatch):
    line = [
        *["translate", "chain.yaml", "-o", "out.pdmodel", "--verify", "--feed", "in.npz", "--runtime"],
        f"openvino={python}",
    ]
    monkeypatch.setenv("MOCK_FAULT", "abort:reduce_sum")
    assert "(reduce_sum)" in command(line, 1).stderr
    assert not Path("out.pdmodel").exists()
    monkeypatch.delenv("MOCK_FAULT")
    assert "OpenVINO" in command(line).stderr
    assert Path("out.pdmodel").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("diff chain.yaml --runtime openvinno", "did you mean 'openvino'"),
        ("diff chain.yaml --runtime lite=", "the path of a Python must follow"),
        ("diff chain.yaml --runtime lite=no/such/python", "no/such/python: No such file"),
        ("diff chain.yaml --runtime fastdeploy=./mock", "pip install 'pirtool[fastdeploy]'"),
        ("translate chain.yaml -o out.json --verify --runtime lite", "Paddle-Lite reads only a .pdmodel"),
    ],
)
def test_a_runtime_that_cannot_be_used_is_bad_usage(python, command, words, message):
    Path("mock").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    Path("mock").chmod(0o755)
    assert message in command(words, 2).stderr
