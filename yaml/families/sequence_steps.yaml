# What DynamicRNN is made of. PIR has none of these ops, so they become ordinary ones.

lod_rank_table:
  inputs: X
  attrs:
    level: [int, 0]
  refuse: level

max_sequence_len:
  inputs: RankTable

lod_tensor_to_array:
  inputs: X RankTable

array_to_lod_tensor:
  inputs: X RankTable

shrink_rnn_memory:
  inputs: X RankTable I

reorder_lod_tensor_by_rank:
  inputs: X RankTable
