"""Where sizes are given, the entries of a sentence's matrices are its unknowns. This is trusted."""

import ast
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.rules.terms import UNIFORM, Term, make, number, signals_of, text
from blackwell_exact.language.translation import Translator

Grid = Sequence[Sequence[Term]]


class EntryTranslator(Translator):
    """It reads entries, and spells out in them the words that are linear in each of some cases."""

    def grid(self, term: Term) -> Grid:
        """An experiment's rows, or a prior as one row."""
        is_prior = term.sort == "prior"
        if term.word == "given" and (is_prior or term.sort == "experiment"):
            value = self.values[term]
            return [list(map(number, row)) for row in ([value] if is_prior else value)]
        if term.word == "@":
            return self._product(*map(self.grid, term.parts))
        sizes = [number(1), term.states] if is_prior else [term.states, signals_of(term)]
        height, width = (getattr(size, "label", None) for size in sizes)
        if (
            term.word != "variable"
            or term.sort == "problem"
            or {type(height), type(width)} != {int}
        ):
            raise Undecided(f"{text(term)} is no experiment or prior whose sizes are all given")
        if term not in self.unknowns:
            assert height and width
            spend(100 * height * width)
            place = ("{1}" if is_prior else "{}, {}").format
            self.unknowns[term] = [
                [
                    Term("entry", "number", label=f"{term.label}[{place(s, x)}]")
                    for x in range(width)
                ]
                for s in range(height)
            ]
        return self.unknowns[term]

    def _product(self, left: Grid, right: Grid) -> Grid:
        return [[self._dot(row, column) for column in zip(*right)] for row in left]

    def _dot(self, row: Sequence[Term], column: Sequence[Term]) -> Term:
        pairs = [(b, a) if b.word == "number" else (a, b) for a, b in zip(row, column)]
        parts = [
            b if a.label == 1 else self.make("*", a, b) for a, b in pairs if a.label != 0 != b.label
        ]
        return self.make("+", *parts) if parts[1:] else (parts or [number(0)])[0]

    def _cells(self, node: ast.expr) -> Any:
        """An entry, a row or all the rows."""
        if not isinstance(node, ast.Subscript):
            term = self.read(node)
            return self.grid(term)[0] if term.sort == "prior" else self.grid(term)
        found = self._cells(node.value)
        for part in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
            index = self.read(part).label
            if (
                type(found) is Term
                or type(index) is not int
                or not -len(found) <= index < len(found)
            ):
                raise Undecided(f"there is no entry {self.source(node)}")
            found = found[index]
        return found

    def entry(self, node: ast.Subscript) -> Term:
        found = self._cells(node)
        return found if type(found) is Term else self.read(self.refuse(node))

    def items(self, node: ast.expr, fold: str) -> list[Term]:
        if not isinstance(node, ast.Subscript | ast.Name):
            return super().items(node, fold)
        row = self._cells(node)
        return list(row) if type(row) is not Term and type(row[0]) is Term else self.refuse(node)

    def _Compare(self, node: ast.Compare) -> Term:
        if list(map(type, node.ops)) != [ast.Eq]:
            return super()._Compare(node)
        left, right = self.read(node.left), self.read(node.comparators[0])
        if left.sort == right.sort == "experiment":
            if (left.states, signals_of(left)) != (right.states, signals_of(right)):
                self.refuse(node)
            return self._equal(self.grid(left), self.grid(right))
        return self.make("==", left, right)

    def _equal(self, left: Grid, right: Grid) -> Term:
        return make("and", *[make("==", *pair) for a, b in zip(left, right) for pair in zip(a, b)])

    def _Call(self, node: ast.Call) -> Term:
        term = super()._Call(node)
        if (unfolded := self._unfolded(term)).parts and unfolded is not term:
            self.written.setdefault(unfolded, text(term, self.written))
        return unfolded

    def _unfolded(self, term: Term) -> Term:
        if term.word == "risk":
            return self._risk(self.grid(term.parts[0]), term.parts[1])
        if term.word == "value_of_information":
            rows, problem = self.grid(term.parts[0]), term.parts[1]
            blind = self._risk([[number(1)]] * len(rows), problem)
            return self.make("-", blind, self._risk(rows, problem))
        if term.word == "hockey_stick":
            columns, gamma = zip(*self.grid(term.parts[0])), term.parts[1]
            excesses = [self.make("-", p, self.make("*", gamma, q)) for p, q in columns]
            return self.make("+", *[self.make("max", number(0), each) for each in excesses])
        if term.word == "dominates" and not self.to_show:  # so there is a garbling: name it
            P, Q = term.parts
            name = f"(garbling {len(self.inner) + 1})"
            K = Term("variable", "experiment", (), name, signals_of(P), signals_of(Q))
            self.inner[name] = K
            return self._equal(self._product(self.grid(P), self.grid(K)), self.grid(Q))
        return term

    def _risk(self, rows: Grid, problem: Term) -> Term:
        """After each signal, the least over actions of the sum of prior x chance x loss."""
        states = range(len(rows))
        loss: Any = [[int(state != guess) for guess in states] for state in states]
        if problem.word == "given" and problem.sort == "problem":
            loss = self.values[problem].loss
            prior: Sequence[Term] = list(map(number, self.values[problem].prior))
        elif problem == UNIFORM:
            prior = [number(Fraction(1, len(rows)))] * len(rows)
        else:
            (prior,) = self.grid(problem)
        weighted = [[self._dot([p], [number(x)]) for x in row] for p, row in zip(prior, loss)]
        costs = self._product(list(zip(*rows)), weighted)
        return self.make("+", *[self.make("min", *each) for each in costs])
