"""The short codes that Paddle 3's `.json` uses for dialects, element types and places."""

DIALECTS = {"0": "builtin", "1": "pd_op", "2": "cf", "3": "custom_op", "4": "dist_op"}
DIALECT_CODES = {name: code for code, name in DIALECTS.items()}

ELEMENT_CODES = {
    "bool": "0.t_bool",
    "int8": "0.t_i8",
    "uint8": "0.t_ui8",
    "int16": "0.t_i16",
    "int32": "0.t_i32",
    "int64": "0.t_i64",
    "float16": "0.t_f16",
    "bfloat16": "0.t_bf16",
    "float32": "0.t_f32",
    "float64": "0.t_f64",
    "complex64": "0.t_c64",
    "complex128": "0.t_c128",
}
ELEMENTS = {code: name for name, code in ELEMENT_CODES.items()}

UNDEFINED_DTYPE = "Undefined(ALL_DTYPE)"

ORIGIN_KEY = "pirtool.origin"
"""Where an op keeps its legacy op and variable names. Paddle ignores keys that it does not know."""
