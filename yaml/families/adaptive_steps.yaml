# The optimisers besides SGD, momentum and Adam. Paddle 3 has most of them only in place.

pd_op.adagrad_:
  operands: param grad moment learning_rate master_param?
  attrs: {epsilon: [f32, 1.0e-06], multi_precision: [bool, false]}
  results: param_out moment_out master_param_out?
  in_place: {param_out: param, moment_out: moment, master_param_out: master_param}
  domains: {moment: positive}
  note: &no_master Master weights are refused, since Paddle keeps them only on accelerators.

adagrad:
  inputs: Param Grad Moment LearningRate MasterParam?
  outputs: ParamOut MomentOut MasterParamOut?
  attrs: {epsilon: [float, 1.0e-06], multi_precision: [bool, false]}
  pir: pd_op.adagrad_
  refuse: &master multi_precision MasterParam
  note: *no_master

pd_op.decayed_adagrad:
  operands: param grad moment learning_rate
  attrs: {decay: [f32, 0.95], epsilon: [f32, 1.0e-06]}
  results: param_out moment_out
  domains: {moment: positive}

decayed_adagrad:
  inputs: Param Grad Moment LearningRate
  outputs: ParamOut MomentOut
  attrs: {decay: [float, 0.95], epsilon: [float, 1.0e-06]}
  pir: pd_op.decayed_adagrad

pd_op.adadelta_:
  operands: param grad avg_squared_grad avg_squared_update learning_rate master_param?
  attrs: {rho: [f32, 0.95], epsilon: [f32, 1.0e-06], multi_precision: [bool, false]}
  results: param_out moment_out inf_norm_out master_param_out?
  in_place:
    param_out: param
    moment_out: avg_squared_grad
    inf_norm_out: avg_squared_update
    master_param_out: master_param
  domains: {avg_squared_grad: positive, avg_squared_update: positive}
  note: *no_master

adadelta:
  inputs: Param Grad AvgSquaredGrad AvgSquaredUpdate LearningRate MasterParam?
  outputs: ParamOut AvgSquaredGradOut AvgSquaredUpdateOut MasterParamOut?
  attrs: {rho: [float, 0.95], epsilon: [float, 1.0e-06], multi_precision: [bool, false]}
  pir: pd_op.adadelta_
  names: {moment_out: AvgSquaredGradOut, inf_norm_out: AvgSquaredUpdateOut}
  refuse: *master
  note: *no_master

pd_op.adamax_:
  operands: param grad learning_rate moment inf_norm beta1_pow master_param?
  attrs:
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-08]
    multi_precision: [bool, false]
  results: param_out moment_out inf_norm_out master_param_out?
  in_place: {param_out: param, moment_out: moment, inf_norm_out: inf_norm, master_param_out: master_param}
  domains: {inf_norm: positive, beta1_pow: probability}
  note: *no_master

adamax:
  inputs: Param Grad LearningRate Moment InfNorm Beta1Pow MasterParam?
  outputs: ParamOut MomentOut InfNormOut MasterParamOut?
  attrs:
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-08]
    multi_precision: [bool, false]
  pir: pd_op.adamax_
  refuse: *master
  note: *no_master

pd_op.rmsprop_:
  operands: param mean_square grad moment learning_rate mean_grad? master_param?
  attrs:
    epsilon: [f32, 1.0e-10]
    decay: [f32, 0.9]
    momentum: [f32, 0.0]
    centered: [bool, false]
    multi_precision: [bool, false]
  results: param_out moment_out mean_square_out mean_grad_out? master_param_outs?
  in_place:
    param_out: param
    moment_out: moment
    mean_square_out: mean_square
    mean_grad_out: mean_grad
    master_param_outs: master_param
  domains: {mean_square: positive}
  note: *no_master

rmsprop:
  inputs: Param MeanSquare Grad Moment LearningRate MeanGrad? MasterParam?
  outputs: ParamOut MomentOut MeanSquareOut MeanGradOut MasterParamOut?
  attrs:
    epsilon: [float, 1.0e-10]
    decay: [float, 0.9]
    momentum: [float, 0.0]
    centered: [bool, false]
    multi_precision: [bool, false]
  pir: pd_op.rmsprop_
  names: {master_param_outs: MasterParamOut}
  refuse: *master
  note: *no_master

pd_op.lamb_:
  operands: param grad learning_rate moment1 moment2 beta1_pow beta2_pow master_param? skip_update?
  attrs:
    weight_decay: f32
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-06]
    always_adapt: [bool, false]
    multi_precision: [bool, false]
  results: param_out moment1_out moment2_out beta1_pow_out beta2_pow_out master_param_outs?
  in_place:
    param_out: param
    moment1_out: moment1
    moment2_out: moment2
    beta1_pow_out: beta1_pow
    beta2_pow_out: beta2_pow
    master_param_outs: master_param
  domains: {moment2: positive, beta1_pow: probability, beta2_pow: probability}
  note: *no_master

lamb:
  inputs: Param Grad LearningRate Moment1 Moment2 Beta1Pow Beta2Pow MasterParam? SkipUpdate?
  outputs: ParamOut Moment1Out Moment2Out Beta1PowOut? Beta2PowOut? MasterParamOut?
  attrs:
    weight_decay: float
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-06]
    always_adapt: [bool, false]
    multi_precision: [bool, false]
  pir: pd_op.lamb_
  names: {master_param_outs: MasterParamOut}
  refuse: *master
  note: *no_master

pd_op.ftrl:
  operands: param squared_accumulator linear_accumulator grad learning_rate
  attrs: {l1: [f32, 0.0], l2: [f32, 0.0], lr_power: [f32, -0.5]}
  results: param_out squared_accum_out linear_accum_out
  domains: {squared_accumulator: positive, learning_rate: positive}

ftrl:
  inputs: Param SquaredAccumulator LinearAccumulator Grad LearningRate
  outputs: ParamOut SquaredAccumOut LinearAccumOut
  attrs: {l1: [float, 0.0], l2: [float, 0.0], lr_power: [float, -0.5]}
  pir: pd_op.ftrl
  note: A sparse gradient is refused.

pd_op.dpsgd:
  operands: param grad learning_rate
  attrs:
    clip: [f32, 10.0]
    batch_size: [f32, 16.0]
    sigma: [f32, 1.0]
    seed: [i32, 0]
  results: param_out
  note: &no_gradient No gradient.
  traits: random

dpsgd:
  inputs: Param Grad LearningRate
  outputs: ParamOut
  attrs:
    clip: [float, 10.0]
    batch_size: [float, 16.0]
    sigma: [float, 1.0]
    seed: [int, 0]
  pir: pd_op.dpsgd
  note: *no_gradient

pd_op.nadam_:
  operands: param grad learning_rate momentum_decay_pow beta2_pow mu_product moment1 moment2 master_param?
  attrs:
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-08]
    momentum_decay: [f32, 0.004]
    multi_precision: [bool, false]
  results: >-
    param_out momentum_decay_pow_out beta2_pow_out mu_product_out moment1_out moment2_out master_param_out?
  in_place:
    param_out: param
    momentum_decay_pow_out: momentum_decay_pow
    beta2_pow_out: beta2_pow
    mu_product_out: mu_product
    moment1_out: moment1
    moment2_out: moment2
    master_param_out: master_param
  domains: {momentum_decay_pow: probability, beta2_pow: probability, mu_product: probability, moment2: positive}
  note: *no_master

pd_op.radam_:
  operands: param grad learning_rate beta1_pow beta2_pow rho moment1 moment2 master_param?
  attrs:
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-08]
    multi_precision: [bool, false]
  results: param_out beta1_pow_out beta2_pow_out rho_out moment1_out moment2_out master_param_out?
  in_place:
    param_out: param
    beta1_pow_out: beta1_pow
    beta2_pow_out: beta2_pow
    rho_out: rho
    moment1_out: moment1
    moment2_out: moment2
    master_param_out: master_param
  domains: {beta1_pow: probability, beta2_pow: probability, moment2: positive}
  note: *no_master

pd_op.asgd_:
  operands: param grad learning_rate d y n master_param?
  attrs: {multi_precision: [bool, false]}
  results: param_out d_out y_out master_param_out?
  in_place: {param_out: param, d_out: d, y_out: "y", master_param_out: master_param}
  domains: {"n": positive}
  note: *no_master

pd_op.rprop_:
  operands: param grad prev learning_rate master_param? learning_rate_range etas
  attrs: {multi_precision: [bool, false]}
  results: param_out prev_out learning_rate_out master_param_out?
  in_place: {param_out: param, prev_out: prev, learning_rate_out: learning_rate, master_param_out: master_param}
  note: *no_master
