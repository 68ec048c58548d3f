"""The ProgramDesc protobuf schema, in a private pool so that it cannot clash with Paddle's own."""

from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_PACKAGE = "paddle.framework.proto"

# The protobuf runtime cannot read a `.proto`, and the code that protoc generates is tied to one runtime
# version and to the global pool. So the schema is this table, from which the descriptors are built.
# Each field is "number name type", with * after a repeated name. Nothing is marked required:
# a missing field is reported by the reader, which can say where it is.
_MESSAGES = {
    "ProgramDesc": "1 blocks* BlockDesc, 4 version Version, 5 op_version_map OpVersionMap",
    "Version": "1 version int64",
    "OpVersionMap": "1 pair* OpVersionPair",
    "OpVersionPair": "1 op_name string, 2 op_version OpVersion",
    "OpVersion": "1 version int32",
    "BlockDesc": "1 idx int32, 2 parent_idx int32, 3 vars* VarDesc, 4 ops* OpDesc, 5 forward_block_idx int32",
    "OpDesc": "1 inputs* Slot, 2 outputs* Slot, 3 type string, 4 attrs* Attr, 5 is_target bool",
    "Slot": "1 parameter string, 2 arguments* string",
    "Attr": (
        "1 name string, 2 type AttrType, 3 i int32, 4 f float, 5 s string, 6 ints* int32, 7 floats* float, "
        "8 strings* string, 10 b bool, 11 bools* bool, 12 block_idx int32, 13 l int64, 14 blocks_idx* int32, "
        "15 longs* int64, 16 float64s* double, 17 var_name string, 18 vars_name* string, 19 float64 double, "
        "20 scalar Scalar, 21 scalars* Scalar"
    ),
    "Scalar": "1 type Kind, 2 b bool, 3 i int64, 4 r double, 5 c Complex",
    "Complex": "1 r double, 2 i double",
    "VarDesc": (
        "1 name string, 2 type VarType, 3 persistable bool, 4 need_check_feed bool, 5 is_parameter bool, "
        "6 stop_gradient bool, 7 attrs* VarAttr"
    ),
    "VarAttr": "1 name string, 2 type AttrType, 3 i int32, 4 s string, 5 ints* int32",
    "VarType": (
        "1 type Type, 2 selected_rows TensorDesc, 3 lod_tensor LoDTensorDesc, 4 tensor_array LoDTensorDesc, "
        "5 reader ReaderDesc, 7 tuple Tuple, 8 string TensorDesc, 9 strings TensorDesc, 10 vocab TensorDesc, "
        "11 sparse_coo TensorDesc, 12 sparse_csr TensorDesc"
    ),
    "TensorDesc": "1 data_type Type, 2 dims* int64",
    "LoDTensorDesc": "1 tensor TensorDesc, 2 lod_level int32",
    "ReaderDesc": "1 lod_tensor* LoDTensorDesc",
    "Tuple": "1 element_type* Type",
    # The same file with its parts left as bytes. The reader takes those that repeat only once, and the
    # others one at a time, since the whole file as messages would take ten times its size.
    "ShallowProgram": "1 blocks* ShallowBlock, 4 version Version, 5 op_version_map OpVersionMap",
    "ShallowBlock": "2 parent_idx int32, 3 vars* bytes, 4 ops* bytes, 5 forward_block_idx int32",
    "ShallowOp": "1 inputs* Slot, 2 outputs* Slot, 3 type string, 4 attrs* bytes",
    "ShallowVar": (
        "1 name string, 2 type bytes, 3 persistable bool, 4 need_check_feed bool, 5 is_parameter bool, "
        "6 stop_gradient bool"
    ),
}

# Each enum sits in a message of its own, since values share their parent's name space.
_ENUMS = {
    "AttrType": (
        "0 INT, 1 FLOAT, 2 STRING, 3 INTS, 4 FLOATS, 5 STRINGS, 6 BOOLEAN, 7 BOOLEANS, 8 BLOCK, 9 LONG, "
        "10 BLOCKS, 11 LONGS, 12 FLOAT64S, 13 VAR, 14 VARS, 15 FLOAT64, 16 SCALAR, 17 SCALARS"
    ),
    "Kind": "1 BOOLEAN, 2 LONG, 3 FLOAT64, 4 COMPLEX128",
    "Type": (
        "0 BOOL, 1 INT16, 2 INT32, 3 INT64, 4 FP16, 5 FP32, 6 FP64, 7 LOD_TENSOR, 8 SELECTED_ROWS, "
        "9 FEED_MINIBATCH, 10 FETCH_LIST, 11 STEP_SCOPES, 12 LOD_RANK_TABLE, 13 LOD_TENSOR_ARRAY, "
        "14 PLACE_LIST, 15 READER, 17 RAW, 18 TUPLE, 19 SIZE_T, 20 UINT8, 21 INT8, 22 BF16, 23 COMPLEX64, "
        "24 COMPLEX128, 25 STRING, 26 STRINGS, 27 VOCAB, 28 FEED_LIST, 29 PSTRING, 30 SPARSE_COO, "
        "31 SPARSE_CSR, 32 FP8_E4M3FN, 33 FP8_E5M2, 36 UINT16, 37 UINT32, 38 UINT64"
    ),
}


def enum_names(enum: str) -> dict[int, str]:
    return {int(number): name for number, name in map(str.split, _ENUMS[enum].split(","))}


def _add_field(message: Any, spec: str) -> None:
    number, name, type_name = spec.split()
    kinds = descriptor_pb2.FieldDescriptorProto
    field = message.field.add(name=name.rstrip("*"), number=int(number))
    field.label = kinds.LABEL_REPEATED if name.endswith("*") else kinds.LABEL_OPTIONAL
    if type_name in _MESSAGES:
        field.type, field.type_name = kinds.TYPE_MESSAGE, f".{_PACKAGE}.{type_name}"
    elif type_name in _ENUMS:
        field.type, field.type_name = kinds.TYPE_ENUM, f".{_PACKAGE}.{type_name}Scope.{type_name}"
    else:
        field.type = getattr(kinds, f"TYPE_{type_name.upper()}")


@cache
def _message_classes() -> dict[str, Any]:
    """All of them, kept for good: protobuf 4.22 to 4.24 crash once a class is collected and made again."""
    file = descriptor_pb2.FileDescriptorProto(name="framework.proto", package=_PACKAGE, syntax="proto2")
    for name in _ENUMS:
        enum = file.message_type.add(name=f"{name}Scope").enum_type.add(name=name)
        for number, value in enum_names(name).items():
            enum.value.add(name=value, number=number)
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for spec in fields.split(","):
            _add_field(message, spec)
    return dict(message_factory.GetMessages([file], pool=descriptor_pool.DescriptorPool()))


def new_program_desc() -> Any:
    return _message_classes()[f"{_PACKAGE}.ProgramDesc"]()


def parser(message: str) -> Callable[[bytes], Any]:
    parse: Callable[[bytes], Any] = _message_classes()[f"{_PACKAGE}.{message}"].FromString
    return parse
