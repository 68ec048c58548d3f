"""The ops that Paddle has and pirtool lacks, and what to tell someone whose program holds one."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

from pirtool.ops.core.errors import suggestion
from pirtool.ops.definitions import tables

NOT_WRITTEN = "not written yet"

# The readers turn these into inputs and outputs, or put their bodies in their place, so they have no entry.
_PART_OF_THE_FORMAT = ("feed", "fetch", "pd_op.feed", "pylayer", "pd_op.pylayer")


@cache
def paddle_names(section: str) -> frozenset[str]:
    """One section of yaml/paddle_ops.yaml."""
    prefix = "pd_op." if section == "pir" else ""
    return frozenset(prefix + name for name in tables.table("paddle_ops")[section].split())


@cache
def cpu_kernels(release: str) -> dict[str, frozenset[str]]:
    """Return the dtypes of each op's CPU kernels, by legacy op for 2.6 and else by bare PIR name."""
    groups = ((frozenset(key.split()), names) for key, names in tables.table("kernels")[release].items())
    return {name: dtypes for dtypes, names in groups for name in names.split()}


def is_supported(name: str) -> bool:
    return name in tables.families() or name in _PART_OF_THE_FORMAT


def reason_for_lacking(name: str) -> str:
    bare = name.removeprefix("pd_op.")
    for reason, patterns in tables.table("unsupported").items():
        if any(fnmatchcase(bare, pattern) for pattern in patterns.split()):
            return str(reason)
    return NOT_WRITTEN


def _forward_op(name: str) -> str | None:
    """The op of Paddle's that this name stands for, or is a gradient or an in-place variant of."""
    stem = name.partition("_grad")[0].removesuffix("_double").removesuffix("_triple")
    sections = ("pir",) if "." in name else ("with_cpu_kernel", "other_legacy")
    is_variant = name.removeprefix(stem).rstrip("_") in (
        "",
        "_grad",
        "_grad_grad",
        "_double_grad",
        "_triple_grad",
    )
    candidates = (stem, stem.removesuffix("_") if "." in name else stem) if is_variant else ()
    return next((one for one in candidates for section in sections if one in paddle_names(section)), None)


def refusal(name: str, supported: Iterable[str]) -> str:
    """The message for an op that has no entry. Only a name that Paddle lacks too can be a typo."""
    message = f"op '{name}' is not supported"
    if (forward := _forward_op(name)) is None:
        return message + suggestion(name, supported)
    if forward != name.removesuffix("_") and forward != name:
        return f"{message}: it is a gradient op of Paddle's {forward}"
    reason = reason_for_lacking(forward)
    kind = "that pirtool lacks" if reason == NOT_WRITTEN else f"for {reason}"
    return f"{message}: it is a Paddle op {kind}"
