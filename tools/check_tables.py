"""Holds the tables in yaml/ against what each Paddle wheel says of its own ops.

python -m tools.check_tables [RELEASE...]      default: 2.6.2, 3.0.0, 3.1.1, 3.2.2 and 3.3.1
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pirtool.ops.definitions import tables
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.schemas import Schema, legacy_op_types, schema_of
from pirtool.ops.definitions.signatures import pir_op_names
from pirtool.translator.formats import releases
from pirtool.translator.legacy.attributes import as_kind, default_of
from tools.paddles import paddle_python

RELEASES = ("2.6.2", "3.0.0", "3.1.1", "3.2.2", "3.3.1")

# A header shows the C++ type that builds an attribute, which for these differs from how it is stored.
BUILT_FROM = {
    "intarray": {"i64s"},
    "scalar": {"f32", "f64", "i32", "i64", "scalar"},
    "f32": {"f32", "scalar"},
}


def facts_of(version: str, *options: str) -> dict[str, Any]:
    command = [paddle_python(version), Path(__file__).with_name("paddle_facts.py"), "--json", *options]
    return json.loads(
        subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1]
    )


def legacy_faults(schema: Schema, real: dict[str, Any]) -> Iterator[str]:
    common = tables.table("common")
    accounted = {*schema.inputs, *schema.outputs, *schema.attrs, *schema.ignored, *schema.refused}
    accounted |= {*common["irrelevant"], *common["neutral"], *common["onednn_precision"]}
    slots = [slot.rstrip("*?") for slot in real["inputs"] + real["outputs"]]
    for name in {*slots, *real["attrs"], *real["extra_attrs"]} - accounted:
        yield f"{name} is not declared"
    for name in real["attrs"].keys() & schema.attrs.keys():
        kind, *default = real["attrs"][name]
        ours = schema.attrs[name].kind
        if kind != {"dtype": "int"}.get(ours, ours):
            yield f"{name} is {kind}, not {ours}"
        elif default and as_kind(default[0], ours) != default_of(schema, name):
            yield f"{name} defaults to {default[0]!r}, not {default_of(schema, name)!r}"


def pir_faults(name: str, real: dict[str, Any], release: str) -> Iterator[str]:
    signature = op_def(name).signature
    if len(signature.operands) != len(real["operands"]) or len(signature.results) != len(real["results"]):
        yield f"has operands {real['operands']} and results {real['results']}"
    kinds = releases.attribute_kinds(name, release)
    for attr in kinds.keys() ^ real["attrs"].keys():
        yield f"{attr} is {'missing here' if attr in real['attrs'] else 'unknown to it'}"
    for attr in kinds.keys() & real["attrs"].keys():
        if real["attrs"][attr][0] not in BUILT_FROM.get(kinds[attr], {kinds[attr]}):
            yield f"{attr} is {real['attrs'][attr][0]}, not {kinds[attr]}"


def is_another_op(name: str, real: dict[str, Any], release: str) -> bool:
    """Return whether the reader renames a release's op of that name, or gives it a further operand."""
    if "." not in name:
        return False
    is_renamed = name in releases.present_names(releases.file_version(release))
    return is_renamed or releases.position_of_later_operand(name, len(real["operands"])) is not None


def main(versions: list[str]) -> int:
    failed = False
    for version in versions or RELEASES:
        facts = facts_of(version)
        names = [
            name
            for name in (legacy_op_types() if version.startswith("2.") else pir_op_names())
            if name in facts and not is_another_op(name, facts[name], version[:3])
        ]
        for name in names:
            is_pir = "." in name
            for fault in (
                pir_faults(name, facts[name], version[:3])
                if is_pir
                else legacy_faults(schema_of(name), facts[name])
            ):
                print(f"Paddle {version}: {name}: {fault}")
                failed = True
        print(f"Paddle {version}: {len(names)} ops compared")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
