# Einstein summation.

pd_op.einsum:
  operands: x*
  attrs: {equation: str}
  results: out inner_cache* xshape*
  auxiliary: inner_cache xshape
  note: One or two operands, as in Paddle. inner_cache is scratch space for Paddle's gradient op, and holds zeros here.
  traits: holomorphic

einsum:
  inputs: Operands*
  outputs: Out InnerCache* XShape*
  attrs:
    equation: string
  pir: pd_op.einsum
  names: {x: Operands}
  note: One or two operands, as in Paddle. XShape holds the operands, and InnerCache is not computed.
