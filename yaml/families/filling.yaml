# More tensors made from sizes and bounds, and ops that fill a tensor or its diagonal.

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
