"""Each claim of an audit with all that it rests on, so that a report needs no source beside it."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from blackwell_exact.claims.explanation import restated
from blackwell_exact.claims.judge import scopes_of
from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.errors import InputError, Undecided, clipped
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.reading import from_data
from blackwell_exact.language.expressions import evaluate
from blackwell_exact.language.run import Access, Reading, judging, readings_of
from blackwell_exact.language.scope import Definitions, Scope
from blackwell_exact.language.sentence import Sentence
from blackwell_exact.language.syntax import (
    Source,
    Written,
    one_line,
    parse,
    text_of,
    texts_in,
)
from blackwell_exact.model.display import Table

LONGEST = 4_000  # characters of an expression that a report shows


class Statement(NamedTuple):
    """`let` has the definitions that the claim uses, in the order of the file."""

    let: Definitions = {}  # noqa: RUF012  (never changed)
    own: frozenset[str] = frozenset()  # the names that the claim itself defines
    quantifier: str = ""
    binders: Sequence[str] = ()
    assume: Sequence[str] = ()
    check: Sequence[str] = ()
    data: Sequence[tuple[str, Table]] = ()  # what was read from disk, by the call that read it
    variables: Sequence[str] = ()

    def definitions(self) -> list[tuple[str, str | Table]]:
        """A matrix that is written as a list of rows comes as a table of its entries' texts."""
        return [(name, _table_or_text(each.source)) for name, each in self.let.items()]

    def lines(self) -> list[str]:
        """The whole of it, for a fixed-width font."""
        lets = [f"let {name} = {_on_a_line(one_line(x.source))}" for name, x in self.let.items()]
        clauses = [f"{label} {text}" for label, part in self.clauses() for text in part]
        lines = [clipped(line, LONGEST) for line in (*lets, *clauses)]
        for call, table in self.data:
            lines += [f"{call} was read as:", *[f"  {row}" for row in table.text().split("\n")]]
        return list(map(printable, lines))

    def clauses(self) -> list[tuple[str, Sequence[str]]]:
        parts = self.binders, self.assume, self.check
        labels = "for some" if self.quantifier == "exists" else "for all", "assume", "check"
        return [(label, part) for label, part in zip(labels, parts) if part]

    def beyond(self, lines: Sequence[str]) -> list[str]:
        """An explanation without the lines that only restate what is checked.

        One of several checks stays where it heads some lines, or is the one that failed.
        """
        checks = set(map(restated, self.check))
        if len(checks) > 1 and not checks <= set(lines):
            return list(lines)
        return [
            line
            for line, after in zip(lines, [*lines[1:], None])
            if line not in checks or not (len(checks) == 1 or after is None or after in checks)
        ]


def statement_of(audit: Audit, outcome: Outcome) -> Statement:
    found = audit.source_of(outcome)
    if found is None:
        return Statement()
    claim, file = found
    parts = claim.binders, claim.assume, claim.check
    scope, let = scopes_of(file)[claim.section], claim.let
    variables: Sequence[str] = ()
    with suppress(InputError, RecursionError), judging(file.access):  # the verdict has the error
        sentence = Sentence(claim, scope)
        let, variables = sentence.definitions(sentence.expressions()), sentence.variables
    binders, assume, check = ([_on_a_line(x.source) for x in part] for part in parts)
    texts = [*texts_in([x.source for x in let.values()]), *binders, *assume, *check]
    data = [
        (reading.request, recorded.table().table())
        for reading in _readings(outcome, texts, scope, file.access)
        for recorded in reading.tables
    ]
    own = frozenset(claim.let)
    return Statement(let, own, claim.quantifier, binders, assume, check, data, variables)


def _on_a_line(text: str) -> str:
    return text.replace("\n", " ").strip()


def _table_or_text(source: Source) -> str | Table:
    rows = source if type(source) is list else []
    is_matrix = {(type(row), len(row)) for row in rows} == {(list, len(rows and rows[0]))}
    if is_matrix and rows[0] and all(type(cell) is str for row in rows for cell in row):
        return Table(rows)
    return _on_a_line(one_line(source))


def _readings(
    outcome: Outcome, texts: Sequence[str], scope: Scope, access: Access
) -> Sequence[Reading]:
    """The tables as the certificate holds them. Without one, they are read again."""
    quoted = [text for text in texts if '"' in text or "'" in text]  # as a file's name is
    if not quoted or outcome.verdict == "error":
        return ()
    if outcome.certificate:
        return [from_data(Reading, each) for each in outcome.certificate.get("readings", ())]
    with judging(access) as run, metered(afresh=True):
        for text in quoted:
            with suppress(InputError, Undecided):
                for call in _table_calls(text):
                    evaluate(call, scope)
    return readings_of(run)


def _table_calls(source: str) -> Iterator[Written]:
    text, tree = parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("table", "loss_table"):
            yield Written(text_of(text, node))
