"""Odd input gets a message with the cause, and never an internal error or a crash."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import pirtool
from tests.programs import FIXTURES, chain, op, write

JSON, YAML = ((FIXTURES / name).read_text() for name in ("prog.json", "loop.yaml"))
VAST = [0, 2**62, 2**62]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"```json\n{JSON}```\n", "line 1: this is a Markdown code fence"),
        (f"The program:\n\n~~~yaml\n{YAML}~~~\n", "line 3: this is a Markdown code fence"),
        (JSON.replace('"ops": ', '"ops":\xa0'), "line 7: there is a no-break"),
        (YAML.replace("feed: ", "feed:\xa0"), "line 19: there is a no-break"),
        (YAML.replace("sub_block: ", "sub_block:\xa0"), "line 13: there is a no-break"),
        (JSON.replace('"tanh"', "\u201ctanh\u201d"), "line 10: there is a curly quote"),
        (JSON.replace('"h"', r'"\ud800"'), r"line 8: \ud800 is a lone surrogate"),
    ],
    ids=lambda value: value[:12],
)
def test_a_slip_of_copying_is_named(command, text, message):
    Path("program.txt").write_text(text, encoding="utf-8")
    assert message in command("translate program.txt -o out.pdmodel", 2).stderr


@pytest.mark.parametrize("name", ["\U0001f600", "\\ud800", "a:\xa0b"])
def test_a_name_that_only_looks_like_such_a_slip_is_kept(folder, name):
    pirtool.save(write("m.json", [op("relu", name, X="x")], x=[1]), "m.pdmodel")
    pirtool.save("m.pdmodel", "again.yaml")
    assert pirtool.load("again.yaml").outputs == [name]


def test_a_name_that_is_not_utf8_with_pure_python_protobuf(folder):
    pirtool.save(write("m.json", [op("relu", "abcd", X="x")], x=[1]), "m.pdmodel")
    Path("m.pdmodel").write_bytes(Path("m.pdmodel").read_bytes().replace(b"abcd", b"ab\xff\xfe"))
    environment = os.environ | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    line = [sys.executable, "-m", "pirtool", "show", "m.pdmodel"]
    result = subprocess.run(line, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (
        2,
        "error: m.pdmodel: the name b'ab\\xff\\xfe' is not UTF-8\n",
    )


@pytest.mark.parametrize(
    ("line", "exit_code", "message"),
    [
        ("diff input.json", 3, "input 'x'"),
        ("grad input.json --check", 3, "input 'x'"),
        (f"diff open.json --shape x={','.join(map(str, VAST))}", 3, "input 'x'"),
        ("run inline.json", 2, "too large a shape"),
        ("run stored.json", 2, "too large a shape"),
    ],
)
def test_an_empty_tensor_of_a_vast_shape(command, line, exit_code, message):
    write("input.json", chain("relu"), x=VAST)
    write("open.json", chain("relu"), x=[-1, -1, -1])
    write("inline.json", chain("relu"), x={"shape": VAST, "value": []})
    write("stored.json", chain("relu"), x={"shape": [0, 2**40, 2**40], "persistable": True})
    descriptor = b"\x08\x05\x10\x00" + b"\x10\x80\x80\x80\x80\x80\x20" * 2
    Path("stored.pdiparams").write_bytes(struct.pack("<IQIi", 0, 0, 0, len(descriptor)) + descriptor)
    assert message in command(line, exit_code).stderr


def test_saving_and_loading_outlive_the_garbage_collector(folder):
    """With protobuf 4.22 to 4.24 this crashed the process, so it has one of its own."""
    script = """
import gc, pirtool
for _ in range(20):
    pirtool.save("fixtures/loop.yaml", "m.pdmodel")
    gc.collect()
    assert pirtool.load("m.pdmodel").outputs == ["y"]
    gc.collect()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
