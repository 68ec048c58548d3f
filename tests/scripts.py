"""Writes legacy programs with bodies, laid out as Paddle 2.6 exports them, for the control-flow samples."""

import json
from contextlib import contextmanager

from tests.sampling import program_case


class Script:
    """Each method appends ops to the current block. A result gets a new variable of that block."""

    def __init__(self):
        self.blocks = [{"vars": {}, "ops": []}]
        self._open = [0]
        self._count = 0

    @property
    def block(self):
        return self.blocks[self.index]

    @property
    def index(self):
        return self._open[-1]

    def sees(self, name):
        return any(name in self.blocks[index]["vars"] for index in self._open)

    def variable(self, **declaration):
        self._count += 1
        self.block["vars"][name := f"v{self._count}.tmp"] = declaration
        return name

    def array(self, **declaration):
        return self.variable(type="array", **{"dtype": "float32"} | declaration)

    def op(self, type, inputs, out=None, **attrs):
        out = out or self.variable()
        outputs = out if isinstance(out, dict) else {"Out": out}
        self.block["ops"].append({"type": type, "inputs": inputs, "outputs": outputs, "attrs": attrs})
        return out

    def __call__(self, type, *operands, out=None, **attrs):
        return self.op(type, dict(zip("XY", operands, strict=False)), out, **attrs)

    def constant(self, value, dtype="int64", shape=(1,)):
        return self("fill_constant", shape=list(shape), value=float(value), dtype=dtype)

    def set(self, name, value):
        return self("assign", value, out=name)

    def write(self, array, position, x):
        return self.op("write_to_array", {"X": x, "I": position}, array)

    def append(self, array, x):
        return self.write(array, self("lod_array_length", array), x)

    def read(self, array, position):
        return self.op("read_from_array", {"X": array, "I": position})

    def joined(self, array, **attrs):
        outputs = {"Out": self.variable(), "OutIndex": self.variable()}
        return self.op("tensor_array_to_tensor", {"X": array}, outputs, **attrs)["Out"]

    @contextmanager
    def when(self, condition, scalar=True):
        with self._body("conditional_block", "Input", "Scope", is_scalar_condition=scalar) as inputs:
            inputs["Cond"] = [condition]
            yield

    def if_else(self, condition, then, otherwise, make=None):
        """`then` and `otherwise` return one variable each. `make` declares those that carry it out."""
        make = make or self.variable
        if_true, if_false = make(), make()
        with self.when(condition):
            self.set(if_true, then())
        with self.when(self("logical_not", condition)):
            self.set(if_false, otherwise())
        return self.select([if_false, if_true], self.mask(condition), make())

    def mask(self, condition):
        return self("cast", condition, in_dtype="bool", out_dtype="int32")

    def select(self, choices, mask, out=None):
        return self.op("select_input", {"X": choices, "Mask": mask}, out)

    @contextmanager
    def loop(self, condition, **attrs):
        with self._body("while", "X", "StepScopes", **attrs) as inputs:
            inputs["Condition"] = [condition]
            yield

    @contextmanager
    def repeat(self, count, **attrs):
        counter = self.constant(0)
        with self.loop(condition := self("less_than", counter, count), **attrs):
            yield counter
            self("increment", counter, out=counter)
            self("less_than", counter, count, out=condition)

    @contextmanager
    def new_block(self, **links):
        self.blocks.append({"parent": self.index, **links, "vars": {}, "ops": []})
        self._open.append(len(self.blocks) - 1)
        yield self.index
        self._open.pop()

    @contextmanager
    def _body(self, type, input_slot, scope_slot, **attrs):
        with self.new_block() as index:
            yield (inputs := {})
        attrs["sub_block"], body = index, self.blocks[index]
        inputs[input_slot] = _outer_names(body, "inputs")
        outputs = {"Out": _outer_names(body, "outputs"), scope_slot: self.variable(type="step_scopes")}
        self.op(type, inputs, outputs, **attrs)


def _outer_names(body, side):
    slots = (names for op in body["ops"] for names in op[side].values())
    used = (name for names in slots for name in (names if isinstance(names, list) else [names]))
    return [name for name in dict.fromkeys(used) if name not in body["vars"]]


def script_case(write, name=None, /, **data):
    """A sample from `write(script, *names of the data)`, which returns the variables to fetch."""
    script = Script()
    fetch = write(script, *data)
    document = {"blocks": script.blocks, "fetch": [fetch] if isinstance(fetch, str) else list(fetch)}
    return program_case(name or write.__name__, json.dumps(document), **data)
