"""Writes yaml/paddle_ops.yaml, the names of all of Paddle's ops, from its wheels.

python -m tools.list_paddle_ops
"""

import json
import subprocess
import textwrap
from pathlib import Path

from tools.check_tables import facts_of
from tools.paddles import paddle_python

TABLE = Path(__file__).parent.parent / "yaml" / "paddle_ops.yaml"

WITH_CPU_KERNEL = """
import zlib, json
from paddle.base import core
kernels = core._get_all_register_op_kernels()
print(json.dumps([op for op, keys in kernels.items() if any("cpu" in key.lower() for key in keys)]))
"""
OF_PADDLE_1 = """
import json
from paddle.fluid.framework import OpProtoHolder
print(json.dumps(list(OpProtoHolder.instance().op_proto_map)))
"""


def names_from(version: str, script: str) -> set[str]:
    done = subprocess.run([paddle_python(version), "-c", script], check=True, capture_output=True, text=True)
    return set(json.loads(done.stdout.splitlines()[-1]))


def section(key: str, comment: str, names: set[str]) -> str:
    forward = " ".join(sorted(name for name in names if "_grad" not in name))
    return (
        f"\n# {comment}\n{key}:\n{textwrap.fill(forward, 118, initial_indent='  ', subsequent_indent='  ')}\n"
    )


def main() -> None:
    legacy = set(facts_of("2.6.2"))
    counted = legacy & names_from("2.6.2", WITH_CPU_KERNEL)
    dropped = names_from("1.8.5", OF_PADDLE_1) - legacy
    others = (legacy | dropped) - counted
    pir = {name.removeprefix("pd_op.") for version in ("3.0.0", "3.3.1") for name in facts_of(version)}
    pir = {name for name in pir if not (name.endswith("_") and name[:-1] in pir)}
    TABLE.write_text(
        "# Paddle's forward ops, supported or not. tools/list_paddle_ops.py writes this file.\n"
        + section("with_cpu_kernel", "Legacy ops that have a CPU kernel in 2.6.2.", counted)
        + section("other_legacy", "The other legacy ops of 2.6.2 and 1.8.5.", others)
        + section("dropped", "Of those, the ones that 2.6.2 no longer has.", dropped)
        + section("pir", "The dialect pd_op in 3.0.0 and 3.3.1, without in-place variants.", pir)
    )


if __name__ == "__main__":
    main()
