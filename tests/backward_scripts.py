"""Appends a backward pass to a script, laid out as Paddle 2.6's `append_backward` does it."""

from collections import defaultdict
from itertools import count

from pirtool.ops.definitions.op_desc import EMPTY


def gradients(s, seeds, *names):
    """The gradients of variables of the main block, given the cotangent of each result in `seeds`."""
    backward = _Backward(s, list(s.block["ops"]))
    for result, cotangent in seeds.items():
        s.set(backward.part(result), cotangent)
    backward.run()
    return [backward.total(name) for name in names]


class _Backward:
    """The backward pass of one block. It knows the few ops that the samples differentiate."""

    def __init__(self, s, ops):
        self.s, self.ops = s, ops
        self.parts = defaultdict(list)
        self._count = count()

    def declared(self, name):
        if not self.s.sees(name):
            self.s.block["vars"][name] = {}
        return name

    def part(self, name):
        self.parts[name].append(f"{name}@GRAD@RENAME@block{self.s.index}@{next(self._count)}")
        return self.declared(self.parts[name][-1])

    def whole(self, name):
        """For a gradient that has only one part so far."""
        self.parts[name] = [f"{name}@GRAD"]
        return self.declared(f"{name}@GRAD")

    def total(self, name):
        if (parts := self.parts.pop(name, [])) not in ([], [f"{name}@GRAD"]):
            self.s.op("sum", {"X": parts}, self.declared(f"{name}@GRAD"))
        return self.declared(f"{name}@GRAD")

    def run(self):
        for op in reversed(self.ops):
            out = op["outputs"]["Out"]
            if "sub_block" in op["attrs"]:
                if any(name in self.parts for name in out):
                    self._control_flow(op)
            elif out in self.parts and op["type"] == "write_to_array":
                inputs = {"X": f"{out}@GRAD", "I": op["inputs"]["I"], "X_W": op["inputs"]["X"]}
                self.s.op("read_from_array", inputs, self.part(inputs["X_W"]))
            elif out in self.parts and op["type"] == "read_from_array":
                self.s.write(op["inputs"]["X"] + "@GRAD", op["inputs"]["I"], self.total(out))
            elif out in self.parts and op["type"] in ("tensor_array_to_tensor", "strided_slice"):
                ((slot, array),) = op["inputs"].items()
                inputs, pieces = op["inputs"] | {"Out@GRAD": self.total(out)}, self.whole(array)
                self.s.block["vars"][pieces] = {"type": "array", "dtype": "float32"}
                self.s.op(f"{op['type']}_grad", inputs, {f"{slot}@GRAD": pieces}, **op["attrs"])
            elif out in self.parts:
                self._plain(op["type"], op["inputs"], self.total(out))

    def _plain(self, type, inputs, g):
        if type == "assign":
            self.s.set(self.part(inputs["X"]), g)
        elif type == "select_input":
            arms = [op["outputs"]["Out"] for op in self.ops if op["type"] == "conditional_block"]
            parts = [self.whole(name) if [name] in arms else self.part(name) for name in inputs["X"]]
            self.s.op("select_output", {"X": g, "Mask": inputs["Mask"]}, {"Out": parts})
        elif type != "fill_constant":
            outputs = {f"{slot}@GRAD": self.part(name) for slot, name in inputs.items()}
            self.s.op(f"{type}_grad", inputs | {"Out@GRAD": g}, outputs)

    def _control_flow(self, op):
        is_loop, inputs = op["type"] == "while", op["inputs"] | op["outputs"]
        slot, forward = "X" if is_loop else "Input", op["attrs"]["sub_block"]
        inner = _Backward(self.s, self.s.blocks[forward]["ops"])
        assigned = {each["outputs"]["Out"] for each in inner.ops if each["type"] == "assign"}
        arrays = {each["outputs"]["Out"] for each in inner.ops if each["type"] == "write_to_array"}
        seeded = [name for name in inputs["Out"] if name in (assigned | arrays if is_loop else self.parts)]
        inputs["Out@GRAD"] = list(map(self.total, seeded))
        for name in seeded:
            inner.whole(name)
        with self.s.new_block(forward_block=forward) as index:
            inner.run()
            reached = [
                name for name in inputs[slot] if name in inner.parts.keys() - arrays and inner.total(name)
            ]
        reached += [each["inputs"]["X"] for each in inner.ops if each["type"] == "read_from_array"]
        attrs = op["attrs"] | {"sub_block": index}
        if is_loop:
            del inputs["Condition"]
            attrs["original_output_grad"] = inputs["Out@GRAD"]
        outputs = [
            EMPTY if name not in reached else self.whole(name) if name in seeded else self.part(name)
            for name in inputs[slot]
        ]
        self.s.op(f"{op['type']}_grad", inputs, {f"{slot}@GRAD": outputs}, **attrs)
