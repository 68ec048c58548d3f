# Ops that read elements by index or by mask.

pd_op.gather:
  operands: x index axis=i32
  known_elements: kernel
  domains: {index: {kind: index, into: x, axis: axis}, axis: axis}
  note: Where the axis is a tensor, the way back leaves negative indices, which Paddle 2.6 rejects.
  traits: moves_elements
  linear: x

gather:
  inputs: X Index Axis?
  attrs:
    axis: [int, 0]
    overwrite: [bool, true]
  ignore: overwrite
  pir: pd_op.gather
  names: {axis: [Axis, axis]}

pd_op.gather_nd:
  operands: x index
  domains: {index: {kind: index, into: x}}
  traits: moves_elements
  linear: x

gather_nd:
  inputs: X Index
  pir: pd_op.gather_nd

pd_op.index_select:
  operands: x index
  attrs: {axis: [i32, 0]}
  known_elements: kernel
  domains: {index: {kind: index, into: x, axis: axis}}
  traits: moves_elements
  linear: x

index_select:
  inputs: X Index
  attrs:
    dim: [int, 0]
  pir: pd_op.index_select
  names: {axis: dim}

pd_op.index_sample:
  operands: x index
  domains: {index: {kind: index, into: x, axis: 1}}
  traits: moves_elements
  linear: x

index_sample:
  inputs: X Index
  pir: pd_op.index_sample

pd_op.take_along_axis:
  operands: arr indices
  attrs: {axis: i32}
  domains: {indices: {kind: index, into: arr, axis: axis}}
  traits: moves_elements
  linear: arr

take_along_axis:
  inputs: Input Index
  outputs: Result
  attrs:
    Axis: int
  pir: pd_op.take_along_axis
  names: {arr: Input, indices: Index, out: Result}

pd_op.masked_select:
  operands: x mask
  traits: moves_elements may_select_nothing
  linear: x

masked_select:
  inputs: X Mask
  outputs: "Y"
  pir: pd_op.masked_select
  names: {out: "Y"}

pd_op.nonzero:
  operands: condition
  traits: may_select_nothing
  positions: out

where_index:
  inputs: Condition
  pir: pd_op.nonzero

pd_op.repeat_interleave:
  operands: x
  attrs: {repeats: i32, axis: [i32, 0], output_size: [i64, -1]}
  traits: moves_elements
  linear: x

pd_op.repeat_interleave_with_tensor_index:
  operands: x repeats
  attrs: {axis: [i32, 0], output_size: [i64, -1]}
  domains: {repeats: positive}

repeat_interleave:
  inputs: X RepeatsTensor?
  attrs:
    Repeats: [int, 0]
    dim: [int, 0]
  pir: pd_op.repeat_interleave
  names: {axis: dim}

pd_op.embedding:
  operands: x weight
  attrs: {padding_idx: [i64, -1], sparse: [bool, false]}
  domains: {x: {kind: index, into: weight, axis: 0, ignored: padding_idx}, weight: table}
  lod: x
  linear: weight

lookup_table_v2:
  inputs: Ids W
  attrs: &lookup_attrs
    padding_idx: [long, -1]
    is_sparse: [bool, false]
    is_distributed: [bool, false]
    remote_prefetch: [bool, false]
    table_names: [strings, []]
    epmap: [strings, []]
    height_sections: [longs, []]
    trainer_id: [int, 0]
    slot: [int, 0]
  ignore: is_distributed remote_prefetch table_names epmap height_sections trainer_id slot
  pir: pd_op.embedding
  names: &lookup_names {x: Ids, weight: W, sparse: is_sparse}

lookup_table:
  inputs: W Ids
  attrs:
    <<: *lookup_attrs
    entry: [string, none]
    entry_config: [string, ""]
    table_class: [string, none]
    grad_inplace: [bool, false]
    is_test: [bool, false]
  ignore: >-
    is_distributed remote_prefetch table_names epmap height_sections trainer_id slot
    entry entry_config table_class grad_inplace is_test
  pir: pd_op.embedding
  names: *lookup_names
  one_way: true

pd_op.one_hot:
  operands: x num_classes=i32
  domains: {x: {kind: index, into: out, axis: -1}}
  lod: x

one_hot_v2:
  inputs: X depth_tensor?
  attrs:
    depth: [int, -1]
    dtype: [dtype, float32]
    allow_out_of_range: [bool, false]
  ignore: allow_out_of_range
  note: As in Paddle 2.6, an index out of range is an error even with allow_out_of_range.
  pir: pd_op.one_hot
  names: {num_classes: [depth_tensor, depth]}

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
