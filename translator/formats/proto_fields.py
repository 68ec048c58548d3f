"""How the legacy model's kinds map to ProgramDesc's enums and fields."""

from pirtool.translator.formats.proto_schema import enum_names

ATTR_KINDS = {
    number: name.lower().replace("boolean", "bool") for number, name in enum_names("AttrType").items()
}
ATTR_NUMBERS = {kind: number for number, kind in ATTR_KINDS.items()}
ATTR_FIELDS = {kind: kind for kind in ATTR_NUMBERS} | {
    "int": "i",
    "float": "f",
    "string": "s",
    "bool": "b",
    "long": "l",
    "block": "block_idx",
    "blocks": "blocks_idx",
    "var": "var_name",
    "vars": "vars_name",
}
SCALAR_FIELDS = {1: "b", 2: "i", 3: "r"}

VAR_KINDS = {number: name.lower() for number, name in enum_names("Type").items()} | {7: "tensor", 13: "array"}
VAR_NUMBERS = {kind: number for number, kind in VAR_KINDS.items()}
