"""Print what a Paddle wheel says about its ops. Run it with the Python that has Paddle.

    PADDLE2 tools/paddle_facts.py relu6          a draft yaml/ entry for a legacy op
    PADDLE3 tools/paddle_facts.py pd_op.relu6    the same for a PIR op
    PADDLE3 tools/paddle_facts.py --json         every op; --kernels adds whether a CPU kernel has its name

A wheel does not say which PIR operands are optional or lists, so a draft lacks those marks.
"""

import importlib.metadata
import importlib.util
import json
import re
import sys
from pathlib import Path
from typing import Any

Facts = dict[str, dict[str, Any]]

LEGACY_KINDS = (
    "int float string ints floats strings bool bools block long blocks longs float64s var vars "
    "float64 scalar scalars"
)
CPP_KINDS = {
    "bool": "bool",
    "int": "i32",
    "int64_t": "i64",
    "float": "f32",
    "double": "f64",
    "std::string": "str",
    "phi::DataType": "dtype",
    "phi::Place": "place",
    "Place": "place",
    "phi::Scalar": "scalar",
}


def legacy_facts() -> Facts:
    import zlib  # noqa: F401, I001 (2.6.2 can crash in zlib unless it is loaded first)
    from paddle.base import core
    from paddle.base.proto import framework_pb2

    def slots(variables: Any) -> list[str]:
        return [v.name + "*" * v.duplicable + "?" * v.dispensable for v in variables]

    facts = {}
    for proto in map(framework_pb2.OpProto.FromString, core.get_all_op_protos()):
        defaults = core.get_op_attrs_default_value(proto.type.encode())
        attrs = {}
        for attr in proto.attrs:
            if not attr.name.startswith("op_") and attr.name != "with_quant_attr":
                default = [plain(defaults[attr.name])] if attr.name in defaults else []
                attrs[attr.name] = [LEGACY_KINDS.split()[attr.type], *default]
        facts[proto.type] = {
            "inputs": slots(proto.inputs),
            "outputs": slots(proto.outputs),
            "attrs": attrs,
            "tensor_attrs": [attr.name for attr in proto.attrs if attr.support_tensor],
            "extra_attrs": {k: plain(v) for k, v in core.get_op_extra_attrs(proto.type).items()},
        }
    return facts


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.9g}")
    return plain(value.value()) if hasattr(value, "value") else value


def pir_facts(package: Path) -> Facts:
    header = (package / "include/paddle/fluid/pir/dialect/operator/ir/pd_op.h").read_text()
    facts = {}
    for body in re.findall(r"^class .*?^};", header, re.S | re.M):
        name = re.search(r'name\(\) \{ return "(.*?)"', body)
        builds = [b for b in re.findall(r"void Build\(.*?&argument,? ?(.*)\);", body) if "Map" not in b]
        if name and builds:
            # The first Build takes mutable attributes as constants, and the last as operands.
            constants, attrs = build_arguments(builds[0]), build_arguments(builds[-1])
            operands = re.findall(r"(\w+)\(\) \{ return operand_source", body)
            facts[name[1]] = {
                "operands": [
                    f"{o}={mutable_kind(constants[o][0])}" if o in constants else o for o in operands
                ],
                "attrs": attrs,
                "results": re.findall(r"(\w+)\(\) \{ return result", body),
            }
    return facts


def mutable_kind(kind: str) -> str:
    return "ints" if kind in ("i32s", "i64s") else kind


def build_arguments(arguments: str) -> dict[str, list[str]]:
    found = {}
    for argument in re.split(r", (?![^{]*\})", arguments):
        declaration, _, default = argument.partition("=")
        cpp_type, _, name = declaration.replace("const ", "").replace("&", "").strip().rpartition(" ")
        if cpp_type and cpp_type != "pir::Value":
            element = re.fullmatch(r"std::vector<(.*)>", cpp_type)
            kind = (
                CPP_KINDS.get(element[1], element[1]) + "s" if element else CPP_KINDS.get(cpp_type, cpp_type)
            )
            found[name] = [kind, *([default.replace("{", "[").replace("}", "]")] if default else [])]
    return found


def cpu_kernels() -> set[str]:
    import zlib  # noqa: F401, I001 (see legacy_facts)
    from paddle.base import core

    kernels = core._get_all_register_op_kernels("all")
    return {name for name, keys in kernels.items() if any("cpu" in key.lower() for key in keys)}


def as_yaml(text: str) -> str:
    """Rewrite a C++ or JSON literal for YAML, which takes `1e-5` and `1.0f` for strings."""

    def number(match: re.Match[str]) -> str:
        digits, exponent = match[1], match[2]
        if digits is None:
            return match[0]
        if exponent is None:
            return digits
        return f"{digits if '.' in digits else digits + '.0'}e{int(exponent):+d}"

    text = re.sub(r"(?:phi::)?DataType::(\w+)", lambda match: match[1].lower(), text)
    return re.sub(r'"[^"]*"|(?<![\w.])(\d+\.?\d*)(?:[eE]([-+]?\d+))?f?', number, text)


def draft(name: str, entry: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        return as_yaml(value if name.startswith("pd_op.") else json.dumps(value))

    lines = [f"{name}:"]
    for key, value in entry.items():
        if key == "attrs" and value:
            lines.append("  attrs:")
            for attr, (kind, *default) in value.items():
                lines.append(f"    {attr}: " + (f"[{kind}, {shown(default[0])}]" if default else kind))
        elif key.endswith("_attrs") and value:
            lines.append(f"  # {key}: {value}")
        elif value and isinstance(value, list):
            lines.append(f"  {key}: {' '.join(value)}")
    return "\n".join(lines)


def main(names: list[str]) -> None:
    spec = importlib.util.find_spec("paddle")
    if spec is None or spec.origin is None:
        sys.exit("this Python has no Paddle")
    package = Path(spec.origin).parent
    is_paddle2 = importlib.metadata.version("paddlepaddle").startswith("2.")
    facts = legacy_facts() if is_paddle2 else pir_facts(package)
    if "--json" in names:
        if "--kernels" in names:
            kernels = cpu_kernels()
            for name, entry in facts.items():
                entry["has_cpu_kernel"] = name.removeprefix("pd_op.") in kernels
        print(json.dumps(facts))
    elif missing := [name for name in names if name not in facts]:
        sys.exit(f"this Paddle has no op {', '.join(missing)}")
    else:
        print("\n\n".join(draft(name, facts[name]) for name in names or sorted(facts)))


if __name__ == "__main__":
    main(sys.argv[1:])
