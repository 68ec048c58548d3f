"""Writes yaml/kernels.yaml, the dtypes for which each release has a CPU kernel of each op, from its wheels.

python -m tools.list_kernels
"""

import json
import subprocess
import textwrap
from collections import defaultdict
from pathlib import Path

from pirtool.ops.core.types import DTYPES
from tools.check_tables import RELEASES, facts_of
from tools.paddles import paddle_python

TABLE = Path(__file__).parent.parent / "yaml" / "kernels.yaml"

REGISTRIES = """
import zlib, json
from paddle.base import core
print(json.dumps([core._get_all_register_op_kernels("all"), core._get_registered_phi_kernels()]))
"""

# How the registry of legacy ops spells the dtypes, less any namespace.
CPP_TYPES = {
    "float": "float32",
    "double": "float64",
    "int": "int32",
    "complex<float>": "complex64",
    "complex<double>": "complex128",
}

# The PIR ops whose kernel has another name.
KERNEL_NAMES = {"det": "determinant", "hardshrink": "hard_shrink", "reindex_graph": "graph_reindex"}

# These have one kernel for the dtypes that they take, registered under another.
ALWAYS_PICKED = ("chunk_eval", "edit_distance")


def legacy_dtypes(keys: list[str]) -> set[str]:
    """The kernels of oneDNN and those for strided views serve only when they are asked for."""
    plain = (key for key in keys if "AnyLayout" in key and "Place(cpu)" in key)
    types = (key.partition("[")[2].partition("]")[0].rpartition("::")[2] for key in plain)
    return {CPP_TYPES.get(type, type.removesuffix("_t")) for type in types}


def pir_dtypes(keys: list[str]) -> set[str]:
    return {key.split()[-1].rstrip(")") for key in keys if key.startswith("(CPU") and "STRIDED" not in key}


def kernels_of(version: str) -> dict[str, set[str]]:
    """Return the dtypes by legacy op for Paddle 2, and by PIR op for Paddle 3."""
    command = [paddle_python(version), "-c", REGISTRIES]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    by_op, by_kernel = json.loads(done.stdout.splitlines()[-1])
    if version.startswith("2."):
        found = {type: legacy_dtypes(by_op.get(type, [])) for type in facts_of(version)}
        found["set_value"] -= {"int8", "uint8", "int16"}  # which its attribute `dtype` does not take
        return found
    names = {name.removeprefix("pd_op.").removesuffix("_") for name in facts_of(version)}
    return {name: pir_dtypes(by_kernel.get(KERNEL_NAMES.get(name, name), [])) for name in names}


def section(version: str) -> str:
    groups = defaultdict(list)
    for name, dtypes in sorted(kernels_of(version).items()):
        listed = " ".join(dtype for dtype in DTYPES if dtype in dtypes)
        if listed and name not in ALWAYS_PICKED and "_grad" not in name and not name.endswith("_xpu"):
            groups[listed].append(name)
    lines = [f'\n"{version[:3]}":']
    wrapper = textwrap.TextWrapper(118, "    ", "    ")
    for dtypes, names in sorted(groups.items()):
        lines += [
            f"  {dtypes}:",
            *wrapper.wrap(" ".join(names)),
        ]
    return "\n".join(lines) + "\n"


def main() -> None:
    TABLE.write_text(
        "# By release, the forward ops with CPU kernels for just these dtypes: legacy ops for 2.6,\n"
        "# and PIR ops for the others. tools/list_kernels.py writes this file.\n"
        + "".join(map(section, RELEASES))
    )


if __name__ == "__main__":
    main()
