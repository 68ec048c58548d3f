# More ops that draw random numbers. pirtool draws from the same distributions as Paddle, but other numbers.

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
