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
  traits: random has_test_mode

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

# Other distributions.

pd_op.bernoulli:
  operands: x
  domains: {x: probability}
  traits: random

bernoulli:
  inputs: X
  pir: pd_op.bernoulli

pd_op.binomial:
  operands: count prob
  domains: {count: positive, prob: probability}
  note: Paddle 2.6 gets a loop that halves the number of trials.
  traits: random

pd_op.poisson:
  operands: x
  domains: {x: positive}
  traits: random

poisson:
  inputs: X
  pir: pd_op.poisson

pd_op.dirichlet:
  operands: alpha
  domains: {alpha: positive}
  note: &no_gradient No gradient.
  traits: random

dirichlet:
  inputs: Alpha
  pir: pd_op.dirichlet
  note: *no_gradient

pd_op.standard_gamma:
  operands: x
  domains: {x: positive}
  note: *no_gradient
  traits: random

pd_op.exponential_:
  operands: x
  attrs: {lam: f32}
  domains: &shape_only {x: shape}
  traits: random

exponential:
  inputs: X
  attrs: {lambda: [float, 1.0]}
  pir: pd_op.exponential_
  names: {lam: lambda}
  traits: shared_formula

pd_op.gaussian_inplace:
  operands: x
  attrs: {mean: [f32, 0.0], std: [f32, 1.0], seed: [i32, 0]}
  domains: *shape_only
  traits: random

gaussian_inplace:
  inputs: x
  outputs: out
  attrs: {mean: [float, 0.0], std: [float, 1.0], seed: [int, 0]}
  pir: pd_op.gaussian_inplace

pd_op.uniform_inplace:
  operands: x
  attrs:
    min: [f32, -1.0]
    max: [f32, 1.0]
    seed: [i32, 0]
    diag_num: [i32, 0]
    diag_step: [i32, 0]
    diag_val: [f32, 1.0]
  domains: *shape_only
  note: &no_diagonal As in Paddle on the CPU, the diagonal is not set.
  traits: random

uniform_random_inplace:
  inputs: X
  attrs:
    min: [float, -1.0]
    max: [float, 1.0]
    seed: [int, 0]
    diag_num: [int, 0]
    diag_step: [int, 0]
    diag_val: [float, 1.0]
  pir: pd_op.uniform_inplace
  note: *no_diagonal

pd_op.uniform_random_batch_size_like:
  operands: input
  attrs:
    shape: i32s
    input_dim_idx: [i32, 0]
    output_dim_idx: [i32, 0]
    min: [f32, -1.0]
    max: [f32, 1.0]
    seed: [i32, 0]
    diag_num: [i32, 0]
    diag_step: [i32, 0]
    diag_val: [f32, 1.0]
    dtype: [dtype, float32]
  domains: {input: shape}
  traits: random

uniform_random_batch_size_like:
  inputs: Input
  attrs:
    shape: ints
    input_dim_idx: [int, 0]
    output_dim_idx: [int, 0]
    min: [float, -1.0]
    max: [float, 1.0]
    seed: [int, 0]
    diag_num: [int, 0]
    diag_step: [int, 0]
    diag_val: [float, 1.0]
    dtype: [dtype, float32]
  pir: pd_op.uniform_random_batch_size_like

pd_op.truncated_gaussian_random:
  attrs:
    shape: i32s
    mean: f32
    std: f32
    seed: i32
    a: f32
    b: f32
    dtype: [dtype, float32]
    place: [place, any]
  traits: random

truncated_gaussian_random:
  attrs:
    shape: ints
    mean: [float, 0.0]
    std: [float, 1.0]
    seed: [int, 0]
    dtype: [dtype, float32]
  pir: pd_op.truncated_gaussian_random

pd_op.seed:
  attrs:
    seed: i32
    deterministic: bool
    rng_name: str
    force_cpu: bool
  note: &named A named generator is refused.
  traits: random

seed:
  attrs:
    seed: [int, 0]
    deterministic: [bool, false]
    rng_name: [string, ""]
    force_cpu: [bool, false]
  pir: pd_op.seed
  refuse: deterministic rng_name
  note: *named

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
  traits: shared_formula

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
  traits: random has_test_mode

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
  traits: shared_formula has_test_mode

# A loss against classes that are drawn. The legacy op is among the losses.

pd_op.nce:
  operands: >-
    input label weight bias? sample_weight? custom_dist_probs? custom_dist_alias? custom_dist_alias_probs?
  attrs:
    num_total_classes: i32
    custom_neg_classes: [i32s, []]
    num_neg_samples: [i32, 10]
    sampler: [i32, 0]
    seed: [i32, 0]
    is_sparse: [bool, false]
    remote_prefetch: [bool, false]
    is_test: [bool, false]
  results: cost sample_logits sample_labels
  domains: {label: {kind: index, into: weight, axis: 0}, custom_dist_probs: probability}
  traits: random
