"""Which Paddle release wrote a legacy program, and so what its ops mean."""

from collections.abc import Iterator, Mapping

from pirtool.ops.core import tables
from pirtool.ops.core.errors import warn
from pirtool.ops.core.meanings import (
    FIRST_WITH_SCALARS,
    is_revised,
    parse_release,
    scalar_makers,
    show_release,
)
from pirtool.ops.core.op_desc import BASELINE, OpDesc, Release
from pirtool.ops.core.schemas import schema_of
from pirtool.translator.legacy.program import Block, LegacyProgram

_OLDEST: Release = (1, 8)
_NEWEST: Release = (3, 3)


def read_release(program: LegacyProgram, version: int, op_versions: Mapping[str, int]) -> None:
    """From what a ProgramDesc says. Builds from source give their version as 0, and the oldest files none."""
    if 1_000_000 <= version < 4_000_000:
        program.set_release((version // 1_000_000, version // 1000 % 1000))
    else:
        earliest, latest = _range_by_op_versions(op_versions) if op_versions else _range_by_ops(program)
        program.set_release(BASELINE if earliest <= BASELINE <= latest else latest)
        program.possible_releases = earliest, latest


def _range_by_op_versions(op_versions: Mapping[str, int]) -> tuple[Release, Release]:
    """The map came with 2.0, and lists every op that its writer had revised, whether it is used or not."""
    if "assign_value" in op_versions:
        return (3, 0), _NEWEST
    return (FIRST_WITH_SCALARS, BASELINE) if op_versions.get("set_value", 0) >= 4 else ((2, 0), (2, 4))


def _range_by_ops(program: LegacyProgram) -> tuple[Release, Release]:
    for block, op in program.all_ops():
        if any(came_with_paddle3(op.type, name) for name in op.attrs):
            return (3, 0), _NEWEST
        if _gives_scalar(program, block, op) and _declared_shape(program, block, op) == (1,):
            # Saving for inference has written the op versions ever since 2.0.
            return (_OLDEST, _OLDEST) if program.fetches else (_OLDEST, (2, 4))
    return _OLDEST, BASELINE


def came_with_paddle3(type: str, attribute: str) -> bool:
    in_paddle3 = tables.table("meanings")["paddle3"].get(type, {}).get("attrs", ())
    return attribute in in_paddle3 and attribute not in schema_of(type).attrs


def _declared_shape(program: LegacyProgram, block: Block, op: OpDesc, slot: str = "Out") -> object:
    names = op.outputs.get(slot) or op.inputs.get(slot) or [""]
    variable = program.find_var(block, names[0])
    return variable and variable.shape


def _gives_scalar(program: LegacyProgram, block: Block, op: OpDesc) -> bool:
    """Whether the op's result is sure to be 0-D in Paddle 2.6."""
    if op.type.startswith("reduce_"):
        return bool(op.attrs.get("reduce_all")) and not op.attrs.get("keep_dim")
    if op.type == "slice":
        shape, dropped = _declared_shape(program, block, op, "Input"), op.attrs.get("decrease_axis")
        return isinstance(shape, tuple) and isinstance(dropped, list) and len(dropped) == len(shape) > 0
    return op.type == "mean"


def choose_release(program: object, written_by: str | None) -> None:
    """Overrule the file, or else say which meaning is taken where the file leaves a doubt that matters."""
    chosen = None if written_by is None else parse_release(written_by)
    if not isinstance(program, LegacyProgram):
        return
    if chosen:
        program.set_release(chosen)
        program.possible_releases = None
    elif program.possible_releases and (types := differing_ops(program, *program.possible_releases)):
        span = " to ".join(map(show_release, program.possible_releases))
        warn(
            f"{program.source}: the file does not say which Paddle wrote it, and releases {span} differ on "
            f"{', '.join(types)}; taking the meaning of {show_release(program.release)}, "
            "and --written-by RELEASE chooses another"
        )


def differing_ops(program: LegacyProgram, one: Release, other: Release) -> list[str]:
    """The types of the program's ops that may compute something else in one release than in the other."""
    return sorted(set(_differing(program, one, other))) if one != other else []


def _differing(program: LegacyProgram, one: Release, other: Release) -> Iterator[str]:
    scalars_differ = (one < FIRST_WITH_SCALARS) != (other < FIRST_WITH_SCALARS)
    for block, op in program.all_ops():
        type = op.type.partition("_grad")[0]
        is_revision = is_revised(type, one) != is_revised(type, other) and _reaches_revision(op, one, other)
        if is_revision or (
            scalars_differ
            and type in scalar_makers()
            and _declared_shape(program, block, op) in (None, (), (1,))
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
