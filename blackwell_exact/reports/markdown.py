"""An audit as Markdown, to paste into a note."""

import re

from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.model.display import printable
from blackwell_exact.reports.details import evidence_text, exact_values, one_line, verdict_words

# Whatever could start emphasis, a link, HTML, mathematics, a table cell, a mention or a list.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~$&!@]|^[-+=]|(?<=[0-9])[.)](?= |$)|:(?=//)")


def render(audit: Audit) -> str:
    parts = ["## Audit", f"{escape(audit.summary())}."]
    rows = [
        f"| {escape(outcome.id)} | {_verdict(outcome)} | {escape(outcome.scope)} |"
        for outcome in audit.outcomes
    ]
    parts.append("\n".join(["| claim | verdict | scope |", "|---|---|---|", *rows]))
    for outcome in audit.outcomes:
        parts += _section(outcome)
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def fenced(text: str, language: str = "text") -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *map(printable, text.rstrip().split("\n")), fence])


def _verdict(outcome: Outcome) -> str:
    words = verdict_words(outcome)
    return words if outcome.status == "ok" else f"**{words}**"


def _section(outcome: Outcome) -> list[str]:
    scope = f" ({escape(outcome.scope)})" if outcome.scope else ""
    parts = [f"### {escape(outcome.id)}"]
    if outcome.says.strip():
        parts.append(f"> {escape(outcome.says)}")
    parts.append(f"{_verdict(outcome)}{scope}, at {escape(outcome.file)}:{outcome.line}")
    if evidence := evidence_text(outcome):
        parts.append(fenced(evidence))
    if outcome.counterexample:
        parts += ["The instance as a claim:", fenced(outcome.counterexample, "yaml")]
    if exact := exact_values(outcome):
        listed = fenced("\n".join(f"{shown} is {text}" for shown, text in exact))
        parts += ["<details><summary>Exact values</summary>", listed, "</details>"]
    return parts
