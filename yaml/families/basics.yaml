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
