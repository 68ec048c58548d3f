# Ops that order the elements along an axis, or pick by that order.

pd_op.argmax: &arg_extreme
  operands: x axis=i64
  attrs: {keepdims: [bool, false], flatten: [bool, false], dtype: [dtype, int64]}
  domains: {axis: axis}
  positions: out

arg_max: &legacy_arg_extreme
  inputs: X
  attrs:
    axis: long
    keepdims: [bool, false]
    flatten: [bool, false]
    dtype: [dtype, int64]
  tensor_attrs: axis
  pir: pd_op.argmax

pd_op.argmin:
  <<: *arg_extreme
  positions: out

arg_min:
  <<: *legacy_arg_extreme
  pir: pd_op.argmin

pd_op.argsort:
  operands: x
  attrs: {axis: [i32, -1], descending: [bool, false], stable: [bool, false]}
  results: out indices
  auxiliary: indices
  positions: indices

argsort:
  inputs: X
  outputs: Out Indices
  attrs:
    axis: [int, -1]
    descending: [bool, false]
  pir: pd_op.argsort

pd_op.topk:
  operands: x k=i32
  attrs: {axis: [i32, -1], largest: [bool, true], sorted: [bool, true]}
  results: out indices
  auxiliary: indices
  positions: indices

top_k_v2:
  inputs: X K?
  outputs: Out Indices
  attrs:
    k: [int, 1]
    axis: [int, -1]
    largest: [bool, true]
    sorted: [bool, true]
  pir: pd_op.topk
  names: {k: [K, k]}

top_k:
  inputs: X K?
  outputs: Out Indices
  attrs:
    k: [int, 1]
  pir: pd_op.topk
  names: {k: [K, k]}
  one_way: true
  note: Among equal elements, its translation may pick other indices; no PIR op breaks ties as it does.

pd_op.kthvalue:
  operands: x
  attrs: {k: [i64, 1], axis: [i32, -1], keepdim: [bool, false]}
  results: out indices
  auxiliary: indices
  positions: indices

kthvalue:
  inputs: X
  outputs: Out Indices
  attrs:
    k: [int, 1]
    axis: [int, -1]
    keepdim: [bool, false]
  pir: pd_op.kthvalue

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

# Histograms, medians, modes, and runs of equal elements.

pd_op.histogram:
  operands: input weight?
  attrs: {bins: [i64, 100], min: [f32, 0.0], max: [f32, 0.0], density: [bool, false]}

histogram:
  inputs: X
  attrs: {bins: [long, 100], min: [int, 0], max: [int, 0]}
  pir: pd_op.histogram
  names: {input: X}

pd_op.mode:
  operands: x
  attrs: {axis: [i32, -1], keepdim: [bool, false]}
  results: out indices
  auxiliary: indices

mode:
  inputs: X
  outputs: Out Indices
  attrs: {axis: [int, -1], keepdim: [bool, false]}
  pir: pd_op.mode

pd_op.median: &median
  operands: x
  attrs: {axis: [intarray, []], keepdim: [bool, true], mode: [str, avg]}
  results: out medians
  auxiliary: medians

pd_op.nanmedian: *median

nanmedian:
  inputs: X
  outputs: Out MedianIndex
  attrs: {axis: [ints, []], keepdim: [bool, true]}
  pir: pd_op.nanmedian
  fixed: {mode: avg}
  note: MedianIndex is Paddle's own working memory, and cannot be read.

pd_op.unique_consecutive:
  operands: x
  attrs: {return_inverse: [bool, false], return_counts: [bool, false], axis: [i32s, []], dtype: [dtype, int64]}
  results: out index? counts?
  auxiliary: index counts

unique_consecutive:
  inputs: X
  outputs: Out Index? Counts?
  attrs: {return_inverse: [bool, false], return_counts: [bool, false], axis: [ints, []], dtype: [dtype, float32]}
  pir: pd_op.unique_consecutive

unique_with_counts:
  inputs: X
  outputs: Out Index Count
  attrs: {dtype: dtype}
  traits: shared_formula

# Beam search.

pd_op.gather_tree:
  operands: ids parents
  domains: {parents: {kind: index, into: ids, axis: 2}}

gather_tree:
  inputs: Ids Parents
  pir: pd_op.gather_tree

similarity_focus:
  inputs: X
  attrs: {axis: int, indexes: ints}
  traits: shared_formula
