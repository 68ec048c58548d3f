"""What pirtool supports, read from the tables and the rules, for `pirtool ops` and docs/ops.md."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.lod_sharing import reads_lod
from pirtool.ops.definitions.paddle_ops import (
    NOT_WRITTEN,
    is_supported,
    paddle_names,
    reason_for_lacking,
    refusal,
)
from pirtool.ops.definitions.registry import op_def, stop
from pirtool.ops.definitions.schemas import Schema, find_schema, legacy_op_types, schema_of
from pirtool.ops.definitions.signatures import (
    REQUIRED,
    Attribute,
    Port,
    Signature,
    find_signature,
    pir_op_names,
    traits_of,
)
from pirtool.translator.op_translator.name_maps import find_name_map, find_way_back, reverse


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    becomes: str
    """What it is in the other IR."""
    gradient: str
    limits: str


def legacy_rows() -> list[Row]:
    return [_legacy_row(schema_of(type)) for type in sorted(legacy_op_types())]


def pir_rows() -> list[Row]:
    return [_pir_row(op_def(name).signature) for name in sorted(pir_op_names())]


def _legacy_row(schema: Schema) -> Row:
    names = find_name_map(schema.type)
    refused = f"Refuses {', '.join(sorted(schema.refused))}." if schema.refused else ""
    gradient = _gradient(names.pir) if names else "as its PIR ops"
    return Row(
        schema.type,
        schema.family,
        names.pir.name if names else "other ops",
        gradient,
        " ".join(filter(None, [schema.note, refused, _trust(schema.type)])),
    )


def _pir_row(signature: Signature) -> Row:
    names = find_way_back(signature.pure_name)
    can_go_back = (
        reverse.find(signature.pure_name) or op_def(signature.name).composite or reads_lod(signature.name)
    )
    becomes = names.legacy.type if names else "other ops" if can_go_back else "refused"
    limits = f"{signature.note} {_trust(signature.pure_name)}".strip()
    return Row(signature.name, signature.family, becomes, _gradient(signature), limits)


def _trust(name: str) -> str:
    """Say what a diff cannot check of an op, or no answer of Paddle's does."""
    if name in tables.families() and (reason := tables.entry(name).get("trusted")):
        return f"Trusted without an outside answer: {reason}"
    return "Trusted: its kernel and its translation share a formula." * traits_of(name).shared_formula


def _gradient(signature: Signature) -> str:
    definition = op_def(signature.name)
    if definition.gradient is stop:
        return "none"
    # The backward driver itself differentiates these, which have no kernel or hold state.
    is_structural = definition.kernel is None or signature.state
    return "any order" if definition.gradient or definition.composite or is_structural else "no rule"


def details(name: str) -> Iterator[str]:
    """The legacy op and the PIR op of this name, where there are such."""
    schema, signature = find_schema(name), find_signature(name if "." in name else f"pd_op.{name}")
    if schema is None and signature is None:
        only_in_pir = f"pd_op.{name}" in paddle_names("pir") and name not in paddle_names("with_cpu_kernel")
        raise UnsupportedError(refusal(f"pd_op.{name}" if only_in_pir else name, tables.families()))
    if schema:
        yield from _described(
            "legacy op", _legacy_row(schema), schema.inputs.values(), schema.outputs.values()
        )
        yield from _attributes(
            schema.attrs,
            dict.fromkeys(schema.ignored, "no effect") | dict.fromkeys(schema.refused, "only the default"),
        )
    if signature:
        yield from _described("PIR op", _pir_row(signature), signature.operands, signature.results)
        yield from _attributes(signature.attrs, {})


def _described(kind: str, row: Row, inputs: Iterable[Port], outputs: Iterable[Port]) -> Iterator[str]:
    yield f"{row.name}: {kind}, family {row.family}"
    yield f"  inputs:     {', '.join(map(_port, inputs)) or 'none'}"
    yield f"  outputs:    {', '.join(map(_port, outputs)) or 'none'}"
    yield f"  becomes:    {row.becomes}"
    yield f"  gradient:   {row.gradient}"
    if row.limits:
        yield f"  limits:     {row.limits}"


def _port(port: Port) -> str:
    marks = [mark for mark, applies in (("list", port.is_list), ("optional", port.optional)) if applies]
    return port.name + (f" ({', '.join(marks)})" if marks else "")


def _attributes(attrs: dict[str, Attribute], remarks: dict[str, str]) -> Iterator[str]:
    for index, (name, attribute) in enumerate(attrs.items()):
        default = "" if attribute.default is REQUIRED else f" = {attribute.default!r}"
        remark = f" ({remarks[name]})" if name in remarks else ""
        yield f"  {'' if index else 'attributes:':<12}{name}: {attribute.kind}{default}{remark}"


def cpu_coverage() -> tuple[int, int]:
    """How many of the forward ops with a CPU kernel in Paddle 2.6.2 are supported, and how many there are."""
    names = paddle_names("with_cpu_kernel")
    return sum(map(is_supported, names)), len(names)


def lacking_by_reason(section: str) -> dict[str, list[str]]:
    """The ops in one section of yaml/paddle_ops.yaml that are not supported."""
    groups: dict[str, list[str]] = {reason: [] for reason in [*tables.table("unsupported"), NOT_WRITTEN]}
    for name in sorted(paddle_names(section)):
        if not is_supported(name):
            groups[reason_for_lacking(name)].append(name.removeprefix("pd_op."))
    return {reason: names for reason, names in groups.items() if names}


def _lacking_table(section: str) -> list[str]:
    rows = [
        f"| {reason[0].upper()}{reason[1:]} | {len(names)} | {', '.join(f'`{name}`' for name in names)} |"
        for reason, names in lacking_by_reason(section).items()
    ]
    return ["| Reason | Count | Ops |", "|---|---|---|", *rows, ""]


def _lacking_section() -> list[str]:
    supported, total = cpu_coverage()
    return [
        "## Ops that are not supported",
        "",
        f"Paddle 2.6.2 has {total} forward ops with a CPU kernel, and pirtool supports {supported} of them. "
        "These are the others.",
        "",
        *_lacking_table("with_cpu_kernel"),
        "These legacy ops have no CPU kernel in 2.6.2, or only Paddle 1.8 has them.",
        "",
        *_lacking_table("other_legacy"),
        "These are PIR ops of Paddle 3.0 and 3.3.",
        "",
        *_lacking_table("pir"),
    ]


def markdown_page() -> str:
    def table(rows: list[Row], other: str) -> list[str]:
        lines = [f"| `{r.name}` | {r.becomes} | {r.gradient} | {r.limits.replace('|', '/')} |" for r in rows]
        return [f"| Op | {other} | Gradient | Limits |", "|---|---|---|---|", *lines]

    legacy, pir = legacy_rows(), pir_rows()
    return "\n".join(
        [
            "# Supported ops",
            "",
            "Generated by `pirtool ops --markdown`. `pirtool ops NAME` shows one op's slots and attributes.",
            "",
            "Every op listed can be checked, run and translated, with all its attributes unless Limits "
            "says otherwise.",
            "Under Gradient, *none* means that no gradient flows through the op, and *no rule* "
            "that `grad` refuses it.",
            "A PIR op's in-place variant, whose name ends in `_`, is read wherever the op is.",
            "The gradient op `T_grad` of a legacy op `T` is supported too. It is listed only where its slots "
            "are irregular.",
            "",
            f"## Legacy ops ({len(legacy)})",
            "",
            *table(legacy, "In PIR"),
            "",
            f"## PIR ops ({len(pir)})",
            "",
            *table(pir, "In the legacy IR"),
            "",
            *_lacking_section(),
        ]
    )
