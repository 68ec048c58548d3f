"""What each Paddle 3 release expects of a `.json`, from yaml/releases.yaml."""

from functools import cache

from pirtool.ops.core.errors import InputError
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.layouts import forward_op_of, parent_of
from pirtool.ops.definitions.registry import op_def

PORTABLE = "3.0"
"""Every later release upgrades this release's files on loading."""


def release_names() -> list[str]:
    return list(tables.table("releases")["versions"])


def release_named(target: str | None) -> str:
    """`3.3.1` means `3.3`, and no target means the portable one."""
    release = ".".join(str(target or PORTABLE).split(".")[:2])
    if release not in release_names():
        raise InputError(f"unknown target release '{target}'; expected one of {', '.join(release_names())}")
    return release


def file_version(release: str) -> int:
    version: int = tables.table("releases")["versions"][release]
    return version


@cache
def attribute_kinds(op_name: str, release: str) -> dict[str, str]:
    """The attributes that a release wants on an op, and their kinds."""
    signature = op_def(op_name).signature
    kinds = {name: attribute.kind for name, attribute in signature.attrs.items()}
    for name, (changed_in, before) in (
        tables.table("releases")["changes"].get(forward_op_of(signature.pure_name), {}).items()
    ):
        if name in kinds and file_version(release) < file_version(changed_in):
            kinds[name] = before
    return {name: kind for name, kind in kinds.items() if kind is not None}


@cache
def is_upgraded(op_name: str) -> bool:
    """Whether later releases load the op from a portable file. They skip in-place and gradient variants."""
    listed = op_name in tables.table("releases")["changes"]
    return listed or attribute_kinds(op_name, PORTABLE) == attribute_kinds(op_name, release_names()[-1])


def is_patched(op_name: str, attribute: str, version: int, release: str) -> bool:
    """Whether a release converts this attribute when it loads a file of that version."""
    change = tables.table("releases")["changes"].get(op_name, {}).get(attribute)
    if change is None or not is_upgraded(op_name):
        return False
    return (
        file_version(change[0]) <= file_version(release)
        and version < file_version(release)
        and version <= file_version(change[0])
    )


def means_otherwise(op_name: str, release: str) -> bool:
    return _is_before("meanings", op_name, release)


def lacks(op_name: str, release: str) -> bool:
    return _is_before("added", op_name, release)


def lacks_cpu_kernel(op_name: str) -> bool:
    return op_name in tables.table("releases")["without_cpu_kernel"]


def present_names(version: int) -> dict[str, str]:
    """Return the newest release's name for each op that a file of this version names otherwise."""
    renamed = tables.table("releases")["renamed"]
    return {old: new for old, (release, new) in renamed.items() if version < file_version(release)}


def position_of_later_operand(op_name: str, count: int) -> int | None:
    """Return the position of the operand that an op lacks, if it has as many as older releases give it."""
    if (name := tables.table("releases")["later_operands"].get(op_name)) is None:
        return None
    signature = op_def(op_name).signature
    return signature.positions_by_name[name] if count == len(signature.operands) - 1 else None


def _is_before(section: str, op_name: str, release: str) -> bool:
    """What is said of an op holds for the gradient ops above it."""
    name = op_def(op_name).signature.pure_name
    if changed_in := tables.table("releases")[section].get(name):
        return file_version(release) < file_version(changed_in)
    return (parent := parent_of(name)) is not None and _is_before(section, parent, release)
