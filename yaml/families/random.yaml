# Ops that draw random numbers. pirtool draws from the same distributions as Paddle, but other numbers.

pd_op.dropout:
  operands: x seed_tensor? p=f32
  attrs:
    is_test: [bool, false]
    mode: [str, downgrade_in_infer]
    seed: [i32, 0]
    fix_seed: [bool, false]
  results: out mask?
  auxiliary: mask
  lod: x
  note: No gradient flows to the probability.
  traits: random

dropout:
  inputs: X Seed?
  outputs: Out Mask
  attrs:
    dropout_prob: [float, 0.5]
    is_test: [bool, false]
    dropout_implementation: [string, downgrade_in_infer]
    seed: [int, 0]
    fix_seed: [bool, false]
  tensor_attrs: dropout_prob
  pir: pd_op.dropout
  names: {seed_tensor: Seed, p: dropout_prob, mode: dropout_implementation}

pd_op.uniform:
  operands: shape=ints min=f32 max=f32
  attrs: {dtype: [dtype, float32], seed: [i32, 0], place: [place, any]}
  domains: {min: any, max: any}
  traits: random

uniform_random:
  inputs: ShapeTensor? ShapeTensorList*?
  attrs:
    shape: [longs, []]
    dtype: [dtype, float32]
    min: [float, -1.0]
    max: [float, 1.0]
    seed: [int, 0]
    diag_num: [int, 0]
    diag_step: [int, 0]
    diag_val: [float, 1.0]
  tensor_attrs: min max
  pir: pd_op.uniform
  names: {shape: [ShapeTensorList, shape, ShapeTensor]}

pd_op.gaussian:
  operands: shape=ints
  attrs: {mean: [f32, 0.0], std: [f32, 1.0], seed: [i32, 0], dtype: [dtype, float32], place: [place, any]}
  traits: random

gaussian_random:
  inputs: ShapeTensor? ShapeTensorList*?
  attrs:
    shape: [longs, []]
    mean: [float, 0.0]
    std: [float, 1.0]
    seed: [int, 0]
    dtype: [dtype, float32]
  pir: pd_op.gaussian
  names: {shape: [ShapeTensorList, shape, ShapeTensor]}

pd_op.randint:
  operands: shape=ints
  attrs: {low: i32, high: i32, dtype: [dtype, int64], place: [place, any]}
  traits: random

randint:
  inputs: ShapeTensor? ShapeTensorList*?
  attrs:
    low: int
    high: int
    shape: [longs, []]
    dtype: [dtype, int64]
    seed: [int, 0]
  refuse: seed
  note: PIR's randint has no seed of its own.
  pir: pd_op.randint
  names: {shape: [ShapeTensorList, shape, ShapeTensor]}
