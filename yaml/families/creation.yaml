# Constants, copies, casts and shapes: the ops that translation and gradient rules are built from.

pd_op.full:
  attrs: {shape: intarray, value: scalar, dtype: [dtype, float32], place: [place, any]}
  known_elements: rule
  traits: constant

pd_op.full_with_tensor:
  operands: value shape=ints
  attrs: {dtype: [dtype, float32]}
  traits: complex_gradient

fill_constant:
  traits: constant
  inputs: ValueTensor? ShapeTensor? ShapeTensorList*?
  attrs:
    dtype: [dtype, float32]
    shape: [longs, []]
    value: [float, 0.0]
    str_value: [string, ""]
    force_cpu: [bool, false]
    place_type: [int, -1]
  ignore: force_cpu place_type
  pir: pd_op.full_with_tensor
  names: {value: ValueTensor, shape: [ShapeTensor, ShapeTensorList, shape]}

pd_op.full_int_array:
  attrs: {value: i64s, dtype: [dtype, int64], place: [place, cpu]}
  known_elements: rule
  traits: constant

pd_op.full_like:
  operands: x value=f32
  attrs: {dtype: [dtype, null], place: [place, any]}
  domains: {x: shape, value: any}
  traits: complex_gradient

fill_any_like:
  inputs: X
  attrs:
    value: [float, 0.0]
    dtype: [dtype, -1]
  tensor_attrs: value
  pir: pd_op.full_like

pd_op.assign_value:
  attrs: {shape: i32s, dtype: dtype, values: scalars, place: [place, any]}
  known_elements: kernel
  traits: constant

pd_op.assign_value_:
  operands: output
  attrs: {shape: i32s, dtype: dtype, values: scalars, place: [place, any]}

assign_value:
  traits: constant
  attrs:
    shape: ints
    dtype: dtype
    bool_values: [ints, []]
    fp32_values: [floats, []]
    fp64_values: [float64s, []]
    int32_values: [ints, []]
    int64_values: [longs, []]
  pir: pd_op.assign_value

pd_op.assign:
  operands: x
  known_elements: kernel
  lod: x
  traits: moves_elements pointwise reshapes
  linear: x

pd_op.assign_out_:
  operands: x output
  in_place: {out: output}

assign:
  inputs: X
  pir: pd_op.assign

pd_op.cast:
  operands: x
  attrs: {dtype: dtype}
  known_elements: kernel
  lod: x
  traits: moves_elements pointwise reshapes
  linear: x

cast:
  inputs: X
  attrs:
    in_dtype: [dtype, -1]
    out_dtype: dtype
  ignore: in_dtype
  pir: pd_op.cast
  names: {dtype: out_dtype}

pd_op.scale:
  operands: x scale=f32
  attrs: {bias: [f32, 0.0], bias_after_scale: [bool, true]}
  known_elements: kernel
  domains: {scale: any}
  lod: x
  traits: pointwise holomorphic

scale:
  inputs: X ScaleTensor?
  attrs:
    scale: [float, 1.0]
    bias: [float, 0.0]
    bias_after_scale: [bool, true]
  pir: pd_op.scale
  names: {scale: [ScaleTensor, scale]}

pd_op.shape:
  operands: input
  known_elements: rule
  domains: {input: shape}
  positions: out

pd_op.shape64:
  operands: input
  known_elements: rule
  domains: {input: shape}
  traits: primitive
  positions: out

shape:
  inputs: Input
  pir: pd_op.shape

# Tensors made from sizes and bounds.

pd_op.arange:
  operands: start=f64 end=f64 step=f64
  attrs: {dtype: [dtype, int64], place: [place, any]}
  traits: keeps_sign

range:
  inputs: Start End Step
  pir: pd_op.arange
  note: A step that leads away from the end gives an empty tensor, as in Paddle 3. Paddle 2.6 refuses it.

pd_op.linspace:
  operands: start stop number=i32
  attrs: {dtype: [dtype, float32], place: [place, any]}

linspace:
  inputs: Start Stop Num
  attrs: {dtype: [dtype, float32]}
  pir: pd_op.linspace
  names: {number: Num}

pd_op.eye:
  operands: num_rows=i64 num_columns=i64
  attrs: {dtype: [dtype, float32], place: [place, any]}

eye:
  attrs:
    num_rows: long
    num_columns: [long, -1]
    dtype: [dtype, float32]
  tensor_attrs: num_rows num_columns
  pir: pd_op.eye

pd_op.full_batch_size_like:
  operands: input
  attrs:
    shape: i32s
    dtype: [dtype, float32]
    value: scalar
    input_dim_idx: [i32, 0]
    output_dim_idx: [i32, 0]
    place: [place, cpu]

fill_constant_batch_size_like:
  inputs: Input
  attrs:
    shape: ints
    input_dim_idx: [int, 0]
    output_dim_idx: [int, 0]
    dtype: [dtype, float32]
    value: [float, 0.0]
    str_value: [string, ""]
    force_cpu: [bool, false]
  ignore: force_cpu
  pir: pd_op.full_batch_size_like

fill_zeros_like:
  inputs: X

pd_op.sequence_mask:
  operands: x max_len=i32
  attrs: {out_dtype: [dtype, int64]}
  results: y
  domains: {x: positive}
  note: Paddle 2.6 refuses a max_len that is computed at run time and is not positive.

sequence_mask:
  inputs: X MaxLenTensor?
  outputs: Y
  attrs:
    maxlen: [int, -1]
    out_dtype: dtype
  pir: pd_op.sequence_mask
  names: {max_len: [MaxLenTensor, maxlen]}

pd_op.numel:
  operands: x
  results: size
  known_elements: rule
  domains: {x: shape}
  positions: size

size:
  inputs: Input
  pir: pd_op.numel
  names: {x: Input, size: Out}

# Triangles, other ranges, and ops that fill a tensor or its diagonal.

pd_op.tril_indices:
  attrs: {rows: i32, cols: i32, offset: i32, dtype: [dtype, int64], place: [place, any]}

tril_indices:
  outputs: out
  attrs: {rows: [int, 0], cols: [int, 0], offset: [int, 0], dtype: [dtype, int64]}
  pir: pd_op.tril_indices

pd_op.triu_indices:
  attrs: {row: i32, col: i32, offset: i32, dtype: [dtype, int64], place: [place, any]}

triu_indices:
  outputs: out
  attrs: {row: [int, 0], col: [int, 0], offset: [int, 0], dtype: [dtype, int64]}
  pir: pd_op.triu_indices

pd_op.logspace:
  operands: start stop num base
  attrs: {dtype: dtype, place: [place, any]}
  domains: {num: positive, base: positive}

logspace:
  inputs: Start Stop Num Base
  attrs: {dtype: dtype}
  pir: pd_op.logspace

pd_op.range_v2:
  operands: start=f64 end=f64 step=f64
  attrs: {dtype: [dtype, float64], place: [place, cpu]}
  domains: {start: any, end: any}

pd_op.fill:
  operands: x value=f32
  domains: {x: shape, value: any}

fill_any:
  inputs: X
  attrs: {value: [float, 0.0]}
  tensor_attrs: value
  pir: pd_op.fill

fill_zeros_like2:
  inputs: X
  attrs: {dtype: [dtype, float32]}
  pir: pd_op.full_like
  one_way: true

full_int_array:
  outputs: out
  attrs: {value: longs, dtype: [dtype, float32], place: [int, 1]}
  ignore: place
  pir: pd_op.full_int_array
  fixed: {place: cpu}
  one_way: true

pd_op.fill_diagonal:
  operands: x
  attrs: {value: [f32, 0.0], offset: [i32, 0], wrap: [bool, false]}

fill_diagonal:
  inputs: X
  attrs: {value: [float, 0.0], offset: [int, 0], wrap: [bool, false]}
  pir: pd_op.fill_diagonal

pd_op.fill_diagonal_tensor:
  operands: x y
  attrs: {offset: [i64, 0], dim1: [i32, 0], dim2: [i32, 1]}

fill_diagonal_tensor:
  inputs: X Y
  attrs: {offset: [long, 0], dim1: [int, 0], dim2: [int, 1]}
  pir: pd_op.fill_diagonal_tensor

pd_op.shard_index:
  operands: input
  attrs: {index_num: i32, nshards: i32, shard_id: i32, ignore_value: [i32, -1]}
  domains: {input: positive}

shard_index:
  inputs: X
  attrs: {index_num: int, nshards: int, shard_id: int, ignore_value: [int, -1]}
  pir: pd_op.shard_index
  names: {input: X}

pd_op.multiplex:
  operands: inputs* index

multiplex:
  inputs: X* Ids
  pir: pd_op.multiplex
  names: {inputs: X, index: Ids}

# Copies between devices, dtypes and layouts, and views of a tensor's memory. Every tensor is on the CPU here,
# so each legacy op becomes a plain copy or rearrangement, which any device runs.

pd_op.memcpy: &copy
  operands: x
  attrs: {dst_place_type: i32}
  lod: x
  traits: moves_elements

pd_op.memcpy_d2h: *copy
pd_op.memcpy_h2d: *copy

memcpy: &legacy_copy
  inputs: X
  attrs: {dst_place_type: [int, 0]}
  ignore: dst_place_type
  pir: pd_op.assign
  one_way: true

memcpy_d2h: *legacy_copy
memcpy_h2d: *legacy_copy

npu_identity:
  inputs: x
  outputs: out
  attrs: {format: [int, -1]}
  ignore: format
  pir: pd_op.assign
  one_way: true

transfer_dtype:
  inputs: X
  attrs: {in_dtype: [dtype, -1], out_dtype: dtype}
  ignore: in_dtype
  pir: pd_op.cast
  names: {dtype: out_dtype}
  one_way: true

transfer_layout:
  traits: shared_formula
  inputs: X
  attrs: {src_layout: [int, -1], dst_layout: int}
  note: Only from NCHW to NHWC, and back.

view_shape:
  inputs: input
  outputs: out
  attrs: {dims: [longs, []]}
  pir: pd_op.reshape
  names: {x: input, shape: dims}
  one_way: true

index_select_strided:
  traits: shared_formula
  inputs: x
  outputs: out
  attrs: {index: long, axis: [int, 0]}

tensor_unfold:
  traits: shared_formula
  inputs: input
  outputs: out
  attrs: {axis: long, size: long, step: long}

as_strided:
  traits: shared_formula
  inputs: input
  outputs: out
  attrs: {dims: [longs, []], stride: [longs, []], offset: [long, 0]}
  note: The input is taken to be contiguous.
