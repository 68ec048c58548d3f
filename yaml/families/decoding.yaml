# What decoders and dynamic-to-static code use besides branches, loops and plain arithmetic.

pd_op.gather_tree:
  operands: ids parents
  domains: {parents: {kind: index, into: ids, axis: 2}}

gather_tree:
  inputs: Ids Parents
  pir: pd_op.gather_tree

pd_op.reverse:
  operands: x axis=ints
  domains: {axis: axis}
  traits: moves_elements

reverse:
  inputs: X
  attrs: {axis: ints}
  tensor_attrs: axis
  pir: pd_op.reverse
  note: A tensor array is refused.

pd_op.empty:
  operands: shape=ints
  attrs: {dtype: [dtype, float32], place: [place, cpu]}
  note: &zeros It holds zeros here, and in Paddle whatever was in memory.

empty:
  inputs: ShapeTensor? ShapeTensorList*?
  attrs: {shape: [longs, []], dtype: [dtype, float32]}
  pir: pd_op.empty
  names: {shape: [ShapeTensor, ShapeTensorList, shape]}
  note: *zeros

pd_op.is_empty:
  operands: x
  domains: {x: shape}

is_empty:
  inputs: X
  pir: pd_op.is_empty

pd_op.assert:
  operands: cond data*?
  attrs: {summarize: [i64, -1]}
  results: ""
  traits: effect

assert:
  inputs: Cond Data*?
  outputs: ""
  attrs: {summarize: [long, -1]}
  pir: pd_op.assert

pd_op.print:
  operands: in
  attrs:
    first_n: i32
    message: str
    summarize: i32
    print_tensor_name: [bool, true]
    print_tensor_type: [bool, true]
    print_tensor_shape: [bool, true]
    print_tensor_layout: [bool, true]
    print_tensor_lod: [bool, true]
    print_phase: [str, BOTH]
    is_forward: [bool, true]
  lod: in
  note: &silent It is kept in translation, but a run in pirtool prints nothing.
  traits: effect

print:
  inputs: In
  attrs:
    first_n: int
    message: string
    summarize: int
    print_tensor_name: [bool, true]
    print_tensor_type: [bool, true]
    print_tensor_shape: [bool, true]
    print_tensor_layout: [bool, true]
    print_tensor_lod: [bool, true]
    print_phase: [string, BOTH]
    is_forward: [bool, true]
  pir: pd_op.print
  note: *silent

pd_op.array_pop:
  operands: input
  attrs: {index: [i32, -1]}
  results: array_out out
  in_place: {array_out: input}
  state: array
  note: No gradient.
