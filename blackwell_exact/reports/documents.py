"""An audit as Markdown, as JUnit XML for CI, and as one self-contained HTML page."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, get_args
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement, tostring

from blackwell_exact.claims.outcome import Audit, Outcome, Verdict
from blackwell_exact.errors import clipped
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.reading import Json
from blackwell_exact.reports.statements import LONGEST, Statement, statement_of

if TYPE_CHECKING:
    from jinja2 import Template

# Whatever could start emphasis, a link, HTML, mathematics, a table cell, a mention or a list.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~$&!@]|^[-+=]|(?<=[0-9])[.)](?= |$)|:(?=//)")

_PROBLEMS = {"unexpected": "failure", "error": "error"}
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def exact_values(outcome: Outcome) -> list[tuple[str, str]]:
    return sorted(outcome.evidence.exact.items())


def render_markdown(audit: Audit) -> str:
    """The audit as Markdown: a table of verdicts, then each claim in full with its witnesses.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from blackwell_exact.reports.documents import render_markdown
    >>> report = render_markdown(bx.audit_text("claims: [{id: sum, check: 1 + 1 == 2}]"))
    >>> "| sum | proved | this instance |" in report
    True
    """
    parts, files = ["## Audit", f"{escape(audit.summary())}."], audit.by_file()
    for file, part in files.items():
        if len(files) > 1:
            parts += [f"### {escape(file)}", f"{escape(part.summary(zeros=False))}."]
        rows = [f"| {escape(x.id)} | {_verdict(x)} | {escape(x.extent)} |" for x in part]
        parts.append("\n".join(["| claim | verdict | scope |", "|---|---|---|", *rows]))
        for outcome in part:
            parts.append(f"{'####' if len(files) > 1 else '###'} {escape(outcome.id)}")
            parts += _section(outcome, statement_of(audit, outcome))
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def fenced(text: str, language: str = "text") -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *map(printable, text.rstrip().split("\n")), fence])


def _verdict(outcome: Outcome) -> str:
    words = outcome.verdict_words
    return words if outcome.status == "ok" else f"**{words}**"


def _section(outcome: Outcome, statement: Statement) -> list[str]:
    scope = f" ({escape(outcome.extent)})" if outcome.scope else ""
    parts = [f"> {escape(outcome.says)}"] if outcome.says.strip() else []
    if stated := statement.lines():
        parts.append(fenced("\n".join(stated)))
    parts.append(f"{_verdict(outcome)}{scope}, at {escape(outcome.file)}:{outcome.line}")
    if reasons := outcome.reasons(statement.beyond(outcome.explanation)):
        parts.append(fenced("\n".join(reasons)))
    if outcome.counterexample:
        parts += ["The instance as a claim:", fenced(outcome.counterexample, "yaml")]
    if exact := exact_values(outcome):
        listed = fenced("\n".join(f"{shown} is {text}" for shown, text in exact))
        parts += ["<details><summary>Exact values</summary>", listed, "</details>"]
    return parts


def render_junit(audit: Audit) -> str:
    """The audit as JUnit XML, with a test case for each claim.

    A verdict against an `expect` is a failure. Open and cited claims are skipped, never passed.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from blackwell_exact.reports.documents import render_junit
    >>> 'failures="1"' in render_junit(bx.audit_text("claims: [{id: sum, check: 1 + 1 == 3}]"))
    True
    """
    root = Element("testsuites", name="blackwell audit")
    root.extend([_suite(printable(file), part.outcomes) for file, part in audit.by_file().items()])
    if audit.interrupted:  # or CI would pass on the claims that happened to come first
        suite = SubElement(root, "testsuite", name="audit")
        case = SubElement(suite, "testcase", classname="audit", name="finished")
        SubElement(case, "error", message=audit.summary())
    for group in (root, *root):
        for attribute, tag in _COUNTED.items():
            group.set(attribute, str(len(list(group.iter(tag)))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(file: str, outcomes: Sequence[Outcome]) -> Element:
    suite = Element("testsuite", name=file, time=f"{sum(o.seconds for o in outcomes):.3f}")
    for outcome in outcomes:
        case = SubElement(suite, "testcase", classname=file, name=printable(outcome.id), file=file)
        case.attrib |= {"line": str(outcome.line), "time": f"{outcome.seconds:.3f}"}
        detail = outcome.cited or outcome.extent or next(iter(outcome.explanation), "")
        message = one_line(f"{outcome.verdict_words}: {detail}")
        if outcome.status in _PROBLEMS:
            problem = SubElement(case, _PROBLEMS[outcome.status], message=message)
            problem.text = "\n".join([one_line(outcome.says), *outcome.reasons()]).strip()
        elif outcome.verdict in ("open", "cited"):  # never counted as passed
            SubElement(case, "skipped", message=message)
        else:
            SubElement(case, "system-out").text = message
    return suite


def template(name: str, escape: Callable[[str], str] | None = None) -> "Template":
    """An HTML template, or with `escape` as its filter `text`, one whose tags suit LaTeX."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=not escape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    if escape:
        environment = environment.overlay("<%", "%>", "<<", ">>", "<#", "#>")
    filters = printable, one_line, exact_values, data_url, shortened
    environment.filters |= {each.__name__: each for each in filters} | {"text": escape or printable}
    return environment.get_template(name)


def render_html(audit: Audit) -> str:
    """The audit as one page, with no scripts, that can be read without the claim files.

    Each claim comes with its definitions, the tables that it read, its witnesses and its
    certificate.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from blackwell_exact.reports.documents import render_html
    >>> "1 + 1 == 2" in render_html(bx.audit_text("claims: [{id: sum, check: 1 + 1 == 2}]"))
    True
    """
    stems = dict(zip(map(id, audit), audit.certificate_names()))
    tally = Counter(outcome.shown_as for outcome in audit.outcomes)
    page = template("audit.html.jinja").render(
        audit=audit,
        files=audit.by_file(),
        stem_of=lambda outcome: stems[id(outcome)],
        statement_of=partial(statement_of, audit),
        counts={
            verdict: tally[verdict] for verdict in ("proved", "checked", *get_args(Verdict)[1:])
        },
        troubled=sum(outcome.status != "ok" for outcome in audit.outcomes),
    )
    return page.encode(errors="backslashreplace").decode()  # YAML can spell lone surrogates


def shortened(expression: str) -> str:
    return printable(clipped(expression, LONGEST))


def data_url(certificate: Json) -> str:
    return "data:application/json;base64," + b64encode(json.dumps(certificate).encode()).decode()
