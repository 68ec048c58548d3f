"""Which Paddle release wrote a legacy program, and so what its ops mean."""

from collections.abc import Iterator, Mapping

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.meanings import (
    FIRST_WITH_SCALARS,
    is_revised,
    parse_release,
    scalar_makers,
    show_release,
)
from pirtool.ops.definitions.op_desc import BASELINE, OpDesc, Release
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.shared.releases import padding_to_fit
from pirtool.translator.legacy.declared import Declared, never_negative
from pirtool.translator.legacy.program import LegacyProgram

_OLDEST: Release = (1, 8)
_NEWEST: Release = (3, 3)
_LAST_WITHOUT_SCALARS: Release = (2, 4)
_CAME_WITH_PADDLE2 = frozenset(
    {"bilinear_interp_v2", "expand_as_v2", "expand_v2", "flatten_contiguous_range", "generate_proposals_v2"}
    | {"isfinite_v2", "matmul_v2", "multiclass_nms3", "nearest_interp_v2", "pad3d", "set_value", "top_k_v2"}
)

_Span = tuple[Release, Release]
"""The earliest and the latest of some releases."""


def read_release(program: LegacyProgram, version: int, op_versions: Mapping[str, int]) -> None:
    """From what a ProgramDesc says. Builds from source give their version as 0, and the oldest files none."""
    if 1_000_000 <= version < 4_000_000:
        program.set_release((version // 1_000_000, version // 1000 % 1000))
    else:
        earliest, latest = _span_by_op_versions(op_versions) if op_versions else _span_by_ops(program)
        program.set_release(_likeliest(program, earliest, latest))
        program.possible_releases = earliest, latest


def _span_by_op_versions(op_versions: Mapping[str, int]) -> _Span:
    """The map came with 2.0, and lists every op that its writer had revised, whether it is used or not."""
    if "assign_value" in op_versions:
        return ((3, 0), (3, 0)) if "data_norm" in op_versions else ((3, 1), _NEWEST)
    has_scalars = op_versions.get("set_value", 0) >= 4
    return (FIRST_WITH_SCALARS, BASELINE) if has_scalars else ((2, 0), _LAST_WITHOUT_SCALARS)


def _span_by_ops(program: LegacyProgram) -> _Span:
    """The releases that fit every op. Where ops conflict, those that speak for the earlier release win."""
    if any(came_with_paddle3(op.type, name) for _, op in program.all_ops() for name in op.attrs):
        return (3, 0), _NEWEST
    signs = [sign for op in Declared.ops(program) if (sign := _span_of(op))]
    latest = min((high for _, high in signs), default=BASELINE)
    earliest = max((low for low, _ in signs if low <= latest), default=_OLDEST)
    # Saving for inference has written the op versions ever since 2.0. Only Paddle gives ops a role.
    is_by_paddle = latest < FIRST_WITH_SCALARS or any("op_role" in op.attrs for _, op in program.all_ops())
    is_paddle1 = earliest == _OLDEST and program.fetches and is_by_paddle
    return earliest, _OLDEST if is_paddle1 else latest


def _span_of(op: Declared) -> _Span | None:
    """The releases that could have declared this op so, if some could not."""
    if op.type in ("flip", "roll", "trace") and op.attrs.keys() & {"dims", "dim1"}:
        return _OLDEST, _OLDEST
    if (op.shape() == (1,) and _gives_scalar(op)) or (_sums_int32(op) and op.dtype() == "int32"):
        return (2, 0) if op.type in _CAME_WITH_PADDLE2 else _OLDEST, _LAST_WITHOUT_SCALARS
    if (op.shape() == () and _may_give_scalar(op)) or (_sums_int32(op) and op.dtype() == "int64"):
        return FIRST_WITH_SCALARS, BASELINE
    has_new_attribute = "with_quant_attr" in op.attrs or (op.type == "trace" and "axis1" in op.attrs)
    return ((2, 0), BASELINE) if op.type in _CAME_WITH_PADDLE2 or has_new_attribute else None


def _likeliest(program: LegacyProgram, earliest: Release, latest: Release) -> Release:
    """A result declared as [1] has that shape before 2.5, whether or not it would be 0-D later."""
    if earliest < FIRST_WITH_SCALARS <= latest and any(
        op.shape() == (1,) and _may_give_scalar(op) for op in Declared.ops(program)
    ):
        return _LAST_WITHOUT_SCALARS
    return latest


def came_with_paddle3(type: str, attribute: str) -> bool:
    in_paddle3 = tables.table("meanings")["paddle3"].get(type, {}).get("attrs", ())
    return attribute in in_paddle3 and attribute not in schema_of(type).attrs


def _sums_int32(op: Declared) -> bool:
    keeps_dtype = op.attrs.get("out_dtype") in (-1, None)
    return op.type == "reduce_sum" and op.dtype("X") == "int32" and keeps_dtype


def _may_give_scalar(op: Declared) -> bool:
    """Whether the op's result can be 0-D in Paddle 2.6."""
    if op.type not in scalar_makers() or any(map(op.attrs.get, ("keep_dim", "keepdim", "keepdims"))):
        return False
    if op.type == "slice":
        return bool(op.attrs.get("decrease_axis")) and (op.shape("Input") is None or _gives_scalar(op))
    if op.type.startswith("reduce_"):
        return op.shape("X") is None or not isinstance(op.attrs.get("dim"), list) or _gives_scalar(op)
    if op.type.startswith("matmul"):
        return all(len(op.shape(slot) or ()) <= 1 for slot in ("X", "Y"))
    return True


def _gives_scalar(op: Declared) -> bool:
    """Whether the op's result is sure to be 0-D in Paddle 2.6."""
    if op.type.startswith("reduce_"):
        shape, axes = op.shape("X"), op.attrs.get("dim")
        lists_all = shape is not None and isinstance(axes, list) and len(axes) in (0, len(shape))
        return bool(op.attrs.get("reduce_all") or lists_all) and not op.attrs.get("keep_dim")
    if op.type == "slice":
        shape, dropped = op.shape("Input"), op.attrs.get("decrease_axis")
        return shape is not None and isinstance(dropped, list) and len(dropped) == len(shape) > 0
    return op.type == "mean"


def choose_release(program: object, written_by: str | None) -> None:
    """Overrule what the file says, if a release is given."""
    chosen = None if written_by is None else parse_release(written_by)
    if chosen and isinstance(program, LegacyProgram):
        program.set_release(chosen)
        program.possible_releases = None
        while chosen >= BASELINE and program.fused_biases:
            add = program.fused_biases.pop()
            add.type, add.inputs, add.attrs = "assign", {"X": add.inputs["X"]}, {}


def older_meaning(program: object) -> str | None:
    """Return a note if the program's numbers may not be those that Paddle 2.6 gives for the same file."""
    if not isinstance(program, LegacyProgram):
        return None
    release, found = program.release, {"the Bias of conv2d"} if program.fused_biases else set()
    found.update(
        op.type
        for op in (Declared.ops(program) if release < BASELINE else ())
        if is_revised(op.type, release) != is_revised(op.type, BASELINE)
        and _reaches_revision(op.desc, release, BASELINE)
        and _shows_revision(op)
    )
    if not found:
        return None
    kept = show_release(release if release < BASELINE else _OLDEST)
    return (
        f"{', '.join(sorted(found))}: this keeps the meaning of Paddle {kept}, so the results may differ "
        "from those of the same file in Paddle 2.6; for those, pass --written-by 2.6"
    )


def release_ambiguity(program: object) -> str | None:
    """Why the program's meaning is not settled, if the releases that may have written it differ on it."""
    if not isinstance(program, LegacyProgram) or not (span := program.possible_releases):
        return None
    ambiguous = [op for op in Declared.ops(program) if _is_ambiguous(op, *span)]
    if any(op.type in ("elementwise_floordiv", "elementwise_mod") for op in ambiguous):
        unsigned = never_negative(program)
        ambiguous = [op for op in ambiguous if not _divides(op, unsigned)]
    if not ambiguous:
        return None
    return (
        f"the file does not say which Paddle wrote it, and releases {' to '.join(map(show_release, span))} "
        f"differ on {', '.join(sorted({op.type for op in ambiguous}))}; name one with --written-by RELEASE"
    )


def require_release(program: object) -> None:
    if isinstance(program, LegacyProgram) and (ambiguity := release_ambiguity(program)):
        raise UnsupportedError(f"{program.source}: {ambiguity}")


def _divides(op: Declared, unsigned: set[str]) -> bool:
    """Whether the op divides some of these variables, on which flooring and truncating agree."""
    return op.type in ("elementwise_floordiv", "elementwise_mod") and unsigned.issuperset(op.desc.reads())


def _is_ambiguous(op: Declared, earliest: Release, latest: Release) -> bool:
    if earliest < FIRST_WITH_SCALARS <= latest and _may_give_scalar(op) and op.shape() is None:
        return "Out" in op.desc.outputs
    if op.type.endswith("_along_axis"):  # their rules tell the releases apart by themselves
        return earliest < _NEWEST <= latest and (op.attrs.get("Reduce") == "mean" or _is_uneven(op))
    if op.type == "round":
        return earliest < (3, 1) <= latest
    is_revision = is_revised(op.type, earliest) != is_revised(op.type, latest)
    return is_revision and _reaches_revision(op.desc, earliest, latest) and _shows_revision(op)


def _is_uneven(op: Declared) -> bool:
    shapes = [list(op.shape(slot) or ()) for slot in ("Input", "Index")]
    axis = op.attrs.get("Axis", 0)
    return not all(shapes) or any(
        a != b and at != axis % len(shapes[0]) for at, (a, b) in enumerate(zip(*shapes, strict=False))
    )


def _shows_revision(op: Declared) -> bool:
    """False where the op's dtypes, ranks or attributes leave no room for the releases to differ."""
    attrs, is_float = op.attrs, "float" in (op.dtype("X") or "")
    if op.type == "reduce_sum":
        return op.dtype("X") is None or _sums_int32(op)
    if op.type == "elementwise_mod":
        return not is_float
    if op.type in ("elementwise_max", "elementwise_min", "equal", "equal_all", "not_equal"):
        return is_float or op.dtype("X") is None
    if op.type in ("flip", "roll"):
        return False  # only the name of an attribute changed
    if op.type == "elementwise_heaviside":
        return len(op.shape("X") or ()) < len(op.shape("Y") or ())
    if op.type in ("pool2d", "pool3d"):
        return padding_to_fit(attrs) is not None
    if op.type == "grid_sampler":
        return attrs.get("mode") == "nearest"
    if op.type.endswith("_interp_v2"):
        scales = attrs.get("scale") or ()
        is_scaled = op.desc.inputs.get("Scale") or not isinstance(scales, list | tuple)
        is_whole = not is_scaled and all(scale % 1 == 0 for scale in scales)
        may_shrink_to_one = not scales and not {None, 1}.isdisjoint((op.shape() or (None,) * 3)[2:])
        return not is_whole or (op.type != "nearest_interp_v2" and may_shrink_to_one)
    return True


def differing_ops(program: LegacyProgram, one: Release, other: Release) -> list[str]:
    """The types of the program's ops that may compute something else in one release than in the other."""
    return sorted(set(_differing(program, one, other))) if one != other else []


def _differing(program: LegacyProgram, one: Release, other: Release) -> Iterator[str]:
    scalars_differ = (one < FIRST_WITH_SCALARS) != (other < FIRST_WITH_SCALARS)
    for op in Declared.ops(program):
        type = op.type.partition("_grad")[0]
        is_revision = is_revised(type, one) != is_revised(type, other)
        if (is_revision and _reaches_revision(op.desc, one, other)) or (
            scalars_differ and type in scalar_makers() and op.shape() in (None, (), (1,))
        ):
            yield op.type


def _reaches_revision(op: OpDesc, *releases: Release) -> bool:
    """Some older meanings show only at attributes that few models set."""
    if max(releases) > BASELINE:
        return True
    if op.type in ("hard_swish", "relu6", "swish"):
        usual = schema_of(op.type).attrs
        return any(op.attrs.get(name, each.default) != each.default for name, each in usual.items())
    if op.type in ("pool2d", "pool3d"):
        return not op.attrs.get("exclusive", True)
    slope = op.attrs.get("alpha")
    return op.type != "leaky_relu" or (isinstance(slope, float) and slope > 1)
