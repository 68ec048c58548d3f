"""What each Paddle 3 release expects of a `.json`, from yaml/releases.yaml."""

from functools import cache

from pirtool.ops import tables
from pirtool.ops.registry import op_def

PORTABLE = "3.0"
"""Every later release upgrades this release's files on loading."""


def release_names() -> list[str]:
    return list(tables.table("releases")["versions"])


def file_version(release: str) -> int:
    version: int = tables.table("releases")["versions"][release]
    return version


@cache
def attribute_kinds(op_name: str, release: str) -> dict[str, str]:
    """The attributes that a release wants on an op, and their kinds."""
    signature = op_def(op_name).signature
    kinds = {name: attribute.kind for name, attribute in signature.attrs.items()}
    for name, (changed_in, before) in (
        tables.table("releases")["changes"].get(signature.pure_name, {}).items()
    ):
        if file_version(release) < file_version(changed_in):
            kinds[name] = before
    return {name: kind for name, kind in kinds.items() if kind is not None}
