# Legacy gradient ops have no schema of their own in Paddle. `T_grad` is supported for every supported
# op T, with T's attributes and the regular layout (see ops/layouts.py). Only the others are listed.

cos_double_grad:
  gradient_of: cos_grad
  given: {X: X, grad_out: Out@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD}
  gradients: {X@GRAD: X, grad_out@GRAD: Out@GRAD}
