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
