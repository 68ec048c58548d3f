"""Writes ops/notation/dialect.pyi from the tables, so that mypy and editors know each op of `pd`.

python -m tools.write_stub
"""

import keyword
from pathlib import Path

from pirtool.ops.definitions.signatures import (
    REQUIRED,
    Attribute,
    Port,
    element_kind,
    find_signature,
    ops_where,
)

STUB = Path(__file__).parent.parent / "ops/notation/dialect.pyi"

HEAD = """\
# Written by `python -m tools.write_stub`. T is `Term`.
import builtins
from collections.abc import Sequence
from typing import Generic, TypeAlias, TypeVar

T = TypeVar("T")
_Ints: TypeAlias = Sequence[int | T] | T

class Dialect(Generic[T]):
"""
KINDS = {
    **dict.fromkeys(("i32", "i64"), "int"),
    **dict.fromkeys(("f32", "f64"), "float"),
    **dict.fromkeys(("str", "place"), "str"),
    "bool": "bool",
    "scalar": "builtins.complex",
    "dtype": "str | None",
}


def operand(port: Port, can_be_left_out: bool) -> str:
    type = "_Ints[T]" if port.mutable == "ints" else "Sequence[T]" if port.is_list else "T | float"
    name = port.name + "_" * keyword.iskeyword(port.name)
    return f"{name}: {type}{' | None' * port.optional}{' = ...' * can_be_left_out}"


def attribute(name: str, declared: Attribute) -> str:
    inner = element_kind(declared.kind)
    type = f"Sequence[{KINDS[inner]}]" if inner else KINDS[declared.kind]
    return f"{name}: {type}{' = ...' * (declared.default is not REQUIRED)}"


def method(name: str) -> str:
    signature = find_signature(name)
    ports = signature.operands
    operands = [operand(port, all(p.optional for p in ports[at:])) for at, port in enumerate(ports)]
    # An operand is positional, so it gives way to an attribute of its name.
    operands = [
        "_" * (port.name in signature.attrs) + text for port, text in zip(ports, operands, strict=True)
    ]
    attrs = [attribute(*entry) for entry in signature.attrs.items() if not keyword.iskeyword(entry[0])]
    result = "None" if not signature.results else "list[T]" if signature.results[0].is_list else "T"
    parameters = ["self", *operands, "/", *["*"] * bool(attrs), *attrs]
    return f"    def {name.removeprefix('pd_op.')}({', '.join(parameters)}) -> {result}: ...\n"


def stub() -> str:
    names = [name for name in ops_where(lambda _: True) if not keyword.iskeyword(name.removeprefix("pd_op."))]
    return HEAD + "".join(map(method, sorted(names)))


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
