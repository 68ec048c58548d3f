# Paddle 3's named gradient ops. Each is computed from the rules of the op that it is the `gradient_of`;
# ops/layouts.py explains the other keys. Translation and `grad --native` emit those listed here.

pd_op.cos_grad:
  gradient_of: pd_op.cos
  operands: x out_grad
  results: x_grad

pd_op.cos_double_grad:
  gradient_of: pd_op.cos_grad
  operands: x grad_out? grad_x_grad
  results: x_grad? grad_out_grad?
  given: {grad_out: out_grad}
  cotangents: {grad_x_grad: x_grad}
  gradients: {grad_out_grad: out_grad}
