"""A proof as numbered steps, each with its reason."""

from collections.abc import Sequence
from typing import Any

from blackwell_exact.kernel.rules.derivations import OPPOSITE, Bound, Cases, Condition
from blackwell_exact.kernel.rules.laws import LAWS
from blackwell_exact.kernel.rules.terms import COMPARISONS, Term, text
from blackwell_exact.theorems.cases import Node, Proof, Split, cited

MOST_STEPS = 40


def _listed(numbers: Sequence[Any]) -> str:
    *most, last = map(str, numbers)
    return f"{', '.join(most)} and {last}" if most else last


def leaves(node: Node) -> int:
    return sum(map(leaves, node.children)) if isinstance(node, Split) else 1


def _because(law: str) -> str:
    source = LAWS[law].source
    return f"since {law}" + f" ({source})" * source[-1].isdigit()


def _outline(proof: Proof) -> str:
    laws = "; ".join(dict.fromkeys(each.law for each in proof.instances))
    used = f" and {len(proof.instances):,} instances of laws ({laws})" * bool(laws)
    cases = f", in each of {leaves(proof.tree):,} cases" * isinstance(proof.tree, Split)
    return f"by a weighted sum of the assumptions{used}{cases}; the certificate lists them"


class Writer:
    """`lines` holds the steps of all the proofs that it is given, numbered in one run."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._count = 0
        self._stated: dict[str, int] = {}  # the steps that hold under the assumptions alone

    def write(self, proof: Proof) -> None:
        goal, before = proof.goal, (list(self.lines), self._count, dict(self._stated))
        self._start(proof)
        equation = self._said(Term("==", "truth", goal.conclusion.parts)) if goal.is_half else ""
        if equation in self._own:
            return
        is_by_cases = leaves(proof.tree) > (2 if goal.reader.unknowns else MOST_STEPS)
        if not is_by_cases:
            self._follow(proof.tree, "")
        if is_by_cases or self._count - before[1] > MOST_STEPS:
            self.lines, self._count, self._stated = before
            self._step("", self._conclusion, _outline(proof))
        elif self._own.get(equation) == self._count - 1 > 0 and not self._is_supposed_false:
            self._count -= bool(self.lines.pop())
        if goal.is_half:
            self._join_directions(goal.conclusion)

    def _start(self, proof: Proof) -> None:
        goal, denial = proof.goal, proof.goal.denial()[-1]
        reasons = {each.statement: _because(each.law) for each in proof.instances}
        reasons |= dict.fromkeys(goal.premises, "assumed") | dict.fromkeys(
            goal.supposed, "supposed"
        )
        for each in goal.reader.background():
            reasons[each] = "by evaluation" if each.parts[0].word == "given" else "as probabilities"
        reasons[denial] = "supposed, for a contradiction"
        self._reasons = {
            id(x): why for term, why in reasons.items() for x in proof.conditions(term)
        }
        self._denied, self._is_supposed_false = set(map(id, proof.conditions(denial))), False
        self._numbers: dict[int, int] = {}
        self._own = dict(self._stated) if goal.supposed else self._stated
        self._written = goal.reader.written
        self._conclusion = self._said(goal.conclusion)

    def _said(self, term: Term, truth: bool = True) -> str:
        if term.word == "not":
            return self._said(term.parts[0], not truth)
        if term.word not in COMPARISONS:
            return text(term if truth else Term("not", "truth", [term]), self._written)
        word, (left, right) = term.word if truth else OPPOSITE[term.word], term.parts
        if left.word == "mutual_information" and left.parts[0] == left.parts[1]:
            left = Term("entropy", "number", left.parts[1:])
        return text(Term(word, "truth", [left, right]), self._written)

    def _all(self, given: Sequence[Condition]) -> str:
        return " and ".join(dict.fromkeys(map(self._one, given)))

    def _one(self, condition: Condition) -> str:
        if isinstance(condition, Bound):
            return self._said(condition.term, condition.truth)
        return f"({' or '.join(map(self._all, condition.alternatives))})"

    def _join_directions(self, conclusion: Term) -> None:
        """Where both halves of an equation follow in one way, they make one step."""
        if conclusion.word == ">=" and self.lines[1:]:
            half, whole = (self._said(Term(x, "truth", conclusion.parts)) for x in ("<=", "=="))
            reason = self.lines[-1].removeprefix(f"{self._count}. {self._conclusion}")
            if self.lines[-2] == f"{self._count - 1}. {half}{reason}":
                self._count -= 1
                self.lines[-2:] = [f"{self._count}. {whole}{reason}"]

    def _step(self, indent: str, statement: str, reason: str) -> int:
        self._count += 1
        self.lines.append(f"{indent}{self._count}. {statement}   [{reason}]")
        return self._count

    def _number(self, condition: Condition, indent: str) -> int:
        """A premise or a law gets its step when it is first used."""
        if id(condition) in self._numbers:
            return self._numbers[id(condition)]
        statement = self._one(condition)
        statement = statement[1:-1] if isinstance(condition, Cases) else statement
        if statement in self._own:
            return self._own[statement]
        number = self._step(indent, statement, self._reason(condition))
        if id(condition) in self._denied:
            self._own, self._is_supposed_false = dict(self._own), True
        self._own[statement] = number
        return number

    def _reason(self, condition: Condition) -> str:
        return self._reasons.get(id(condition), "by the meaning of min and max")

    def _cite(self, nodes: Sequence[Node], apart: set[int], indent: str) -> list[str]:
        """The steps that these contradictions add up, with any weights that matter."""
        found: dict[int, str] = {}
        for node in nodes:
            pairs: Any = node
            unit = min([w for x, w in pairs if id(x) in apart] or [1])
            for bound, weight in pairs:
                if id(bound) not in apart:
                    number = self._number(bound, indent)
                    is_number = (bound.term,) not in bound.sum
                    is_scaled = weight != unit and len(nodes) == 1 and is_number
                    found[number] = f"{number}" + f" (times {weight / unit})" * is_scaled
        return [found[number] for number in sorted(found)]

    def _follow(self, node: Node, indent: str) -> None:
        if not isinstance(node, Split):
            return self._close([node], self._denied, indent)
        pairs = list(zip(node.cases.alternatives, node.children))
        inside = {id(x) for alternative, _ in pairs for x in alternative}
        further = [pair for pair in pairs if isinstance(pair[1], Split)]
        if id(node.cases) in self._denied and not further:
            return self._close(node.children, self._denied | inside, indent)
        if not further:
            further = ([x for x in pairs if cited(x[1]) & self._denied] or pairs)[-1:]
        if len(further) > 1:
            return self._cases(node, indent)
        self._draw(node, further[0], inside, indent)
        return self._follow(further[0][1], indent)

    def _draw(self, node: Split, kept: Any, inside: set[int], indent: str) -> None:
        """Every other alternative closes at once, so this one holds."""
        alternative, child = kept
        steps = self._cite([x for x in node.children if x is not child], inside, indent)
        reason = self._reason(node.cases)
        if not reason.startswith(("since", "by")) or id(node.cases) in self._numbers:
            steps, reason = [*steps, str(self._number(node.cases, indent))], ""
        used = [x for x in alternative if id(x) in cited(child)]
        reasons = [f"from {_listed(steps)}" if steps else "", reason]
        number = self._step(indent, self._all(used), ", ".join(filter(None, reasons)))
        self._numbers |= dict.fromkeys(map(id, used), number)
        self._own.setdefault(self._all(used), number)

    def _cases(self, node: Split, indent: str) -> None:
        number = self._number(node.cases, indent)
        for alternative, child in zip(node.cases.alternatives, node.children):
            case = self._step(indent, f"Case: {self._all(alternative)}", f"from {number}")
            self._numbers |= dict.fromkeys(map(id, alternative), case)
            outer, self._own = self._own, dict(self._own)
            self._follow(child, indent + "   ")
            self._own = outer

    def _close(self, nodes: Sequence[Node], denied: set[int], indent: str) -> None:
        is_direct = len(self._denied) == 1 and any(cited(node) & denied for node in nodes)
        steps = self._cite(nodes, denied if is_direct else set(), indent)
        reason = f"from {_listed(steps)}" if steps else "since both sides expand to the same sum"
        if not is_direct and indent and not self._is_supposed_false:
            self._step(indent, "This case is impossible", reason)
        elif not is_direct or self._is_supposed_false:
            self._step(indent, self._conclusion, f"by contradiction, {reason}")
        elif steps != [str(self._count)] or f". {self._conclusion}   [" not in self.lines[-1]:
            self._step(indent, self._conclusion, reason)
