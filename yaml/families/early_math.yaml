# Small functions from Paddle 1.x that later releases still run.

minus:
  inputs: X Y
  pir: pd_op.subtract

pd_op.l1_norm: {operands: x}
l1_norm: {inputs: X, pir: pd_op.l1_norm}

pd_op.soft_relu:
  operands: x
  attrs: {threshold: [f32, 40.0]}
  lod: x
  traits: pointwise

soft_relu:
  inputs: X
  attrs: {threshold: [float, 40.0]}
  pir: pd_op.soft_relu

isinf: {inputs: X}
isnan: {inputs: X}

fsp: {inputs: X Y}

pd_op.add_position_encoding:
  operands: x
  attrs: {alpha: [f32, 1.0], beta: [f32, 1.0]}
  note: Only for padded sequences, of rank 3.

add_position_encoding:
  inputs: X
  attrs: {alpha: [float, 1.0], beta: [float, 1.0]}
  pir: pd_op.add_position_encoding

pd_op.dequantize_log: {operands: x dict}
dequantize_log: {inputs: X Dict, pir: pd_op.dequantize_log}

pd_op.lookup_table_dequant:
  operands: w ids
  attrs: {padding_idx: [i64, -1]}
  domains: {ids: {kind: index, into: w, axis: 0, ignored: padding_idx}}

lookup_table_dequant:
  inputs: W Ids
  attrs: {padding_idx: [long, -1]}
  pir: pd_op.lookup_table_dequant
