"""Whether a file, exactly as it is, runs in a runtime or in a release of Paddle 3."""

from collections.abc import Iterable, Iterator
from typing import Any

from pirtool.ops.core.errors import Invalid, Problems, Unsupported
from pirtool.ops.definitions.signatures import element_kind
from pirtool.translator.formats import releases
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.op_translator.declarations import fully_declared
from pirtool.translator.targets.rewrites.onednn_aliases import overwriting_ops
from pirtool.translator.targets.rewrites.onednn_fusions import misfused
from pirtool.translator.targets.rewrites.onednn_kernels import is_miscomputed_by_onednn
from pirtool.translator.targets.rewrites.onednn_ops import passes_onednn_result
from pirtool.translator.targets.rewrites.onednn_resizes import goes_to_onednn
from pirtool.translator.targets.table import Table
from pirtool.translator.targets.written import WrittenOp, legacy_interface, legacy_ops, pir_op

# Whether a file, exactly as it is, runs in a runtime that has a table.


def table_problems(model: Model, table: Table) -> Problems:
    """Return the ops that cannot run, and those that go wrong on some inputs."""
    problems = Problems(model.source)
    placed = list(_placed_ops(model))
    for place, op in placed:
        if reason := table.refusal(op):
            problems.add(place, Unsupported(reason))
    for place, reason in table.repeats(placed):
        problems.add(place, Unsupported(reason))
    if isinstance(model.program, LegacyProgram):
        for place, reason in table.interface_faults(*legacy_interface(model.program)):
            problems.add(place, Unsupported(reason))
    return problems


def lacking_ops(model: Model, table: Table) -> Problems:
    """All that can be said of a program that pirtool cannot make sense of."""
    problems = Problems(model.source)
    if isinstance(model.program, PirProgram):
        placed = [(place, op.name.removeprefix("pd_op.")) for op, place in model.program.places().items()]
    else:
        placed = [(block.place(op), op.type) for block, op in model.program.all_ops()]
    for place, type in placed:
        if reason := table.lack(type):
            problems.add(place, Unsupported(reason))
    return problems


def _placed_ops(model: Model) -> Iterator[tuple[str, WrittenOp]]:
    if isinstance(model.program, LegacyProgram):
        for block, op, written in legacy_ops(fully_declared(model.program, model.stored_types())):
            yield block.place(op), written
    else:
        # With inferred types, which tell the constants.
        for operation, place in rewrite(model.program).places().items():
            yield place, pir_op(operation)


# Whether a `.json` file, exactly as it is, will load in one Paddle 3 release.


def release_problems(document: dict[str, Any], program: PirProgram, release: str) -> Problems:
    """`program` is `document`, read and verified. The kinds of attributes are only in the document."""
    problems = Problems(program.source)
    version = document["base_code"]["version"]
    entries = _entries(document["program"]["regions"])
    places = program.places()
    for entry, op in zip(entries, program.walk(), strict=True):
        reasons = list(_op_faults(entry, op, version, release))
        for reason in reasons:
            problems.add(
                places[op], Invalid(f"{reason}; `pirtool translate --target {release}` rewrites the file")
            )
    return problems


def predictor_problems(program: PirProgram) -> Problems:
    """Return the ops that Paddle's default predictor would get wrong."""
    inferred = rewrite(program)  # the types then tell the constants
    found: dict[str, Iterable[Operation]] = {
        "gives it to oneDNN, which may fail or pick other pixels": filter(goes_to_onednn, inferred.walk()),
        "gives it to oneDNN, which gets it wrong": filter(is_miscomputed_by_onednn, inferred.walk()),
        "fuses it wrongly with the next op": misfused(inferred),
        "lets it overwrite a result of oneDNN that is still needed": overwriting_ops(inferred),
        "leaves a result of oneDNN in its own layout here": filter(passes_onednn_result, inferred.walk()),
    }
    places, problems = inferred.places(), Problems(program.source)
    for reason, ops in found.items():
        for op in sorted(ops, key=places.__getitem__):
            problems.add(
                places[op], Invalid(f"the default predictor {reason}; `pirtool translate` rewrites the file")
            )
    return problems


def _entries(regions: list[Any]) -> Iterator[dict[str, Any]]:
    for region in regions:
        for block in region["blocks"]:
            for entry in block["ops"]:
                yield entry
                yield from _entries(entry.get("regions", []))


def _op_faults(entry: dict[str, Any], op: Operation, version: int, release: str) -> Iterator[str]:
    if releases.lacks(op.name, release):
        yield f"Paddle {release} lacks this op"
    if entry["#"] == "p":
        if "OA" not in entry:
            yield "the parameter has no flags, so Paddle will not load its weights"
        return
    found = {attr["N"]: attr["AT"] for attr in entry["A"]}
    for name, kind in releases.attribute_kinds(op.name, release).items():
        if name not in found and entry["#"] == "1.feed":
            continue
        if releases.is_patched(op.name, name, version, release):
            continue
        if name not in found:
            yield f"Paddle {release} needs attribute '{name}'"
        elif found[name].get("VD") == "NaN":
            yield f"attribute '{name}' is spelt NaN, which Paddle writes but cannot read"
        elif (stored := _stored_kind(found[name])) and _is_numeric(kind) and stored != kind:
            yield f"attribute '{name}' is stored as {stored}, and Paddle {release} reads it as {kind}"


def _is_numeric(kind: str) -> bool:
    return kind != "intarray" and (element_kind(kind) or kind) in ("bool", "i32", "i64", "f32", "f64")


def _stored_kind(attribute: dict[str, Any]) -> str | None:
    """None for an empty list, which is of every kind."""
    if attribute["#"] != "0.a_array":
        return str(attribute["#"]).partition("a_")[2]
    return f"{_stored_kind(attribute['D'][0])}s" if attribute["D"] else None
