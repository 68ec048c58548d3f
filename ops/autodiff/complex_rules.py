"""Which gradient rules hold for complex numbers, and how.

As in Paddle, the gradient of a real loss L by z is dL/d(re z) + i dL/d(im z). For a holomorphic f that is
g * conj(f'(z)). A rule that was written for real numbers gives g * f'(z), so it serves once its `g` and its
result are conjugated. A composite needs no entry here: the ops that it is made of have theirs.
"""

from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.registry import OpDef
from pirtool.ops.core.terms import Term, leaves, pd
from pirtool.ops.core.types import COMPLEX

_HOLOMORPHIC = """
    acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 pow reciprocal rsqrt sin sinh
    sqrt square tan tanh sigmoid silu logsigmoid stanh multiply divide elementwise_pow scale lerp matmul kron
    cross einsum prod cumprod inverse solve det triangular_solve lu
"""
_ONLY_MOVING_OR_ADDING = """
    assign cast full_like full_with_tensor add subtract add_n where sum reduce_as mean cumsum reshape squeeze
    unsqueeze flatten transpose share_data share_data_ expand expand_as tile broadcast_tensors meshgrid concat
    stack split split_with_num unbind unstack flip roll slice strided_slice set_value set_value_with_tensor
    crop pad pad3d unfold fold gather gather_nd index_select index_sample take_along_axis masked_select
    embedding scatter scatter_nd_add index_add tril triu diagonal diag_embed frame overlap_add lu_unpack
    select_input array_read array_write_ array_to_tensor assign_array slice_array slice_array_dense
"""
_WRITTEN_FOR_COMPLEX = """
    abs sign angle conj real imag complex as_complex as_real fft_c2c fft_c2r fft_r2c
    svd qr eig eigh slogdet
"""
_CONJUGATES = dict.fromkeys(_HOLOMORPHIC.split(), True) | dict.fromkeys(
    (_ONLY_MOVING_OR_ADDING + _WRITTEN_FOR_COMPLEX).split(), False
)


def holds_complex(*operands: Any) -> bool:
    return any(getattr(term.type, "dtype", None) in COMPLEX for term in leaves(operands))


def needs_conjugation(op: OpDef) -> bool:
    """For an op that has met a complex value. It refuses a rule that holds only for real ones."""
    name = op.signature.pure_name
    if (answer := _CONJUGATES.get(name.removeprefix("pd_op."))) is None:
        raise Unsupported(f"{name} has no gradient rule for complex numbers")
    return answer


def conjugated(term: Any) -> Any:
    """A term, or each in a list. A real one is left as it is."""
    if isinstance(term, list):
        return list(map(conjugated, term))
    return pd.conj(term) if isinstance(term, Term) and term.dtype in COMPLEX else term
