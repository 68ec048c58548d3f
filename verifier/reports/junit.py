"""Diff reports as JUnit XML, which CI systems display: one test case for each model."""

from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from pirtool.ops.core.errors import printable
from pirtool.verifier.diff.result import DiffReport
from pirtool.verifier.reports.wording import report_lines

# A model that could not be checked is an error, not a skipped test, which would show green.
_ELEMENTS = {"different": "failure", "unchecked": "error", "unreadable": "error"}


def junit_xml(reports: Sequence[DiffReport]) -> bytes:
    counts = Counter(_ELEMENTS.get(report.verdict) for report in reports)
    totals = {"tests": str(len(reports)), "failures": str(counts["failure"]), "errors": str(counts["error"])}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", {"name": "pirtool diff", **totals, "skipped": "0"})
    for report in reports:
        case = ElementTree.SubElement(suite, "testcase", classname="pirtool.diff", name=printable(report.a))
        if report.verdict in _ELEMENTS:
            detail = ElementTree.SubElement(case, _ELEMENTS[report.verdict], type=report.verdict)
            detail.set("message", printable(report.reason))
        else:
            detail = ElementTree.SubElement(case, "system-out")
        detail.text = "\n".join(map(printable, report_lines(report)))
    ElementTree.indent(root)
    data: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return data + b"\n"
