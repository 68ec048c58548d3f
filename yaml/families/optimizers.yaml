# Optimiser steps. Paddle 3 has them only in place.

pd_op.sgd_:
  operands: param learning_rate grad master_param?
  attrs: {multi_precision: [bool, false]}
  results: param_out master_param_out?
  in_place: {param_out: param, master_param_out: master_param}
  note: &no_master Master weights are refused, since Paddle keeps them only on accelerators.

sgd:
  inputs: Param LearningRate Grad MasterParam?
  outputs: ParamOut MasterParamOut?
  attrs: {multi_precision: [bool, false]}
  refuse: multi_precision MasterParam
  pir: pd_op.sgd_
  note: *no_master

pd_op.momentum_:
  operands: param grad velocity learning_rate master_param?
  attrs:
    mu: f32
    use_nesterov: [bool, false]
    regularization_method: [str, ""]
    regularization_coeff: [f32, 0.0]
    multi_precision: [bool, false]
    rescale_grad: [f32, 1.0]
  results: param_out velocity_out master_param_out?
  in_place: {param_out: param, velocity_out: velocity, master_param_out: master_param}
  note: &as_on_cpu As in Paddle on the CPU, rescale_grad has no effect. Master weights are refused.

momentum:
  inputs: Param Grad Velocity LearningRate MasterParam?
  outputs: ParamOut VelocityOut MasterParamOut?
  attrs:
    mu: float
    use_nesterov: [bool, false]
    regularization_method: [string, ""]
    regularization_coeff: [float, 0.0]
    multi_precision: [bool, false]
    rescale_grad: [float, 1.0]
  refuse: multi_precision MasterParam
  pir: pd_op.momentum_
  note: *as_on_cpu

pd_op.adam_: &pir_adam
  operands: >-
    param grad learning_rate moment1 moment2 moment2_max? beta1_pow beta2_pow master_param? skip_update?
    beta1=f32 beta2=f32 epsilon=f32
  attrs: &pir_adam_attrs
    lazy_mode: [bool, false]
    min_row_size_to_use_multithread: [i64, 1000]
    multi_precision: [bool, false]
    use_global_beta_pow: [bool, false]
    amsgrad: [bool, false]
  results: param_out moment1_out moment2_out moment2_max_out? beta1_pow_out beta2_pow_out master_param_out?
  in_place:
    param_out: param
    moment1_out: moment1
    moment2_out: moment2
    moment2_max_out: moment2_max
    beta1_pow_out: beta1_pow
    beta2_pow_out: beta2_pow
    master_param_out: master_param
  note: *no_master

adam: &adam
  inputs: >-
    Param Grad LearningRate Moment1 Moment2 Beta1Pow Beta2Pow MasterParam? SkipUpdate?
    Beta1Tensor? Beta2Tensor? EpsilonTensor?
  outputs: ParamOut Moment1Out Moment2Out Beta1PowOut Beta2PowOut MasterParamOut?
  attrs: &adam_attrs
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-8]
    lazy_mode: [bool, false]
    min_row_size_to_use_multithread: [long, 1000]
    multi_precision: [bool, false]
    use_global_beta_pow: [bool, false]
  ignore: min_row_size_to_use_multithread
  refuse: multi_precision MasterParam
  pir: pd_op.adam_
  names: {beta1: [Beta1Tensor, beta1], beta2: [Beta2Tensor, beta2], epsilon: [EpsilonTensor, epsilon]}
  note: Master weights are refused, and so is lazy_mode with a sparse gradient.

pd_op.adamw_:
  <<: *pir_adam
  attrs:
    <<: *pir_adam_attrs
    lr_ratio: [f32, 1.0]
    coeff: [f32, 0.01]
    with_decay: [bool, false]

adamw:
  <<: *adam
  attrs:
    <<: *adam_attrs
    lr_ratio: [float, 1.0]
    coeff: [float, 0.01]
    with_decay: [bool, false]
  pir: pd_op.adamw_
