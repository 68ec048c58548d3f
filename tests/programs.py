"""Short ways to write the small programs that tests need."""

import json
from pathlib import Path

import pirtool
from pirtool.translator.formats.loading import check_structure, parse_model

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"


def op(type, output, /, **slots_and_attrs):
    """Capitalised keywords are input slots, and the others attributes."""
    inputs = {key: value for key, value in slots_and_attrs.items() if key[0].isupper()}
    attrs = {key: value for key, value in slots_and_attrs.items() if key not in inputs}
    return {"type": type, "inputs": inputs, "outputs": {"Out": output}, "attrs": attrs}


def document(ops, fetch=None, dtype="float32", **variables):
    """A short form. A variable is a shape, or a whole declaration."""
    declared = {
        n: {"dtype": dtype} | (v if isinstance(v, dict) else {"shape": v}) for n, v in variables.items()
    }
    return {"vars": declared, "ops": ops, "fetch": fetch or ops[-1]["outputs"]["Out"]}


def parsed(text):
    model = parse_model(text.encode(), "program")
    check_structure(model)
    return pirtool.Program(model)


def program(ops, fetch=None, dtype="float32", **variables):
    return parsed(json.dumps(document(ops, fetch, dtype, **variables)))


def write(path, ops, fetch=None, dtype="float32", **variables):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document(ops, fetch, dtype, **variables)))
    return path


def scaling(path, weight=2):
    """Saves y = x * w."""
    write("source.json", [op("elementwise_mul", "y", X="x", Y="w")], x=[-1], w={"value": [weight]})
    pirtool.save("source.json", path, force=True)


def chain(*types):
    """Unary ops from x, through v0, v1 and so on."""
    return [op(type, f"v{i}", X=f"v{i - 1}" if i else "x") for i, type in enumerate(types)]


def op_count(program):
    return sum(program.op_counts.values())
