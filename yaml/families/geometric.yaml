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

# Drawing the neighbours of nodes, and numbering the nodes of a subgraph. A graph is stored by columns:
# the neighbours of node n are row[colptr[n]:colptr[n + 1]].

pd_op.reindex_graph:
  operands: x neighbors count hashtable_value? hashtable_index?
  results: reindex_src reindex_dst out_nodes
  domains: {count: {kind: row_counts, into: neighbors}}

graph_reindex:
  inputs: X Neighbors Count HashTable_Value? HashTable_Index?
  outputs: Reindex_Src Reindex_Dst Out_Nodes
  pir: pd_op.reindex_graph

pd_op.graph_sample_neighbors:
  operands: row colptr x eids? perm_buffer?
  attrs: {sample_size: [i32, -1], return_eids: [bool, false], flag_perm_buffer: [bool, false]}
  results: out out_count out_eids
  domains: {colptr: {kind: index, into: row, axis: 0}}
  traits: random

graph_sample_neighbors:
  inputs: Row Col_Ptr X Eids? Perm_Buffer?
  outputs: Out Out_Count Out_Eids
  attrs: {sample_size: [int, -1], return_eids: [bool, false], flag_perm_buffer: [bool, false]}
  pir: pd_op.graph_sample_neighbors

pd_op.weighted_sample_neighbors:
  operands: row colptr edge_weight input_nodes eids?
  attrs: {sample_size: i32, return_eids: bool}
  results: out_neighbors out_count out_eids
  domains: {colptr: {kind: index, into: row, axis: 0}, edge_weight: positive}
  traits: random

weighted_sample_neighbors:
  inputs: row colptr edge_weight input_nodes eids?
  outputs: out_neighbors out_count out_eids
  attrs: {sample_size: int, return_eids: bool}
  pir: pd_op.weighted_sample_neighbors

pd_op.graph_khop_sampler:
  operands: row colptr x eids?
  attrs: {sample_sizes: [i32s, []], return_eids: [bool, false]}
  results: out_src out_dst sample_index reindex_x out_eids
  domains: {colptr: {kind: index, into: row, axis: 0}}
  traits: random

graph_khop_sampler:
  inputs: Row Eids? Col_Ptr X
  outputs: Out_Src Out_Dst Sample_Index Reindex_X Out_Eids
  attrs: {sample_sizes: [ints, []], return_eids: [bool, false]}
  pir: pd_op.graph_khop_sampler
