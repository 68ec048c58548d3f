# Comparisons, tests for special values, and logic on truth values and bits.

pd_op.equal:
  operands: x y
  known_elements: kernel
  traits: pointwise compares

equal:
  traits: shared_formula
  inputs: X Y
  attrs: {axis: [int, -1], force_cpu: [bool, false]}
  ignore: force_cpu
  pir: pd_op.equal
  note: Floats count as equal within 1e-8 in Paddle 2.6 and 1e-15 in Paddle 3.3. Translation keeps the source's.

pd_op.not_equal:
  operands: x y
  known_elements: kernel
  traits: pointwise compares

not_equal:
  traits: shared_formula
  inputs: X Y
  attrs: {axis: [int, -1], force_cpu: [bool, false]}
  ignore: force_cpu
  pir: pd_op.not_equal
  note: Floats count as equal within 1e-8 in Paddle 2.6 and 1e-15 in Paddle 3.3. Translation keeps the source's.

pd_op.less_than:
  operands: x y
  known_elements: kernel
  traits: pointwise compares

less_than:
  inputs: X Y
  attrs: {axis: [int, -1], force_cpu: [bool, false]}
  ignore: force_cpu
  pir: pd_op.less_than

pd_op.less_equal:
  operands: x y
  known_elements: kernel
  traits: pointwise compares

less_equal:
  inputs: X Y
  attrs: {axis: [int, -1], force_cpu: [bool, false]}
  ignore: force_cpu
  pir: pd_op.less_equal

pd_op.greater_than:
  operands: x y
  known_elements: kernel
  traits: pointwise compares

greater_than:
  inputs: X Y
  attrs: {axis: [int, -1], force_cpu: [bool, false]}
  ignore: force_cpu
  pir: pd_op.greater_than

pd_op.greater_equal:
  operands: x y
  known_elements: kernel
  traits: pointwise compares

greater_equal:
  inputs: X Y
  attrs: {axis: [int, -1], force_cpu: [bool, false]}
  ignore: force_cpu
  pir: pd_op.greater_equal

pd_op.equal_all:
  operands: x y

equal_all:
  traits: shared_formula
  inputs: X Y
  pir: pd_op.equal_all
  note: Floats count as equal within 1e-8 in Paddle 2.6 and 1e-15 in Paddle 3.3. Translation keeps the source's.

pd_op.isclose:
  operands: x y rtol=f64 atol=f64
  attrs: {equal_nan: [bool, false]}
  domains: {x: not_finite}
  traits: pointwise

isclose:
  inputs: Input Other Rtol? Atol?
  attrs:
    rtol: [string, "1e-5"]
    atol: [string, "1e-8"]
    equal_nan: [bool, false]
  pir: pd_op.isclose
  names: {x: Input, y: Other, rtol: [Rtol, rtol], atol: [Atol, atol]}

pd_op.allclose:
  operands: x y rtol=f64 atol=f64
  attrs: {equal_nan: [bool, false]}
  domains: {x: not_finite}

allclose:
  inputs: Input Other Rtol? Atol?
  attrs:
    rtol: [string, "1e-5"]
    atol: [string, "1e-8"]
    equal_nan: [bool, false]
  pir: pd_op.allclose
  names: {x: Input, y: Other, rtol: [Rtol, rtol], atol: [Atol, atol]}

pd_op.isfinite:
  operands: x
  domains: {x: not_finite}
  traits: pointwise

isfinite_v2:
  inputs: X
  pir: pd_op.isfinite

pd_op.isinf:
  operands: x
  domains: {x: not_finite}
  traits: pointwise

isinf_v2:
  inputs: X
  pir: pd_op.isinf

pd_op.isnan:
  operands: x
  domains: {x: not_finite}
  traits: pointwise

isnan_v2:
  inputs: X
  pir: pd_op.isnan

# These two test the whole tensor.
isinf: {inputs: X}
isnan: {inputs: X}

pd_op.logical_and:
  operands: x y
  known_elements: kernel
  traits: pointwise

logical_and:
  inputs: X Y
  pir: pd_op.logical_and

pd_op.logical_or:
  operands: x y
  known_elements: kernel
  traits: pointwise

logical_or:
  inputs: X Y
  pir: pd_op.logical_or

pd_op.logical_xor:
  operands: x y
  traits: pointwise

logical_xor:
  inputs: X Y
  pir: pd_op.logical_xor

pd_op.logical_not:
  operands: x
  known_elements: kernel
  traits: pointwise

logical_not:
  inputs: X
  pir: pd_op.logical_not

pd_op.bitwise_and:
  operands: x y
  traits: pointwise

bitwise_and:
  inputs: X Y
  pir: pd_op.bitwise_and

pd_op.bitwise_or:
  operands: x y
  traits: pointwise

bitwise_or:
  inputs: X Y
  pir: pd_op.bitwise_or

pd_op.bitwise_xor:
  operands: x y
  traits: pointwise

bitwise_xor:
  inputs: X Y
  pir: pd_op.bitwise_xor

pd_op.bitwise_not:
  operands: x
  traits: pointwise reads_bits

bitwise_not:
  inputs: X
  pir: pd_op.bitwise_not
