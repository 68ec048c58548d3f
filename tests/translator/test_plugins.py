"""Custom ops: passing through, telling them from mistakes, and defining them."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

import pirtool
from pirtool import TensorSpec, pd
from pirtool.ops.definitions import plugins, tables
from pirtool.translator.formats.proto_reader import read_binary
from tests.programs import FIXTURES, ROOT, op, program, write

pytestmark = pytest.mark.filterwarnings("ignore::pirtool.PirtoolWarning")

X = np.array([[1, -2, 3], [0.5, 0, -1]], np.float32)


@pytest.fixture(autouse=True)
def unlisted_afterwards():
    """Other tests go through the list of all ops. No name can be defined twice, so each test has its own."""
    yield
    for type, name in plugins.pir_names.items():
        for each in (type, name):
            tables.families().pop(each, None)
    plugins.pir_names.clear()


ORDER = {"pirtool.slots": "Value,Gate:Sum,Product"}


def two_sided(type, order=ORDER, **attrs):
    custom = {"type": type, "inputs": {"Value": "x", "Gate": "g"}, "outputs": {"Sum": "s", "Product": "p"}}
    ops = [op("exp", "g", X="x"), custom | {"attrs": attrs | order}]
    return program(ops, ["s", "p"], x=[-1, 3], s=[-1], p=[-1, 3])


@pytest.mark.parametrize("middle", ["m.json", "m.pir", "m.yaml"])
def test_a_custom_op_comes_back_as_it_was(middle, tmp_path):
    attrs = {"count": 3, "big": 2**40, "nms_threshold": 0.5, "mode": "x", "sizes": [1, 2], "flag": True}
    pirtool.save(two_sided("mystery_gate", **attrs), tmp_path / middle)
    pirtool.save(tmp_path / middle, tmp_path / "back.pdmodel")
    back = read_binary((tmp_path / "back.pdmodel").read_bytes())
    custom = back.blocks[0].ops[1]
    assert (custom.type, custom.attrs) == ("mystery_gate", attrs | ORDER)
    assert (custom.inputs, custom.outputs) == (
        {"Value": ["x"], "Gate": ["g"]},
        {"Sum": ["s"], "Product": ["p"]},
    )
    assert (custom.kinds["count"], custom.kinds["big"], back.blocks[0].vars["s"].shape) == (
        "int",
        "long",
        (None,),
    )


def weighted(path):
    ops = [op("mystery_scale", "y", X="x", Weight="w")]
    return write(path, ops, x=[2, 3], w=[3], y=[2, 3])


def operand_names(path):
    (custom,) = (op for op in pirtool.load(path)._model.program.walk() if "mystery" in op.name)
    return [operand and operand.name for operand in custom.operands]


@pytest.mark.parametrize("line", ["translate m.yaml -o m.json --verify", "diff m.yaml", "check m.yaml"])
def test_the_order_of_several_slots_is_asked_for(line, command):
    weighted("m.yaml")
    done = command(line, 3)
    assert "--slots" in done.stdout + done.stderr
    command(f"{line} --slots mystery_scale=X,Weight:Out")


@pytest.mark.parametrize(
    ("order", "operands"),
    [("X,Weight", ["x", "w"]), ("Weight,X", ["w", "x"]), ("X,Bias,Weight", ["x", None, "w"])],
)
def test_operands_come_in_the_stated_order_and_stay_so(order, operands, command):
    weighted("m.yaml")
    command(f"translate m.yaml -o m.json --verify --slots mystery_scale={order}:Out")
    command("translate m.json -o back.pdmodel --verify")
    command("translate back.pdmodel -o again.json --verify")
    assert operand_names("m.json") == operand_names("again.json") == operands


@pytest.mark.parametrize(
    ("slots", "message"),
    [("X:Out", "leave out Weight"), ("X,X,Weight:Out", "named once"), ("X,Weight", "such as")],
)
def test_slots_that_do_not_fit_are_bad_input(slots, message, tmp_path):
    with pytest.raises(pirtool.InputError, match=message):
        pirtool.load(weighted(tmp_path / "m.yaml"), slots={"mystery_scale": slots})


def test_the_names_of_slots_are_asked_for(command, folder):
    pirtool.save(pirtool.load(weighted("m.yaml"), slots={"mystery_scale": "X,Weight:Out"}), "m.json")
    document = json.loads((folder / "m.json").read_text())
    for each in document["program"]["regions"][0]["blocks"][0]["ops"]:
        each["A"] = [attr for attr in each["A"] if attr["N"] != "pirtool.declared"]
    (folder / "paddles.json").write_text(json.dumps(document))
    line = "translate paddles.json -o back.pdmodel --verify"
    assert "--slots" in command(line, 3).stderr
    assert "has 2 inputs" in command(f"{line} --slots mystery_scale=A:C", 2).stderr
    command(f"{line} --slots mystery_scale=B,A:C")
    (custom,) = read_binary((folder / "back.pdmodel").read_bytes()).blocks[0].ops
    assert (custom.inputs, custom.outputs) == ({"B": ["x"], "A": ["w"]}, {"C": ["y"]})


def test_the_settings_of_a_folder_give_slots(command, folder):
    weighted("models/a/m.yaml")
    line = "translate --all models -o new --verify"
    command(line, 3)
    for order, operands in (("X,Weight", ["x", "w"]), ("Weight,X", ["w", "x"])):
        (folder / "s.yaml").write_text(f'models: {{a: {{slots: {{mystery_scale: "{order}:Out"}}}}}}')
        command(f"{line} --settings s.yaml")
        assert operand_names("new/a/m.json") == operands


def test_each_layout_of_a_name_is_written_in_the_custom_dialect(tmp_path):
    for source in (two_sided("mystery_twin"), program([op("mystery_twin", "y", X="x")], x=[2], y=[3])):
        pirtool.save(source, tmp_path / "m.json")
        ops = json.loads((tmp_path / "m.json").read_text())["program"]["regions"][0]["blocks"][0]["ops"]
        assert "3.mystery_twin" in [each["#"] for each in ops]
        assert pirtool.check(tmp_path / "m.json").ok


def test_only_running_it_is_refused():
    for form in (source := two_sided("mystery_gate"), pirtool.translate(source)):
        with pytest.raises(pirtool.UnsupportedError, match="cannot be run until a plugin defines it"):
            pirtool.run(form, {"x": X})


@pytest.mark.parametrize(
    ("type", "message"),
    [
        ("sofmax", "did you mean 'softmax'"),
        ("rleu", "did you mean 'relu'"),
        ("Relu", "did you mean 'relu'"),
        ("elemntwise_ad", "did you mean 'elementwise_add'"),
        ("c_allgather", "it is a Paddle op"),
    ],
)
def test_a_slip_or_an_op_of_paddles_is_no_custom_op(type, message):
    with pytest.raises(pirtool.UnsupportedError, match=message):
        program([op(type, "y", X="x")], x=[2], y=[2])


def test_its_results_must_be_declared():
    with pytest.raises(pirtool.UnsupportedError, match="'y' is not declared"):
        program([op("mystery_gate", "y", X="x")], x=[2])


def test_a_plugin_takes_its_operands_by_name_from_a_file_written_without_it(tmp_path):
    pirtool.save(two_sided("late_gate", {"pirtool.slots": "Gate,Value:Product,Sum"}), tmp_path / "m.json")
    pirtool.define_op(
        "late_gate",
        inputs="Value Gate Bias?",
        outputs="Sum Product",
        attrs={"times": ("float", 2.0)},
        shape=lambda x, *_, **__: (TensorSpec(x.dtype, x.shape[:1]), x),
        kernel=lambda x, gate, bias, times: (x.sum(1), x / gate * times),
    )
    for form in (tmp_path / "m.json", two_sided("late_gate")):
        total, product = pirtool.run(form, {"x": X}).values()
        np.testing.assert_allclose(total, X.sum(1))
        np.testing.assert_allclose(product, 2 * X / np.exp(X), 1e-6)


def test_a_composite_gives_everything_and_can_be_decomposed():
    pirtool.define_op("my_sum_of_cubes", inputs="X*", composite=lambda xs: pd.add_n([x * x * x for x in xs]))
    source = program([op("my_sum_of_cubes", "y", X=["x", "x"])], x=[2, 3])
    gradients = pirtool.grad(source, "x", order=2)
    np.testing.assert_allclose(pirtool.run(gradients.program, {"x": X})[gradients.name("x", 2)], 12 * X, 1e-6)
    plain = pirtool.optimize(source, "decompose")
    assert not any("custom_op" in name for name in plain.op_counts)
    np.testing.assert_allclose(pirtool.run(plain, {"x": X})["y"], 2 * X**3)


def test_a_wrong_gradient_is_found():
    pirtool.define_op("my_square", shape=lambda x: x, kernel=np.square, gradient=lambda g, out, x: g * x)
    (check,) = pirtool.check_grad(program([op("my_square", "y", X="x")], x=[3]), "x")
    assert check.gradient_slope == pytest.approx(check.difference_slope / 2, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "rules", "message"),
    [
        (
            "faulty_one",
            {"shape": lambda x: x, "kernel": lambda x: x[0]},
            r"gives shape \[3\], but its shape rule",
        ),
        (
            "faulty_two",
            {"shape": lambda x: x.shape, "kernel": np.abs},
            "must give one result for each of Out",
        ),
        ("faulty_three", {"shape": lambda x: x, "kernel": lambda x: 1 // 0}, "raised ZeroDivisionError"),
        ("faulty_four", {"shape": lambda x: x, "kernel": lambda x: x.fill(0)}, "read-only"),
        ("faulty_five", {"composite": lambda x: pd.sofmax(x)}, "did you mean 'softmax'"),
        ("faulty_six", {"shape": lambda x: x}, "no kernel"),
    ],
)
def test_a_fault_in_a_rule_is_named_with_its_place(name, rules, message):
    pirtool.define_op(name, **rules)
    with pytest.raises(pirtool.PirtoolError, match=rf"op 0 \({name}\): .*{message}"):
        pirtool.run(program([op(name, "y", X="x")], x=[2, 3]), {"x": X})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import pirtool\npirtool.define_op('relu', shape=abs)", "line 2: op 'relu' is defined already"),
        ("import pirtool\npirtool.define_op('shapeless')", "needs `shape` or `composite`"),
        (
            "import pirtool\npirtool.define_op('odd', attrs={'a': 'f32'}, shape=abs)",
            "the kind of 'a' must be",
        ),
        ("def", "SyntaxError"),
        ("raise SystemExit", "line 1: SystemExit"),
    ],
)
def test_a_broken_plugin_is_bad_input(text, message, command, folder):
    (folder / "broken.py").write_text(text)
    assert message in command("check fixtures/prog.json --plugin broken.py", 2).stderr


def in_new_process(*words):
    return subprocess.run([sys.executable, "-m", "pirtool", *words], capture_output=True, text=True)


def test_the_manuals_example(folder):
    page = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    assert (FIXTURES / "plugin/gap.py").read_text() in page
    lines = re.findall(r"^\$ pirtool (.*)", page, re.MULTILINE)
    assert len(lines) == 2
    for line in lines:
        done = in_new_process(*line.split())
        assert done.returncode == 0, done.stdout + done.stderr


def test_an_op_with_a_shape_rule_and_a_kernel_is_proved(folder):
    done = in_new_process(
        "diff", "fixtures/plugin/model.yaml", "--plugin", "fixtures/plugin/gap.py", "--prove"
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_installed_plugin_is_found_by_its_entry_point(folder, monkeypatch):
    (info := folder / "fixtures/plugin/gap-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: gap\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pirtool.ops]\ngap = gap\nbroken = no_such_module\n")
    monkeypatch.setenv("PYTHONPATH", str(info.parent))
    np.savez("in.npz", x=np.full((1, 2, 3, 3), 0.5))
    done = in_new_process("run", "fixtures/plugin/model.yaml", "--feed", "in.npz", "-o", "out.npz")
    assert "'broken' was not loaded" in done.stderr
    np.testing.assert_allclose(np.load("out.npz")["y"].ravel(), [(2 * np.tanh(0.5)) ** 2] * 2)


def test_the_prover_takes_a_custom_op_for_a_function_of_its_inputs_and_attributes():
    source = two_sided("mystery_gate", count=1)
    assert pirtool.diff(source, pirtool.translate(source), prove=True).verdict == "same"
    assert pirtool.diff(source, two_sided("mystery_gate", count=2), prove=True).verdict == "unchecked"


def test_a_custom_op_may_read_the_lod_of_its_input():
    def divided(offsets):
        ops = [op("lod_reset", "r", X="x", target_lod=offsets), op("mystery_pool", "y", X="r")]
        return program(ops, x=[4, 2], y=[2, 2])

    assert pirtool.diff(divided([0, 1, 4]), divided([0, 2, 4]), prove=True).verdict == "unchecked"
