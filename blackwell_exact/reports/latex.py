"""An audit as a section for a paper: each claim, its verdict, and its proof or its witnesses."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import groupby
from textwrap import TextWrapper, dedent
from typing import Any

from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.errors import InputError, clipped
from blackwell_exact.language.syntax import Written, parse, text_of
from blackwell_exact.model.display import Table
from blackwell_exact.model.latex import latex_number, latex_text
from blackwell_exact.reports.documents import template
from blackwell_exact.reports.formulas import NOTATION, Typesetter
from blackwell_exact.reports.statements import LONGEST, Statement, statement_of
from blackwell_exact.theorems.prose import Step

FIRST_LINE = "% Written by blackwell audit --latex."
_MOST_GIVEN, _MOST_FOUND = 40, 16  # rows, and columns, of a definition and of a witness
_SPACES = {
    "all_experiments": "finite experiment",
    "all_garblings": "garbling",
    "all_priors": "prior",
    "all_problems": "finite decision problem",
    "all_variables": "finite random variable",
    "all_networks": "finite network",
    "all_representations": "representation",
}


def render_latex(audit: Audit) -> str:
    """The statements, proofs and witnesses, as a section for a paper.

    The file compiles by itself with pdflatex. A paper that loads amsmath, amssymb and graphicx
    can also input it.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from blackwell_exact.reports.latex import render_latex
    >>> result = bx.audit_text("claims: [{id: coin, check: risk(bsc(0)) <= 1/4}]")
    >>> "\\\\le \\\\frac{1}{4}" in render_latex(result)
    True
    """
    used: set[str] = set()
    setter_of = cache(lambda names: Typesetter(names, used))
    stems = dict(zip(map(id, audit), audit.certificate_names()))
    files = []
    for file, part in audit.by_file().items():
        statements = [statement_of(audit, outcome) for outcome in part]
        shared = _shared(statements)
        claims = [_Claim(x, each, shared, setter_of) for x, each in zip(part, statements)]
        setter = Typesetter(shared.let, used)
        files.append((file, list(_definitions(shared, setter)), claims))
    text = template("audit.tex.jinja", latex_text).render(
        first_line=FIRST_LINE,
        summary=audit.summary(),
        has_grids=any(outcome.grid for outcome in audit),
        notation=[meaning for word, meaning in NOTATION.items() if word in used],
        files=files,
        stem=lambda outcome: stems[id(outcome)],
    )
    # TeX reads lines of a limited length.
    fill = cache(TextWrapper(100, break_long_words=False, break_on_hyphens=False).fill)
    return "\n".join(map(fill, text.splitlines())) + "\n"


def _shared(statements: Sequence[Statement]) -> Statement:
    """The file's own definitions that are used, but for a name that it defines more than once."""
    meanings: dict[str, list[Written]] = defaultdict(list)
    for statement in statements:
        for name, written in statement.let.items():
            if name not in statement.own and written not in meanings[name]:
                meanings[name].append(written)
    if any(len(each) > 1 for each in meanings.values()) or len(statements) == 1:
        return Statement()
    pairs = sorted(meanings.items(), key=lambda pair: pair[1][0][1:])
    return Statement({name: written for name, (written,) in pairs})


def _definitions(statement: Statement, setter: Typesetter) -> Iterator[str]:
    for name, meaning in statement.definitions():
        if isinstance(meaning, str):
            yield rf"${setter.name(name)} :=$ {setter.math(meaning)}"
        else:
            matrix = _set(meaning, lambda cell: rf"\text{{{setter.math(cell)}}}")
            yield rf"${setter.name(name)} :=$ {matrix}"


def _set(table: Table, cell: Callable[[Any], str], most: int = _MOST_GIVEN) -> str:
    blocks = [
        rf"\bwfit{{\small {note}}}\par\nopagebreak " * bool(note) + rf"\bwfit{{${block}$}}"
        for note, block in table.latex_blocks(cell, most)
    ]
    is_cut = max(len(table.rows), len(table.rows[0])) > most
    return r" \par ".join([*blocks, *["The rest is left out."] * is_cut])


class _Claim:
    """The parts of a claim, each as LaTeX, for the template."""

    def __init__(
        self,
        outcome: Outcome,
        statement: Statement,
        shared: Statement,
        setter_of: Callable[[frozenset[str]], Typesetter],
    ) -> None:
        self.outcome, self.statement = outcome, statement
        looped = re.findall(r"\bfor (\w+) in\b", "\n".join([*statement.assume, *statement.check]))
        names = frozenset([*statement.let, *statement.variables, *looped, "z"])
        self._setter = setter = setter_of(names)
        self.says = clipped(" ".join(outcome.says.split()), LONGEST)
        self.binders = list(self._binders())
        self.assume = list(map(setter.math, statement.assume))
        self.check = list(map(setter.math, statement.check))
        own = {x: y for x, y in statement.let.items() if x in statement.own or x not in shared.let}
        self.definitions = list(_definitions(Statement(own), setter))
        self.data = [(setter.math(call), _set(x, latex_number)) for call, x in statement.data]
        self.lines = list(self._lines(statement.beyond(outcome.evidence.lines)))
        self.witnesses = [
            ("; ".join(map(setter.prose, captions)), _set(table, self._cell, _MOST_FOUND))
            for captions, table in outcome.witnesses
        ]

    def _cell(self, value: Any) -> str:
        if isinstance(value, Fraction | int):
            return latex_number(value)
        return rf"\text{{{self._setter.prose(str(value))}}}"

    def _binders(self) -> Iterator[str]:
        """Variables of one general space are named together, in words."""
        math, is_general = self._setter.math, self.statement.quantifier == "for_all"
        for (noun, details), group in groupby(self.statement.binders, self._space):
            if not noun:
                yield from map(math, group)
                continue
            names = [math(_member(binder)[0]) for binder in group]
            yield f"{noun}{'s' * (is_general or len(names) > 1)} {', '.join(names)}{details}"

    def _space(self, binder: str) -> tuple[str, str]:
        _, text, space = _member(binder)
        word = getattr(getattr(space, "func", None), "id", "")
        if word not in _SPACES:
            return "", ""

        def spelt(node: ast.expr) -> str:
            return self._setter.math(text_of(text, node))

        is_of = word in ("all_garblings", "all_representations")
        if len(space.args) > is_of:
            return "", ""
        details = [
            f"{latex_text(each.arg or '')} $=$ {spelt(each.value)}" for each in space.keywords
        ]
        of = "".join(
            f" {'of' if word == 'all_garblings' else 'for'} {spelt(x)}" for x in space.args
        )
        return _SPACES[word], of + f" ({', '.join(details)})" * bool(details)

    def _lines(self, lines: Sequence[str]) -> Iterator[tuple[int, str, str, str]]:
        """Each with its depth, its number and its reason if it is a step, and its text."""
        setter, is_quoted = self._setter, self.outcome.verdict in ("cited", "error")
        for is_table, group in groupby(lines, lambda x: not is_quoted and _has_columns(x)):
            if is_table:
                rows = list(group)
                yield min(map(_depth, rows)), "", self._tabular(rows), ""
                continue
            for line in group:
                if isinstance(line, Step):
                    said = setter.math(line.statement)
                    said = said if said[0] == "$" else setter.prose(line.statement)
                    yield line.depth, str(line.number), said, latex_text(line.reason)
                elif is_quoted:
                    yield 0, "", latex_text(clipped(line, LONGEST)), ""
                else:
                    how = setter.math if line.strip() in self.statement.check else setter.prose
                    yield _depth(line), "", how(line.strip()), ""

    def _tabular(self, lines: Sequence[str]) -> str:
        """Lines that spaces have aligned, cut where two or more spaces run through them all."""
        rows = dedent("\n".join(lines)).split("\n")
        width = max(map(len, rows))
        ink = "".join(
            "x" if "".join(x).strip() else " " for x in zip(*[r.ljust(width) for r in rows])
        )
        spans = [match.span() for match in re.finditer("x+(?: x+)*", ink)]
        cells = [[self._setter.prose(row[a:b].strip()) for a, b in spans] for row in rows]
        body = r" \\[1pt] ".join(f"{{}}{' & '.join(row)}" for row in cells)
        return (
            rf"\bwfit{{\begin{{tabular}}[t]{{@{{}}{'l' * len(spans)}@{{}}}}{body}\end{{tabular}}}}"
        )


def _has_columns(line: str) -> bool:
    return not isinstance(line, Step) and "  " in line.strip()


def _depth(line: str) -> int:
    return min((len(line) - len(line.lstrip())) // 2, 8)


def _member(binder: str) -> tuple[str, str, Any]:
    """For `x in space`: the name, the text that was parsed, and the space's tree."""
    with suppress(InputError):
        text, tree = parse(binder)
        match tree:
            case ast.Compare(left=ast.Name(id=name), ops=[ast.In()], comparators=[space]):
                return name, text, space
    return "", "", None
