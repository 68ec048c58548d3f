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
