"""Fuzzes one reader with atheris (`pip install atheris`).

    python -m tools.fuzz yaml --seconds 600

What a reader accepts is also checked, translated and written. Any exception but a PirtoolError is
a failure: each kind is printed once, and its input is saved under build/fuzz.
"""

import argparse
import io
import json
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["pirtool"]):
    from pirtool.ops.core.errors import PirtoolError
    from pirtool.translator import checking, export
    from pirtool.translator.formats import (  # noqa: F401 (imported here to be instrumented)
        loading,
        npz,
        pdiparams,
        pickled_arrays,
        pir_json_reader,
        pir_printed,
        pir_text_reader,
        proto_reader,
        saving,
        short_form,
    )
    from pirtool.translator.formats.proto_schema import new_program_desc
    from pirtool.translator.weights import weight_array

FIXTURES = Path(__file__).parent.parent / "fixtures"
FINDINGS = Path("build/fuzz")
PROGRAM_READERS = (*saving.FORMATS, "proto-json", "proto-text", "printed")


def try_program(data: bytes, scratch: Path) -> None:
    model = loading.parse_model(data, "fuzzed")
    loading.check_structure(model)
    if not checking.type_problems(model):
        export.encode(model, saving.FORMATS[len(data) % len(saving.FORMATS)])


def try_weights(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(data)
    for record in pdiparams.read_records(scratch):
        record.array()


def try_checkpoint(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(data)
    for weight in pickled_arrays.read_arrays(scratch).arrays.values():
        weight_array(weight)


def try_arrays(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(data)
    npz.read_npz(scratch)


def program_seed(path: Path, reader: str) -> bytes:
    from google.protobuf import json_format

    model = loading.load(path)
    if reader in saving.FORMATS:
        return path.read_bytes() if path.suffix == f".{reader}" == ".yaml" else export.encode(model, reader)
    desc = new_program_desc()
    desc.ParseFromString(export.encode(model, "pdmodel"))
    desc.ClearField("op_version_map")
    return (json.dumps(json_format.MessageToDict(desc)) if reader == "proto-json" else str(desc)).encode()


def seeds(reader: str) -> list[bytes]:
    arrays = {"a": np.ones((2, 3), np.float32), "b": np.array(3), "c": np.zeros(0, bool)}
    if reader == "pdiparams":
        return [b"".join(pdiparams.encode(arrays))]
    if reader in ("pdparams", "printed"):
        pattern = "*/ckpt.pdparams" if reader == "pdparams" else "*/print.txt"
        return [path.read_bytes() for path in sorted((FIXTURES / "training").glob(pattern))]
    if reader == "npz":
        plain, packed = io.BytesIO(), io.BytesIO()
        np.savez(plain, **arrays)
        np.savez_compressed(packed, **arrays)
        return [plain.getvalue(), packed.getvalue()]
    return [program_seed(path, reader) for path in sorted(FIXTURES.iterdir()) if loading.is_program(path)]


def reporting(attempt: Callable[[bytes, Path], None], scratch: Path, reader: str) -> Callable[[bytes], None]:
    seen = set()

    def run(data: bytes) -> None:
        try:
            attempt(data, scratch)
        except PirtoolError:
            pass
        except Exception as error:
            frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-" not in frame.filename
            ]
            kind = f"{type(error).__name__} at {frames[-1].filename}:{frames[-1].lineno}"
            if kind not in seen:
                seen.add(kind)
                (path := FINDINGS / f"{reader}-{len(seen)}").write_bytes(data)
                print(f"FAILURE {path}: {kind}: {error!s:.150}", flush=True)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reader", choices=[*PROGRAM_READERS, "pdiparams", "pdparams", "npz"])
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    FINDINGS.mkdir(parents=True, exist_ok=True)
    attempt = {"pdiparams": try_weights, "pdparams": try_checkpoint, "npz": try_arrays}.get(
        options.reader, try_program
    )
    with tempfile.TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus")).mkdir()
        for index, seed in enumerate(seeds(options.reader)):
            (corpus / str(index)).write_bytes(seed)
        flags = [
            f"-max_total_time={options.seconds}",
            "-timeout=60",
            f"-artifact_prefix={FINDINGS}/",
            str(corpus),
        ]
        atheris.Setup([sys.argv[0], *flags], reporting(attempt, Path(folder, "file"), options.reader))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
