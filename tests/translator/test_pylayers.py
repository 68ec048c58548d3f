"""A gradient through a `pylayer` is that of its backward block. Without the block it is refused."""

import json

import numpy as np
import pytest

import pirtool
from pirtool.translator.export import encode
from pirtool.translator.translation import as_pir
from tests.programs import op, parsed, program

X = np.array([0.5, -2], np.float32)
BEFORE = op("elementwise_mul", "h", X="x", Y="w")
AFTER = op("elementwise_mul", "loss", X="y", Y="v")
VARIABLES = {
    "x": {"shape": [2], "dtype": "float32"},
    **{name: {"shape": [2], "dtype": "float32", "persistable": True, "value": [3, 4]} for name in "wv"},
}
FORWARD = {
    "square": [op("square", "y", X="h")],
    "identity": [op("scale", "y", X="h", scale=1.0)],
    "copy": [op("assign", "y", X="h")],
    "step": [
        op("cast", "t", X="h", in_dtype="float32", out_dtype="int32"),
        op("cast", "y", X="t", in_dtype="int32", out_dtype="float32"),
    ],
}


def in_legacy(forward, backward=(), **variables):
    layer = {
        "type": "pylayer",
        "inputs": {"Input": "h"},
        "outputs": {"Out": "y"},
        "attrs": {"blocks": [1, 2] if backward else [1]},
    }
    blocks = [
        {"vars": VARIABLES | variables, "ops": [BEFORE, layer, AFTER]},
        {"parent": 0, "ops": forward},
        *([{"parent": 0, "ops": backward}] if backward else []),
    ]
    return parsed(json.dumps({"blocks": blocks, "fetch": "loss"}))


def in_pir(forward):
    """The ops between the two products are wrapped as Paddle 3 wraps them."""
    after = AFTER if forward else op("elementwise_mul", "loss", X="h", Y="v")
    plain = program([BEFORE, *forward, after], **VARIABLES)._model
    document = json.loads(encode(plain, "json"))
    ops = document["program"]["regions"][0]["blocks"][0]["ops"]
    first, last = (at for at, each in enumerate(ops) if each["#"] == "1.multiply")
    end = {"#": "2.yield", "A": [], "I": ops[last]["I"][:1], "O": []}
    body = {"args": [], "ops": [*ops[first + 1 : last], end]}
    ops[last]["I"][0] = {"%": 99}
    ops[first + 1 : last] = [{"#": "1.pylayer", "O": [{"%": 99}], "regions": [{"blocks": [body]}]}]
    return pirtool.Program(plain.holding(parsed(json.dumps(document))._model.program))


LAYERS = pytest.mark.parametrize(
    ("make", "forward"),
    [
        *(
            pytest.param(make, ops, id=f"{make.__name__}-{name}")
            for make in (in_legacy, in_pir)
            for name, ops in FORWARD.items()
        ),
        pytest.param(in_pir, [], id="in_pir-empty"),
    ],
)


@LAYERS
@pytest.mark.parametrize("suffix", [".json", ".pdmodel", ".pir", ".yaml"])
def test_it_is_refused_also_after_translation(make, forward, suffix, tmp_path):
    source = make(forward)
    pirtool.save(source, written := tmp_path / f"m{suffix}")
    pirtool.save(
        pirtool.optimize(source, ["decompose", "fold", "cse", "dce"]), optimized := tmp_path / f"o{suffix}"
    )
    for each in (source, written, optimized):
        with pytest.raises(pirtool.UnsupportedError, match="--pylayer-forward"):
            pirtool.grad(each, "x")
    assert pirtool.diff(source, written).verdict == "same"


@pytest.mark.parametrize("forward", FORWARD.values(), ids=FORWARD)
@pytest.mark.parametrize("suffix", [".json", ".pdmodel", ".pir", ".yaml"])
def test_its_backward_block_is_kept_and_used(forward, suffix, tmp_path):
    """The block gives -g * h, whatever the forward ops are. So the gradient is -v * (x * w) * w."""
    backward = [
        op("scale", "minus", X="y@GRAD", scale=-1.0),
        op("elementwise_mul", "h@GRAD", X="minus", Y="h"),
    ]
    source = in_legacy(forward, backward)
    pirtool.save(source, written := tmp_path / f"m{suffix}")
    pirtool.save(written, again := tmp_path / "again.pdmodel")
    for each in (source, written, again):
        gradients = pirtool.grad(each, "x")
        assert pirtool.run(gradients.program, {"x": X})[gradients.name("x")].tolist() == [-13.5, 128]
    assert b"pylayer1.scope" in again.read_bytes()


@pytest.mark.parametrize("inner", [0, 1])
def test_fusion_does_not_hide_it(inner):
    ops = [op("elementwise_add", "h", X="x", Y="w"), op("relu", "y", X="h")]
    ops[inner]["attrs"]["in_pylayer"] = True
    with pytest.raises(pirtool.UnsupportedError, match="pylayer"):
        pirtool.grad(pirtool.optimize(program(ops, **VARIABLES), "fuse-add-act"), "x")


@pytest.mark.filterwarnings("ignore::pirtool.PirtoolWarning")
def test_a_custom_op_in_it_gets_no_attribute_more():
    source = in_legacy([op("mystery_forward", "y", X="h")], y={"shape": [2], "dtype": "float32"})
    (custom,) = (each for each in as_pir(source._model).walk() if each.is_in_pylayer)
    assert list(custom.attrs) == ["pirtool.declared"]


@pytest.mark.parametrize("make", [in_legacy, in_pir])
def test_a_gradient_that_stays_clear_of_it_is_given(make):
    source = make(FORWARD["square"])
    gradients = pirtool.grad(source, "v")
    assert pirtool.run(gradients.program, {"x": X})[gradients.name("v")].tolist() == [2.25, 64]
    assert pirtool.grad(source, "x", "h").entries[0].connected
    with pytest.warns(pirtool.PirtoolWarning, match="does not depend"):
        pirtool.grad(source, "x", no_grad="y")


@pytest.mark.parametrize("make", [in_legacy, in_pir])
def test_the_forward_ops_are_differentiated_on_request(make, command):
    source = make(FORWARD["square"])
    gradients = pirtool.grad(source, "x", pylayer_forward=True)
    assert pirtool.run(gradients.program, {"x": X})[gradients.name("x")].tolist() == [27, -256]
    for function, arguments in ((pirtool.check_grad, "x"), (pirtool.minimize, "loss")):
        with pytest.raises(pirtool.UnsupportedError, match="pylayer"):
            function(source, arguments)
        assert function(source, arguments, pylayer_forward=True)
    pirtool.save(source, "m.json")
    command("grad m.json --check", 3)
    command("grad m.json --check --pylayer-forward --jacobian")
