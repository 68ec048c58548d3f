"""The ops of data-parallel training, in a group of one process."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

_REDUCE_TYPES = {"c_allreduce_max": 1, "c_allreduce_min": 2, "c_allreduce_prod": 3}


def _operand(op: Call) -> Term:
    return op.input(next(iter(op.schema.inputs)))


@legacy_kernel("c_allreduce_sum")
def c_allreduce_sum(op: Call) -> Term:
    return pd.c_allreduce_sum(op.input("X"), **attrs_of(op, "ring_id use_calc_stream use_model_parallel"))


@legacy_kernel("all_reduce", *_REDUCE_TYPES)
def all_reduce(op: Call) -> Term:
    how = _REDUCE_TYPES.get(op.type) or op.attr("reduce_type")
    return pd.all_reduce(_operand(op), ring_id=op.attr("ring_id"), reduce_type=how)


@legacy_kernel("c_broadcast", "broadcast")
def broadcast(op: Call) -> Term:
    return pd.broadcast(_operand(op), **attrs_of(op, "ring_id root"))


@legacy_kernel("sync_batch_norm")
def sync_batch_norm(op: Call) -> Outputs:
    attrs = attrs_of(op, "is_test momentum epsilon use_global_stats trainable_statistics")
    operands = map(op.input, ("X", "Mean", "Variance", "Scale", "Bias"))
    return in_slots(op, emit(op.type, *operands, data_format=op.attr("data_layout"), **attrs))


@legacy_kernel("sync_batch_norm_grad")
def sync_batch_norm_grad(op: Call) -> Outputs:
    operands = *map(op.input, ("X", "Scale", "Bias", "SavedMean", "SavedVariance")), None, op.input("Y@GRAD")
    attrs = attrs_of(op, "momentum epsilon")
    return in_slots(op, emit(op.type, *operands, data_format=op.attr("data_layout"), **attrs))


@legacy_kernel("c_sync_calc_stream", "depend")
def in_order(op: Call) -> Term:
    return op.input("X")


@legacy_kernel("c_sync_comm_stream", "c_wait_comm", "c_wait_compute")
def all_in_order(op: Call) -> list[Term]:
    return op.inputs("X")


@legacy_kernel("c_gen_nccl_id", "c_comm_init")
def join_group(op: Call) -> Outputs:
    return {}


@legacy_kernel("coalesce_tensor")
def coalesce_tensor(op: Call) -> Outputs:
    attrs = attrs_of(op, "dtype copy_data set_constant constant use_align align_size")
    return in_slots(op, emit("coalesce_tensor", op.inputs("Input"), **attrs))
