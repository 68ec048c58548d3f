# Pooling over segments, and passing messages along the edges of a graph.

pd_op.segment_pool:
  operands: x segment_ids
  attrs: {pooltype: [str, SUM]}
  results: out summed_ids
  auxiliary: summed_ids
  domains: {segment_ids: {kind: index, into: x, axis: 0}}
  note: Paddle refuses ids that are not in ascending order, and pirtool does not.

segment_pool:
  inputs: X SegmentIds
  outputs: Out SummedIds
  attrs: {pooltype: [string, SUM]}
  pir: pd_op.segment_pool

pd_op.send_u_recv:
  operands: x src_index dst_index out_size=ints
  attrs: {reduce_op: [str, SUM]}
  results: out dst_count
  auxiliary: dst_count
  domains: &edges {src_index: {kind: index, into: x, axis: 0}, dst_index: {kind: index, into: out, axis: 0}}

graph_send_recv:
  inputs: X Src_index Dst_index Out_size?
  outputs: Out Dst_count
  attrs: {reduce_op: [string, SUM], out_size: [longs, [0]]}
  pir: pd_op.send_u_recv
  names: &size {out_size: [Out_size, out_size]}

pd_op.send_ue_recv:
  operands: x y src_index dst_index out_size=ints
  attrs: {message_op: [str, ADD], reduce_op: [str, SUM]}
  results: out dst_count
  auxiliary: dst_count
  domains: *edges

graph_send_ue_recv:
  inputs: X Y Src_index Dst_index Out_size?
  outputs: Out Dst_count
  attrs: {message_op: [string, ADD], reduce_op: [string, SUM], out_size: [longs, [0]]}
  pir: pd_op.send_ue_recv
  names: *size

pd_op.send_uv:
  operands: x y src_index dst_index
  attrs: {message_op: [str, ADD]}
  domains: {src_index: {kind: index, into: x, axis: 0}, dst_index: {kind: index, into: "y", axis: 0}}

graph_send_uv:
  inputs: x y src_index dst_index
  outputs: out
  attrs: {message_op: [string, ADD]}
  pir: pd_op.send_uv
