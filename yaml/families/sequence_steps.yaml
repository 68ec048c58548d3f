# What DynamicRNN is made of. PIR has none of these ops, so they become ordinary ones.

lod_rank_table:
  inputs: X
  attrs:
    level: [int, 0]
  refuse: level
  traits: reads_lod

max_sequence_len:
  inputs: RankTable
  traits: reads_lod

lod_tensor_to_array:
  inputs: X RankTable
  traits: reads_lod

array_to_lod_tensor:
  inputs: X RankTable
  traits: reads_lod

shrink_rnn_memory:
  inputs: X RankTable I
  traits: reads_lod

reorder_lod_tensor_by_rank:
  inputs: X RankTable
  traits: reads_lod
