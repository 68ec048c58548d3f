"""Outcomes as JUnit XML, which CI systems display: one test case for each model."""

from collections import Counter
from xml.etree import ElementTree

from pirtool.ops.core.errors import printable
from pirtool.verifier.reports.outcome import FolderReport

# A model that could not be checked is an error. Only one that the settings skip is skipped, and so green.
_ELEMENTS = {
    "different": "failure",
    "failed": "failure",
    "unchecked": "error",
    "unreadable": "error",
    "skipped": "skipped",
}


def junit_xml(report: FolderReport) -> bytes:
    counts = Counter(_ELEMENTS.get(outcome.verdict) for outcome in report.outcomes)
    totals = {
        "tests": str(len(report.outcomes)),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "time": f"{report.seconds:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    names = {"name": f"pirtool {report.command}", "skipped": str(counts["skipped"])}
    suite = ElementTree.SubElement(root, "testsuite", names | totals)
    for outcome in report.outcomes:
        case = ElementTree.SubElement(suite, "testcase", classname=f"pirtool.{report.command}")
        case.attrib |= {"name": printable(outcome.a), "time": f"{outcome.seconds:.3f}"}
        detail = ElementTree.SubElement(case, _ELEMENTS.get(outcome.verdict, "system-out"))
        if outcome.verdict in _ELEMENTS:
            detail.set("message", printable(outcome.reason))
        if outcome.exit_code:
            detail.set("type", outcome.verdict)
        detail.text = "\n".join(map(printable, outcome.account()))
    ElementTree.indent(root)
    data: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return data + b"\n"
