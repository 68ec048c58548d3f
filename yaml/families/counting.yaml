# Ops that look values up or count them.

pd_op.unique:
  operands: x
  attrs:
    return_index: [bool, false]
    return_inverse: [bool, false]
    return_counts: [bool, false]
    axis: [i32s, []]
    dtype: [dtype, int64]
    is_sorted: [bool, true]
  results: out indices? inverse counts?
  auxiliary: indices inverse counts
  note: Paddle 3 sorts the result whatever `is_sorted` says.

unique:
  inputs: X
  outputs: Out Indices? Index Counts?
  attrs:
    return_index: [bool, false]
    return_inverse: [bool, false]
    return_counts: [bool, false]
    axis: [ints, []]
    dtype: [dtype, int64]
    is_sorted: [bool, false]
  pir: pd_op.unique
  names: {inverse: Index}

pd_op.searchsorted:
  operands: sorted_sequence values
  attrs: {out_int32: [bool, false], right: [bool, false]}
  note: As in Paddle, minus infinity is placed after every element.
  positions: out

searchsorted:
  inputs: SortedSequence Values
  attrs:
    out_int32: [bool, false]
    right: [bool, false]
  pir: pd_op.searchsorted

pd_op.bincount:
  operands: x weights? minlength=i32

bincount:
  inputs: X Weights?
  attrs:
    minlength: [int, 0]
  tensor_attrs: minlength
  pir: pd_op.bincount
  note: An empty X gives `minlength` zeros, as in Paddle 3.3. Paddle 2.6 leaves the result unset.

pd_op.accuracy:
  operands: x indices label
  results: accuracy correct total
  domains: {indices: {kind: index, into: x}, label: {kind: index, into: x}}

accuracy:
  inputs: Out Indices Label
  outputs: Accuracy Correct Total
  pir: pd_op.accuracy
  names: {x: Out}
