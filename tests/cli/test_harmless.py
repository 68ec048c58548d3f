"""No command harms a file that it was not asked to replace, or hides that something went wrong."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pirtool
from pirtool import _converting
from tests.programs import op, write

PIRTOOL = [sys.executable, "-m", "pirtool"]
LARGE = 300_000  # enough float32 values for the file to be mapped
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, /proc or rlimits")


def save_model(path, value, size=2, **keywords):
    write(
        "source.json",
        [op("elementwise_mul", "y", X="x", Y="w")],
        x=[size],
        w={"shape": [size], "persistable": True},
    )
    np.savez("source.npz", w=np.full(size, value, np.float32))
    pirtool.save(pirtool.load("source.json", params="source.npz"), path, **keywords)


def contents():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


@pytest.fixture
def models(folder):
    for path, value in (("model.pdmodel", 1), ("new.pdmodel", 2), ("old/m.pdmodel", 3), ("lone.pdmodel", 4)):
        save_model(path, value)
    Path("lone.pdmodel").unlink()
    Path("old/m.pdmodel").rename("old/__model__")
    Path("old/m.pdiparams").rename("old/w")
    Path("bare.pdmodel").write_bytes(Path("model.pdmodel").read_bytes())
    Path("link.pdiparams").symlink_to("model.pdiparams")
    Path("loop.json").symlink_to("loop.json")
    Path("inference.yml").write_text("Global:\n  model_name: m\n")
    np.savez("x.npz", x=np.ones(2, np.float32))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "translate model.pdmodel --params new.pdiparams -o model.json",
            "holds the weights of model.pdmodel",
        ),
        ("opt model.pdmodel --params new.pdiparams --pass dce -o model.json", "holds the weights of model."),
        ("grad model.pdmodel --params new.pdiparams -o model.json", "holds the weights of model.pdmodel"),
        ("translate new.pdmodel -o link.json", "holds the weights of model.pdmodel"),
        ("translate new.pdmodel -o lone.json", "holds other weights"),
        ("translate new.pdmodel -o bare.json", "would be taken for the weights of bare.pdmodel"),
        ("translate new.pdmodel --to json -o old/w", "holds weights"),
        ("run new.pdmodel --feed x.npz --save-params model.pdiparams", "holds the weights of model.pdmodel"),
        ("run new.pdmodel --feed x.npz --save-params old/w", "holds the weights of __model__"),
        ("run new.pdmodel --feed x.npz --save-params model.pdmodel", "part of a model"),
        ("run new.pdmodel --feed x.npz -o out.npz --save-params ./out.npz --force", "other outputs"),
        ("run new.pdmodel --feed x.npz -o out --save-params out/w.npz", "one inside the other"),
        ("grad model.pdmodel -o g.json --map g.pdiparams", "part of a model"),
        ("grad model.pdmodel -o g.json --map g.pdiparams --force", "other outputs"),
        ("diff new.pdmodel --json old/w", "part of a model"),
        ("diff new.pdmodel --junit inference.yml", "part of a model"),
        ("diff new.pdmodel --repro bug --save-inputs bug/inputs.npz", "other outputs"),
        ("translate new.pdmodel -o loop.json", os.strerror(errno.ELOOP)),
        ("diff new.pdmodel --json loop.json/report.json", os.strerror(errno.ELOOP)),
        ("translate new.pdmodel -o a.json -o b.json", "--output is given 2 times"),
        ("run new.pdmodel --feed x.npz --feed=source.npz", "--feed is given 2 times"),
        ("diff new.pdmodel --rtol 0 --rtol 1", "--rtol is given 2 times"),
        ("diff new.pdmodel --range x=0,1 --range x=1,2", "two different values are given for x"),
    ],
)
def test_a_slip_is_refused_and_nothing_changes(command, models, line, message):
    before = contents()
    assert message in command(line, 2).stderr
    assert contents() == before


def test_what_harms_nothing_is_allowed(command, models):
    command("translate bare.pdmodel --params new.pdiparams -o bare.json")
    command("run new.pdmodel --feed x.npz --save-params lone.pdiparams")
    command("translate model.pdmodel -o out.json")
    assert "wrote out.pdiparams, in place of" in command("translate new.pdmodel -o out.json").stderr
    command("translate model.pdmodel --params new.pdiparams -o model.json --force")
    for path in ("bare.json", "out.json", "model.json"):
        assert pirtool.run(path, "x.npz")["y"].tolist() == [2, 2]


def test_every_feed_is_tried(command):
    write("a.json", [op("relu", "y", X="x")], x=[2])
    write("b.json", [op("abs", "y", X="x")], x=[2])
    np.savez("hit.npz", x=np.float32([-1, 1]))
    np.savez("miss.npz", x=np.float32([2, 1]))
    command("diff a.json b.json --feed miss.npz", 3)  # it shows no difference at an output
    command("diff a.json b.json --feed hit.npz --feed miss.npz", 1)
    command("diff a.json b.json --feed miss.npz --feed hit.npz", 1)
    assert "none.npz" in command("translate a.json --verify --feed none.npz --feed miss.npz", 2).stderr


def overwrite_in_place(path):
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(np.float32(7).tobytes())
    return before


def overwrite_keeping_the_date(path):
    before = overwrite_in_place(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_by_another(path):
    save_model("other.pdmodel", 5)
    os.replace("other.pdiparams", path)


@pytest.mark.parametrize("size", [2, LARGE])
@pytest.mark.parametrize("change", [overwrite_in_place, overwrite_keeping_the_date, replace_by_another])
def test_weights_that_change_during_verification_are_an_error(command, monkeypatch, size, change):
    def verify_and_change(*arguments, verify=_converting.verify):
        report = verify(*arguments)
        change(Path("model.pdiparams"))
        return report

    save_model("model.pdmodel", 1, size)
    monkeypatch.setattr(_converting, "verify", verify_and_change)
    said = command("translate model.pdmodel -o out/model.json --verify", 2).stderr
    assert "model.pdiparams: the file changed while it was in use" in said
    assert "verified" not in said
    assert not Path("out").exists()


def test_a_loaded_program_never_runs_on_a_mix_of_weights(folder):
    save_model("model.pdmodel", 1, LARGE)
    os.utime("model.pdiparams", (0, 0))
    program = pirtool.load("model.pdmodel")
    overwrite_in_place(Path("model.pdiparams"))
    with pytest.raises(pirtool.InputError, match="changed while it was in use"):
        pirtool.run(program, {"x": np.ones(LARGE, np.float32)})


@linux_only
def test_weights_are_not_mapped_when_they_are_replaced(folder, monkeypatch):
    def replace_as_on_windows(source, target, replace=os.replace):
        if str(target) in Path("/proc/self/maps").read_text():
            raise PermissionError(errno.EACCES, "the file is mapped")
        replace(source, target)

    save_model("model.pdmodel", 1, LARGE)
    program, ones = pirtool.load("model.pdmodel"), {"x": np.ones(LARGE, np.float32)}
    for _ in range(4):  # until it keeps the array
        pirtool.run(program, ones)
    monkeypatch.setattr(os, "replace", replace_as_on_windows)
    save_model("model.pdmodel", 2, LARGE)
    assert [set(pirtool.run(each, ones)["y"]) for each in (program, "model.pdmodel")] == [{1}, {2}]


@linux_only
@pytest.mark.parametrize("line", ["translate fixtures/prog.json", "--version"])
def test_output_that_is_cut_short_is_an_error(folder, line):
    import resource

    with open("printed", "wb") as printed:
        result = subprocess.run(
            [*PIRTOOL, *line.split()],
            stdout=printed,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)),
        )
    assert (result.returncode, result.stderr) == (2, b"error: cannot write the output: File too large\n")


@linux_only
@pytest.mark.parametrize(
    ("line", "exit_code"),
    [("translate fixtures/prog.json -o p.pir", 0), ("show missing", 2), ("--nothing", 2)],
)
def test_a_full_standard_error_changes_no_exit_code(folder, line, exit_code):
    with open("/dev/full", "wb") as full:
        assert subprocess.run([*PIRTOOL, *line.split()], stderr=full).returncode == exit_code


@linux_only
@pytest.mark.parametrize(
    ("call", "exit_code"),
    [("pirtool.cli.main()", 130), ("pirtool.save('model.pdmodel', 'out/model.json')", -signal.SIGHUP)],
)
def test_a_hang_up_while_writing_leaves_nothing(folder, call, exit_code):
    script = f"""
import signal, pirtool.cli
from pirtool.translator.formats import pdiparams
def encode(weights):
    yield b"start"
    signal.raise_signal(signal.SIGHUP)
pdiparams.encode = encode
signal.signal(signal.SIGHUP, signal.SIG_DFL)
{call}
"""
    save_model("model.pdmodel", 1)
    before = contents()
    line = [sys.executable, "-c", script, "translate", "model.pdmodel", "-o", "out/model.json"]
    assert subprocess.run(line, capture_output=True).returncode == exit_code
    assert contents() == before
