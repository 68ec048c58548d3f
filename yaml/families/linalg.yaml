# Products of matrices and vectors.

pd_op.matmul:
  operands: x y
  attrs: {transpose_x: [bool, false], transpose_y: [bool, false]}
  lod: x
  traits: bilinear holomorphic

matmul_v2:
  inputs: X Y
  attrs:
    trans_x: [bool, false]
    trans_y: [bool, false]
  pir: pd_op.matmul
  names: {transpose_x: trans_x, transpose_y: trans_y}

matmul:
  inputs: X Y
  attrs:
    transpose_X: [bool, false]
    transpose_Y: [bool, false]
    alpha: [float, 1.0]
    head_number: [int, 1]
  refuse: head_number
  note: head_number, which only builds with MKL have, must be 1.

mul:
  inputs: X Y
  attrs:
    x_num_col_dims: [int, 1]
    y_num_col_dims: [int, 1]

fc:
  inputs: Input W Bias?
  attrs:
    in_num_col_dims: [int, 1]
    activation_type: [string, ""]
    padding_weights: [bool, false]

pd_op.bmm:
  operands: x y

bmm:
  inputs: X Y
  pir: pd_op.bmm

pd_op.mv:
  operands: x vec

mv:
  inputs: X Vec
  pir: pd_op.mv

pd_op.dot:
  operands: x y

dot:
  inputs: X Y
  pir: pd_op.dot

pd_op.addmm:
  operands: input x y
  attrs: {beta: [f32, 1.0], alpha: [f32, 1.0]}

addmm:
  inputs: Input X Y
  attrs:
    Beta: [float, 1.0]
    Alpha: [float, 1.0]
  pir: pd_op.addmm

pd_op.kron:
  operands: x y
  traits: holomorphic

kron:
  inputs: X Y
  pir: pd_op.kron

pd_op.cross:
  operands: x y
  attrs: {axis: [i32, 9]}
  traits: holomorphic

cross:
  inputs: X Y
  attrs:
    dim: [int, 9]
  pir: pd_op.cross
  names: {axis: dim}

pd_op.bilinear:
  operands: x y weight bias?

bilinear_tensor_product:
  inputs: X Y Weight Bias?
  pir: pd_op.bilinear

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

# Triangles and diagonals, and the linear algebra of square matrices.

pd_op.tril: &triangle
  operands: x
  attrs: {diagonal: [i32, 0]}
  linear: x

pd_op.triu:
  <<: *triangle
  linear: x

tril_triu:
  inputs: X
  attrs:
    diagonal: [int, 0]
    lower: [bool, false]
  pir: pd_op.tril

pd_op.diagonal: &along_diagonal
  operands: x
  attrs: {offset: [i32, 0], axis1: [i32, 0], axis2: [i32, 1]}
  linear: x

diagonal: &legacy_along_diagonal
  inputs: Input
  attrs:
    offset: [int, 0]
    axis1: [int, 0]
    axis2: [int, 1]
  pir: pd_op.diagonal
  names: {x: Input}

pd_op.trace:
  <<: *along_diagonal
  linear: x
  note: With axis1 after axis2 and an offset, Paddle 3.0 takes the opposite diagonal. This is Paddle 3.3's.

trace: {<<: *legacy_along_diagonal, pir: pd_op.trace}

pd_op.diag_embed:
  operands: input
  attrs: {offset: [i32, 0], dim1: [i32, -2], dim2: [i32, -1]}
  linear: input

diag_embed:
  inputs: Input
  attrs:
    offset: [int, 0]
    dim1: [int, -2]
    dim2: [int, -1]
  pir: pd_op.diag_embed

pd_op.diag:
  operands: x
  attrs: {offset: [i32, 0], padding_value: [f32, 0.0]}

diag_v2:
  inputs: X
  attrs:
    offset: [int, 0]
    padding_value: [float, 0.0]
  pir: pd_op.diag

pd_op.inverse:
  operands: x
  traits: holomorphic

inverse:
  inputs: Input
  outputs: Output
  pir: pd_op.inverse
  names: {x: Input, out: Output}

pd_op.solve:
  operands: x y
  note: A y shaped like x without its last axis is a batch of vectors. With unknown sizes, the declared shapes decide.
  traits: holomorphic

solve:
  inputs: X Y
  pir: pd_op.solve

pd_op.det:
  operands: x
  note: The gradient at a singular matrix needs a size that is known before the program runs, and at most 6.
  traits: holomorphic

determinant:
  inputs: Input
  pir: pd_op.det
  names: {x: Input}

pd_op.cholesky:
  operands: x
  attrs: {upper: [bool, false]}
  note: Only one triangle is read, and gets the whole gradient. Paddle's gradient op spreads it over both.

cholesky:
  inputs: X
  attrs:
    upper: [bool, false]
  pir: pd_op.cholesky

# Powers, ranks and determinants of matrices, chains of products, and limits on a weight's norm.

pd_op.matrix_power:
  operands: x
  attrs: {"n": i32}

matrix_power:
  inputs: X
  attrs: {"n": int}
  pir: pd_op.matrix_power

pd_op.matrix_rank:
  operands: x
  attrs: {tol: [f32, 0.0], use_default_tol: [bool, true], hermitian: [bool, false]}

matrix_rank:
  inputs: X TolTensor?
  attrs: {tol: [float, 0.0], use_default_tol: [bool, true], hermitian: [bool, false]}
  pir: pd_op.matrix_rank
  one_way: true

pd_op.matrix_rank_tol:
  operands: x atol_tensor
  attrs: {use_default_tol: [bool, true], hermitian: [bool, false]}
  domains: {atol_tensor: positive}

pd_op.matrix_rank_atol_rtol:
  operands: x atol rtol?
  attrs: {hermitian: [bool, false]}
  domains: {atol: positive, rtol: positive}

pd_op.slogdet:
  operands: x
  note: Paddle takes the logarithm of the determinant, which can overflow where pirtool's sum does not.
  traits: complex_gradient

slogdeterminant:
  inputs: Input
  pir: pd_op.slogdet
  names: {x: Input}

pd_op.slogdet_v2:
  operands: x
  results: sign logdet

pd_op.multi_dot: {operands: x*}
multi_dot: {inputs: X*, pir: pd_op.multi_dot}

pd_op.baddbmm:
  operands: input x y
  attrs: {beta: [f32, 1.0], alpha: [f32, 1.0]}

pd_op.renorm:
  operands: x
  attrs: {p: f32, axis: i32, max_norm: f32}

renorm:
  inputs: X
  attrs: {p: float, axis: int, max_norm: float}
  pir: pd_op.renorm

pd_op.spectral_norm:
  operands: weight u v
  attrs: {dim: [i32, 0], power_iters: [i32, 1], eps: [f32, 1.0e-12]}

spectral_norm:
  inputs: Weight U V
  attrs: {dim: [int, 0], power_iters: [int, 1], eps: [float, 1.0e-12]}
  pir: pd_op.spectral_norm

# Norms, and scaling by them. Where a norm is zero, its gradient is taken to be zero.

pd_op.p_norm:
  operands: x
  attrs:
    porder: [f32, 2.0]
    axis: [i32, -1]
    epsilon: [f32, 1.0e-12]
    keepdim: [bool, false]
    asvector: [bool, false]
  note: epsilon only guards the division in Paddle's gradient op. The exact gradient needs none.

p_norm:
  inputs: X
  attrs:
    porder: [float, 2.0]
    axis: [int, -1]
    epsilon: [float, 1.0e-12]
    keepdim: [bool, false]
    asvector: [bool, false]
  pir: pd_op.p_norm

pd_op.frobenius_norm:
  operands: x axis=ints
  attrs: {keep_dim: [bool, false], reduce_all: [bool, false]}
  domains: {axis: axis}

frobenius_norm:
  inputs: X
  attrs:
    dim: [ints, [0]]
    keep_dim: [bool, false]
    reduce_all: [bool, false]
    in_dtype: [dtype, -1]
    out_dtype: [dtype, -1]
  ignore: in_dtype out_dtype
  tensor_attrs: dim
  pir: pd_op.frobenius_norm
  names: {axis: dim}

pd_op.dist:
  operands: x y
  attrs: {p: [f32, 2.0]}

dist:
  inputs: X Y
  attrs:
    p: [float, 2.0]
  pir: pd_op.dist

pd_op.squared_l2_norm:
  operands: x

squared_l2_norm:
  inputs: X
  pir: pd_op.squared_l2_norm

pd_op.norm:
  operands: x
  attrs: {axis: i32, epsilon: [f32, 1.0e-10], is_test: [bool, false]}
  results: out norm

norm:
  inputs: X
  outputs: Out Norm?
  attrs:
    axis: int
    epsilon: [float, 1.0e-10]
    is_test: [bool, false]
  pir: pd_op.norm

pd_op.clip_by_norm:
  operands: x
  attrs: {max_norm: f32}
  note: pirtool runs it in any float dtype. Paddle runs it on the CPU in float32 only.

clip_by_norm:
  inputs: X
  attrs:
    max_norm: float
  pir: pd_op.clip_by_norm

# Singular values, eigenvalues and QR.

pd_op.svd:
  operands: x
  attrs: {full_matrices: [bool, false]}
  results: u s vh
  note: No gradient flows through the vectors that `full_matrices` adds, or the phase of a complex one.
  traits: free_choice complex_gradient

svd:
  inputs: X
  outputs: U S VH
  attrs: {full_matrices: [bool, false]}
  pir: pd_op.svd

pd_op.svdvals:
  operands: x
  results: s

pd_op.qr:
  operands: x
  attrs: {mode: [str, reduced]}
  results: q r
  note: No gradient flows through the columns that the mode `complete` adds.
  traits: free_choice complex_gradient

qr:
  inputs: X
  outputs: Q R
  attrs: {mode: [string, reduced]}
  pir: pd_op.qr

pd_op.eigh:
  operands: x
  attrs: {UPLO: [str, L]}
  results: out_w out_v
  note: Only one triangle is read, and gets the whole gradient. None flows through the phase of a complex vector.
  traits: free_choice complex_gradient

eigh:
  inputs: X
  outputs: Eigenvalues Eigenvectors
  attrs: {UPLO: [string, L]}
  pir: pd_op.eigh
  names: &eigen {out_w: Eigenvalues, out_v: Eigenvectors}

pd_op.eigvalsh:
  operands: x
  attrs: {uplo: [str, L], is_test: [bool, false]}
  results: eigenvalues eigenvectors
  traits: free_choice

eigvalsh:
  inputs: X
  outputs: Eigenvalues Eigenvectors
  attrs: {UPLO: [string, L], is_test: [bool, false]}
  pir: pd_op.eigvalsh

pd_op.eig:
  operands: x
  results: out_w out_v
  note: No gradient flows through the phase of a complex vector.
  traits: free_choice complex_gradient

eig:
  inputs: X
  outputs: Eigenvalues Eigenvectors
  pir: pd_op.eig
  names: *eigen

pd_op.eigvals: {operands: x, traits: free_choice}
eigvals: {inputs: X, pir: pd_op.eigvals}

# Solving linear systems, and the LU factors that do it.

pd_op.triangular_solve:
  operands: x y
  attrs: &triangular_system {upper: [bool, true], transpose: [bool, false], unitriangular: [bool, false]}
  traits: holomorphic

triangular_solve:
  inputs: X Y
  attrs: *triangular_system
  pir: pd_op.triangular_solve

pd_op.cholesky_solve:
  operands: x y
  attrs: {upper: [bool, false]}

cholesky_solve:
  inputs: X Y
  attrs: {upper: [bool, false]}
  pir: pd_op.cholesky_solve

pd_op.lu:
  operands: x
  attrs: {pivot: [bool, true]}
  results: out pivots infos
  auxiliary: pivots infos
  note: As on Paddle's CPU, `pivot` must be true.
  traits: holomorphic

lu:
  inputs: X
  outputs: Out Pivots Infos
  attrs: {pivots: [bool, true]}
  refuse: pivots
  pir: pd_op.lu
  fixed: {pivot: true}
  names: {pivots: Pivots}

pd_op.lu_unpack:
  operands: x y
  attrs: &unpacking {unpack_ludata: [bool, true], unpack_pivots: [bool, true]}
  results: pmat l u
  domains: {"y": positive}
  traits: complex_gradient

lu_unpack:
  inputs: X Pivots
  outputs: Pmat L U
  attrs: *unpacking
  pir: pd_op.lu_unpack
  names: {"y": Pivots}

pd_op.lu_solve:
  operands: b lu pivots
  attrs: {trans: [str, "N"]}
  domains: {pivots: positive}

pd_op.lstsq:
  operands: x y rcond=f32
  attrs: {driver: [str, gels]}
  results: solution residuals rank singular_values
  auxiliary: rank
  note: For a batch in which a matrix lacks rank, the way back gives residuals where Paddle 3.3 gives none.

lstsq:
  inputs: X Y
  outputs: Solution Residuals? Rank SingularValues
  attrs: {rcond: [float, 0.0], driver: [string, gels]}
  tensor_attrs: rcond
  pir: pd_op.lstsq
