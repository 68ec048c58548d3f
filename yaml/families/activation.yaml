# Activations that work element by element, and maxout.

pd_op.logsigmoid:
  operands: x
  lod: x
  traits: pointwise holomorphic
logsigmoid: {inputs: X, pir: pd_op.logsigmoid}

pd_op.relu:
  operands: x
  lod: x
  traits: pointwise
relu: {inputs: X, pir: pd_op.relu}

pd_op.sigmoid:
  operands: x
  lod: x
  traits: pointwise holomorphic
sigmoid: {inputs: X, pir: pd_op.sigmoid}

pd_op.silu:
  operands: x
  lod: x
  traits: pointwise holomorphic
silu: {inputs: X, pir: pd_op.silu}

pd_op.softsign:
  operands: x
  lod: x
  traits: pointwise
softsign: {inputs: X, pir: pd_op.softsign}

pd_op.tanh_shrink:
  operands: x
  lod: x
  traits: pointwise
tanh_shrink: {inputs: X, pir: pd_op.tanh_shrink}

pd_op.celu:
  operands: x
  attrs: {alpha: [f32, 1.0]}
  lod: x
  traits: pointwise

celu:
  inputs: X
  attrs: {alpha: [float, 1.0]}
  pir: pd_op.celu

pd_op.elu:
  operands: x
  attrs: {alpha: [f32, 1.0]}
  lod: x
  traits: pointwise

elu:
  inputs: X
  attrs: {alpha: [float, 1.0]}
  pir: pd_op.elu

pd_op.gelu:
  operands: x
  attrs: {approximate: [bool, false]}
  lod: x
  traits: pointwise

gelu:
  inputs: X
  attrs: {approximate: [bool, false]}
  pir: pd_op.gelu

pd_op.hardshrink:
  operands: x
  attrs: {threshold: [f32, 0.5]}
  lod: x
  note: An element at the threshold is kept, as in Paddle 3.3. Paddle 3.0 makes it zero.
  traits: pointwise

hard_shrink:
  inputs: X
  attrs: {threshold: [float, 0.5]}
  pir: pd_op.hardshrink
  note: An element at the threshold becomes zero.

pd_op.hardsigmoid:
  operands: x
  attrs: {slope: [f32, 0.2], offset: [f32, 0.5]}
  lod: x
  traits: pointwise

hard_sigmoid:
  inputs: X
  attrs: {slope: [float, 0.2], offset: [float, 0.5]}
  pir: pd_op.hardsigmoid

pd_op.hardswish:
  operands: x
  lod: x
  traits: pointwise

hard_swish:
  inputs: X
  attrs: {threshold: [float, 6.0], scale: [float, 6.0], offset: [float, 3.0]}
  pir: pd_op.hardswish
  note: As in Paddle 2.6, the attributes have no effect. Other values than the defaults get a warning.

pd_op.hardtanh:
  operands: x
  attrs: {t_min: [f32, 0.0], t_max: [f32, 24.0]}
  lod: x
  traits: pointwise

brelu:
  inputs: X
  attrs: {t_min: [float, 0.0], t_max: [float, 24.0]}
  pir: pd_op.hardtanh

pd_op.leaky_relu:
  operands: x
  attrs: {negative_slope: [f64, 0.02]}
  lod: x
  traits: pointwise

leaky_relu:
  inputs: X
  attrs: {alpha: [float, 0.02]}
  pir: pd_op.leaky_relu
  names: {negative_slope: alpha}

pd_op.maxout:
  operands: x
  attrs: {groups: i32, axis: [i32, 1]}
  lod: x
  traits: reduces

maxout:
  inputs: X
  attrs: {groups: int, axis: [int, 1]}
  pir: pd_op.maxout

pd_op.mish:
  operands: x
  attrs: {lambda: [f32, 20.0]}
  lod: x
  traits: pointwise

mish:
  inputs: X
  attrs: {threshold: [float, 20.0]}
  pir: pd_op.mish
  names: {lambda: threshold}

pd_op.prelu:
  operands: x alpha
  attrs: {data_format: [str, NCHW], mode: [str, all]}
  lod: x

prelu:
  inputs: X Alpha
  attrs: {data_format: [string, NCHW], mode: [string, all]}
  pir: pd_op.prelu

pd_op.relu6:
  operands: x
  lod: x
  traits: pointwise

relu6:
  inputs: X
  attrs: {threshold: [float, 6.0]}
  pir: pd_op.relu6
  note: As in Paddle 2.6, threshold has no effect. Another value than 6 gets a warning.

pd_op.selu:
  operands: x
  attrs: {scale: [f32, 1.0507009873554805], alpha: [f32, 1.6732632423543772]}
  lod: x
  traits: pointwise

selu:
  inputs: X
  attrs: {scale: [float, 1.0507009873554805], alpha: [float, 1.6732632423543772]}
  pir: pd_op.selu

pd_op.soft_relu:
  operands: x
  attrs: {threshold: [f32, 40.0]}
  lod: x
  traits: pointwise

soft_relu:
  inputs: X
  attrs: {threshold: [float, 40.0]}
  pir: pd_op.soft_relu

pd_op.softplus:
  operands: x
  attrs: {beta: [f64, 1.0], threshold: [f64, 20.0]}
  lod: x
  traits: pointwise

softplus:
  inputs: X
  attrs: {beta: [float, 1.0], threshold: [float, 20.0]}
  pir: pd_op.softplus

pd_op.softshrink:
  operands: x
  attrs: {threshold: [f32, 0.5]}
  lod: x
  traits: pointwise

softshrink:
  inputs: X
  attrs: {lambda: [float, 0.5]}
  pir: pd_op.softshrink
  names: {threshold: lambda}

pd_op.stanh:
  operands: x
  attrs: {scale_a: [f32, 0.67], scale_b: [f32, 1.7159]}
  lod: x
  traits: pointwise holomorphic

stanh:
  inputs: X
  attrs: {scale_a: [float, 0.67], scale_b: [float, 1.7159]}
  pir: pd_op.stanh

pd_op.swish:
  operands: x
  lod: x
  traits: pointwise

swish:
  inputs: X
  attrs: {beta: [float, 1.0]}
  pir: pd_op.swish
  note: As in Paddle 2.6, beta has no effect. Another value than 1 gets a warning.

pd_op.thresholded_relu:
  operands: x
  attrs: {threshold: [f32, 1.0], value: [f32, 0.0]}
  lod: x
  traits: pointwise

thresholded_relu:
  inputs: X
  attrs: {threshold: [float, 1.0]}
  pir: pd_op.thresholded_relu

# Softmax and its logarithm.

pd_op.softmax:
  operands: x
  attrs: {axis: [i32, -1]}
  lod: x

softmax:
  inputs: X
  attrs: {axis: [int, -1], data_format: [string, AnyLayout]}
  ignore: data_format
  pir: pd_op.softmax

pd_op.log_softmax:
  operands: x
  attrs: {axis: [i32, -1]}
  lod: x
  note: As in Paddle on the CPU, an element counts as at most 64 below the largest.

log_softmax:
  inputs: X
  attrs: {axis: [int, -1]}
  pir: pd_op.log_softmax
  note: As in Paddle on the CPU, an element counts as at most 64 below the largest.
