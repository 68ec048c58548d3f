# Arithmetic on two or more tensors, element by element.

pd_op.add:
  operands: x y
  known_elements: kernel
  lod: x
  traits: commutative pointwise keeps_sign
  linear: x y

elementwise_add:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.add

grad_add:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.add
  one_way: true

pd_op.subtract:
  operands: x y
  known_elements: kernel
  lod: x
  traits: pointwise
  linear: x y

elementwise_sub:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.subtract

pd_op.multiply:
  operands: x y
  known_elements: kernel
  lod: x
  traits: commutative pointwise bilinear keeps_sign holomorphic

elementwise_mul:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.multiply

pd_op.divide:
  operands: x y
  known_elements: rule
  domains: {y: positive}
  lod: x
  traits: pointwise holomorphic

elementwise_div:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.divide

pd_op.floor_divide:
  operands: x y
  known_elements: rule
  domains: {y: positive}
  lod: x
  traits: pointwise keeps_sign

elementwise_floordiv:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.floor_divide

pd_op.remainder:
  operands: x y
  known_elements: rule
  domains: {y: positive}
  lod: x
  traits: pointwise keeps_sign

elementwise_mod:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.remainder

pd_op.elementwise_pow:
  operands: x y
  domains: {y: positive}
  lod: x
  traits: pointwise holomorphic

elementwise_pow:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.elementwise_pow

pd_op.maximum:
  operands: x y
  known_elements: rule
  lod: x
  traits: pointwise compares keeps_sign

elementwise_max:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.maximum
  note: Given a NaN, Paddle 2.6 returns one of the operands and Paddle 3.3 returns NaN. Translation does not bridge that.

pd_op.minimum:
  operands: x y
  known_elements: rule
  lod: x
  traits: pointwise compares keeps_sign

elementwise_min:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.minimum
  note: Given a NaN, Paddle 2.6 returns one of the operands and Paddle 3.3 returns NaN. Translation does not bridge that.

pd_op.fmax:
  operands: x y
  lod: x
  traits: pointwise

elementwise_fmax:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.fmax

pd_op.fmin:
  operands: x y
  lod: x
  traits: pointwise

elementwise_fmin:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.fmin

pd_op.heaviside:
  operands: x y
  lod: x
  traits: pointwise

elementwise_heaviside:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.heaviside
  note: As in Paddle 2.6, the operands are swapped when X has the lower rank.

pd_op.atan2:
  operands: x y
  lod: x
  traits: pointwise

atan2:
  inputs: X1 X2
  pir: pd_op.atan2
  names: {x: X1, y: X2}

pd_op.lerp:
  operands: x y weight
  lod: x
  traits: pointwise holomorphic

lerp:
  inputs: X Y Weight
  pir: pd_op.lerp

pd_op.add_n:
  operands: inputs*
  linear: inputs

sum:
  inputs: X*
  pir: pd_op.add_n
  note: Tensor arrays and sparse rows cannot be summed. Translation passes over an empty input only if it is declared so.
  names: {inputs: X}

pd_op.where:
  operands: condition x y
  traits: pointwise
  linear: x y

where:
  inputs: Condition X Y
  pir: pd_op.where

pd_op.clip:
  operands: x min=f32 max=f32
  domains: {min: any, max: any}
  lod: x
  traits: pointwise

clip:
  inputs: X Min? Max?
  attrs:
    min: [float, -3.4028234663852886e+38]
    max: [float, 3.4028234663852886e+38]
  pir: pd_op.clip
  names: {min: [Min, min], max: [Max, max]}
