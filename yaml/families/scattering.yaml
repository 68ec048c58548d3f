# Ops that write elements by index.

pd_op.scatter:
  operands: x index updates
  attrs: {overwrite: [bool, true]}
  domains: {index: {kind: index, into: x, axis: 0}}
  linear: x updates

scatter:
  inputs: X Ids Updates
  attrs:
    overwrite: [bool, true]
  pir: pd_op.scatter
  names: {index: Ids}

pd_op.scatter_nd_add:
  operands: x index updates
  domains: {index: {kind: index, into: x}}
  linear: x updates

scatter_nd_add:
  inputs: X Index Updates
  pir: pd_op.scatter_nd_add

pd_op.index_add:
  operands: x index add_value
  attrs: {axis: [i32, 0]}
  domains: {index: {kind: index, into: x, axis: axis}}
  linear: x add_value

index_add:
  inputs: X Index AddValue
  attrs:
    axis: [int, 0]
  pir: pd_op.index_add

pd_op.put_along_axis:
  operands: arr indices values
  attrs: {axis: i32, reduce: [str, assign], include_self: [bool, true]}
  domains: {indices: {kind: index, into: arr, axis: axis}}
  note: >-
    The way back refuses indices that are smaller than another operand, except on the first axis, on `axis` and
    on the one after it.

put_along_axis:
  inputs: Input Index Value
  outputs: Result
  attrs:
    Axis: int
    Reduce: [string, assign]
    Include_self: [bool, true]
  pir: pd_op.put_along_axis
  names: {arr: Input, indices: Index, values: Value, out: Result}

pd_op.index_put:
  operands: x indices* value
  attrs: {accumulate: [bool, false]}
  domains: {indices: {kind: index, into: x}}

index_put:
  inputs: x indices* value
  outputs: out
  attrs:
    accumulate: [bool, false]
  pir: pd_op.index_put

pd_op.masked_fill:
  operands: x mask value
