"""An audit as JUnit XML, for CI: a suite for each file, and a case for each claim."""

from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.model.display import printable
from blackwell_exact.reports.details import evidence_text, one_line, verdict_words

_PROBLEMS = {"unexpected": "failure", "error": "error"}
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(audit: Audit) -> str:
    root = Element("testsuites", name="blackwell audit")
    for file, outcomes in groupby(audit.outcomes, lambda outcome: outcome.file):
        root.append(_suite(printable(file), list(outcomes)))
    if audit.interrupted:  # or CI would pass on the claims that happened to come first
        suite = SubElement(root, "testsuite", name="audit")
        case = SubElement(suite, "testcase", classname="audit", name="finished")
        SubElement(case, "error", message=audit.summary())
    for group in (root, *root):
        for attribute, tag in _COUNTED.items():
            group.set(attribute, str(len(list(group.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(file: str, outcomes: Sequence[Outcome]) -> Element:
    suite = Element("testsuite", name=file, time=f"{sum(o.seconds for o in outcomes):.3f}")
    for outcome in outcomes:
        case = SubElement(suite, "testcase", classname=file, name=printable(outcome.id), file=file)
        case.attrib |= {"line": str(outcome.line), "time": f"{outcome.seconds:.3f}"}
        detail = outcome.cited or outcome.scope or next(iter(outcome.explanation), "")
        message = one_line(f"{verdict_words(outcome)}: {detail}")
        if outcome.status in _PROBLEMS:
            problem = SubElement(case, _PROBLEMS[outcome.status], message=message)
            problem.text = f"{one_line(outcome.says)}\n{evidence_text(outcome)}".strip()
        elif outcome.verdict in ("open", "cited"):  # never counted as passed
            SubElement(case, "skipped", message=message)
        else:
            SubElement(case, "system-out").text = message
    return suite
