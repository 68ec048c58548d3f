"""Reads the files in yaml/, from a compiled copy while that is current: parsing YAML would slow each start.

The build compiles them. This module imports nothing of pirtool's, so that the build can run it by itself.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

COMPILED = "compiled.json"


def read_tables(folder: Path) -> dict[str, str]:
    """Return the JSON text of each table by its path without the suffix, and of the index `families`."""
    sources = _sources(folder)
    with suppress(OSError, ValueError):
        tables: dict[str, str] = json.loads((folder / COMPILED).read_bytes())
        if tables.get("checksum") == _checksum(sources):
            return tables
    return compile_tables(folder)


def compile_tables(folder: Path) -> dict[str, str]:
    """Parse every table, and keep the result in the folder if that can be written."""
    import yaml

    sources = _sources(folder)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    parsed: dict[str, Any] = {name: yaml.load(data, loader) for name, data in sources.items()}
    families = {
        name.removeprefix("families/"): parsed[name] for name in parsed if name.startswith("families/")
    }
    parsed["families"] = {op: family for family, entries in families.items() for op in entries}
    tables = {name: json.dumps(table) for name, table in parsed.items()} | {"checksum": _checksum(sources)}
    temporary = folder / f".{os.urandom(8).hex()}.tmp"
    with suppress(OSError):
        temporary.write_text(json.dumps(tables), encoding="utf-8")
        temporary.replace(folder / COMPILED)
    return tables


def _sources(folder: Path) -> dict[str, bytes]:
    sources = {}
    for prefix in ("", "families/", "targets/"):
        for name in sorted(os.listdir(folder / prefix)):
            if name.endswith(".yaml"):
                with open(f"{folder}/{prefix}{name}", "rb") as file:
                    sources[prefix + name.removesuffix(".yaml")] = file.read()
    return sources


def _checksum(sources: dict[str, bytes]) -> str:
    return str(zlib.crc32(b"\0".join(name.encode() + data for name, data in sources.items())))
