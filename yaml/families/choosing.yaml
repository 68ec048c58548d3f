# Ops that choose at random: among classes, among rows, or what to drop.

pd_op.multinomial:
  operands: x num_samples=i32
  attrs: {replacement: [bool, false]}
  domains: {x: positive}
  traits: random

multinomial:
  inputs: X
  attrs: {num_samples: [int, 1], replacement: [bool, false]}
  tensor_attrs: num_samples
  pir: pd_op.multinomial

sampling_id:
  inputs: X
  attrs: {min: [float, 0.0], max: [float, 1.0], seed: [int, 0]}

pd_op.gumbel_softmax:
  operands: x
  attrs: {temperature: [f32, 1.0], hard: [bool, false], axis: [i32, -1]}
  note: &hard With hard set, the result is piecewise constant, and its gradient is zero.
  traits: random

gumbel_softmax:
  inputs: X
  attrs: {temperature: [float, 1.0], hard: [bool, false], axis: [int, -1]}
  pir: pd_op.gumbel_softmax
  note: *hard

pd_op.randperm:
  attrs: {n: i32, dtype: dtype, place: [place, any]}
  traits: random

randperm:
  attrs: {n: int, dtype: [dtype, int64], seed: [int, 0]}
  pir: pd_op.randperm
  refuse: seed
  note: PIR's randperm has no seed of its own.

pd_op.shuffle_batch:
  operands: x seed
  attrs: {startup_seed: [i32, 0]}
  results: out shuffle_idx seed_out
  auxiliary: shuffle_idx seed_out
  traits: random

shuffle_batch:
  inputs: X Seed
  outputs: Out ShuffleIdx SeedOut
  attrs: {startup_seed: [int, 0]}
  pir: pd_op.shuffle_batch

pd_op.class_center_sample:
  operands: label
  attrs:
    num_classes: i32
    num_samples: i32
    ring_id: [i32, 0]
    rank: [i32, 0]
    nranks: [i32, 1]
    fix_seed: [bool, false]
    seed: [i32, 0]
  results: remapped_label sampled_local_class_center
  domains: {label: positive}
  note: &one_rank Classes that are spread over several processes are refused.
  traits: random

class_center_sample:
  inputs: Label
  outputs: RemappedLabel SampledLocalClassCenter
  attrs:
    num_classes: int
    num_samples: int
    ring_id: [int, 0]
    rank: [int, 0]
    nranks: [int, 1]
    fix_seed: [bool, false]
    seed: [int, 0]
  pir: pd_op.class_center_sample
  refuse: rank nranks
  note: *one_rank

pd_op.rrelu:
  operands: x
  attrs: {lower: [f32, 0.125], upper: [f32, 0.33333334], is_test: [bool, false]}
  results: out noise
  traits: random

rrelu:
  inputs: X
  outputs: Out Noise
  attrs: {is_test: [bool, false], lower: [float, 0.125], upper: [float, 0.33333334]}
  pir: pd_op.rrelu

dropout_nd:
  inputs: X Seed?
  outputs: Out Mask
  attrs:
    dropout_prob: [float, 0.5]
    is_test: [bool, false]
    dropout_implementation: [string, downgrade_in_infer]
    axis: [ints, []]
    seed: [int, 0]
    fix_seed: [bool, false]
  tensor_attrs: dropout_prob
