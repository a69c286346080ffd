"""A proof as numbered steps, each with its reason."""

from collections.abc import Sequence
from typing import Any

from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.derivations import OPPOSITE, Bound, Cases, Condition
from blackwell_exact.kernel.rules.laws import LAWS
from blackwell_exact.kernel.rules.terms import COMPARISONS, Term, text
from blackwell_exact.theorems.cases import Node, Proof, Split, cited

MOST_STEPS = 40


class Step(str):
    """A line of a proof, which keeps its parts for reports that typeset them."""

    depth: int
    number: int
    statement: str
    reason: str

    @classmethod
    def of(cls, depth: int, number: int, statement: str, reason: str) -> "Step":
        step = cls(f"{'   ' * depth}{number}. {statement}   [{reason}]")
        step.depth, step.number, step.statement, step.reason = depth, number, statement, reason
        return step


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
        self.lines: list[Step] = []
        self._stated: dict[str, int] = {}  # the steps that hold under the assumptions alone

    def write(self, proof: Proof) -> None:
        goal, before = proof.goal, (list(self.lines), dict(self._stated))
        self._start(proof)
        equation = self._said(Term("==", "truth", goal.conclusion.parts)) if goal.is_half else ""
        if equation in self._own:
            return
        is_by_cases = leaves(proof.tree) > (2 if goal.reader.unknowns else MOST_STEPS)
        if not is_by_cases:
            self._follow(proof.tree, 0)
        if is_by_cases or len(self.lines) - len(before[0]) > MOST_STEPS:
            self.lines, self._stated = before
            self._step(0, self._conclusion, _outline(proof))
        elif self._own.get(equation) == len(self.lines) - 1 > 0 and not self._is_supposed_false:
            self.lines.pop()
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
        self._given = {id(x) for term in goal.denial() for x in proof.conditions(term)}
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
        """The second half of an equation ends by stating it, in one step if both follow alike."""
        half, whole = (self._said(Term(x, "truth", conclusion.parts)) for x in ("<=", "=="))
        firsts = [step for step in self.lines if step.statement == half and not step.depth]
        if conclusion.word != ">=" or not firsts or self.lines[-1].statement != self._conclusion:
            return
        first, last = firsts[-1], self.lines[-1]
        if last.depth or self._is_supposed_false:
            return
        if first.number == last.number - 1 and first.reason == last.reason:
            self.lines[-2:] = [Step.of(0, first.number, whole, last.reason)]
        elif last.reason == f"from {last.number - 1}":  # which only turned that step round
            reason = f"from {first.number} and {last.number - 1}"
            self.lines[-1] = Step.of(0, last.number, whole, reason)
        else:
            self._step(0, whole, f"from {first.number} and {last.number}")

    def _step(self, depth: int, statement: str, reason: str) -> int:
        self.lines.append(Step.of(depth, len(self.lines) + 1, statement, reason))
        return len(self.lines)

    def _number(self, condition: Condition, depth: int) -> int:
        """A premise or a law gets its step when it is first used."""
        if id(condition) in self._numbers:
            return self._numbers[id(condition)]
        statement = self._one(condition)
        statement = statement[1:-1] if isinstance(condition, Cases) else statement
        if statement in self._own:
            return self._own[statement]
        number = self._step(depth, statement, self._reason(condition))
        if id(condition) in self._denied:
            self._own, self._is_supposed_false = dict(self._own), True
        self._own[statement] = number
        return number

    def _reason(self, condition: Condition) -> str:
        return self._reasons.get(id(condition), "by the meaning of min and max")

    def _cite(self, nodes: Sequence[Node], apart: set[int], depth: int) -> list[str]:
        """The steps that these contradictions add up, with any weights that matter."""
        found: dict[int, str] = {}
        for node in nodes:
            pairs: Any = node
            unit = min([w for x, w in pairs if id(x) in apart] or [1])
            for bound, weight in pairs:
                if id(bound) not in apart:
                    number = self._number(bound, depth)
                    is_number = (bound.term,) not in bound.sum
                    is_scaled = weight != unit and len(nodes) == 1 and is_number
                    found[number] = f"{number}" + f" (times {show(weight / unit)})" * is_scaled
        return [found[number] for number in sorted(found)]

    def _follow(self, node: Node, depth: int) -> None:
        if not isinstance(node, Split):
            return self._close([node], self._denied, depth)
        pairs = list(zip(node.cases.alternatives, node.children))
        inside = {id(x) for alternative, _ in pairs for x in alternative}
        further = [pair for pair in pairs if isinstance(pair[1], Split)]
        if id(node.cases) in self._denied and not further:
            return self._close(node.children, self._denied | inside, depth)
        if not further:
            further = ([x for x in pairs if cited(x[1]) & self._denied] or pairs)[-1:]
        if len(further) > 1:
            return self._cases(node, depth)
        self._draw(node, further[0], inside, depth)
        return self._follow(further[0][1], depth)

    def _draw(self, node: Split, kept: Any, inside: set[int], depth: int) -> None:
        """Every other alternative closes at once, so this one holds."""
        alternative, child = kept
        steps = self._cite([x for x in node.children if x is not child], inside, depth)
        reason = self._reason(node.cases)
        if id(node.cases) in self._given or id(node.cases) in self._numbers:
            steps, reason = [*steps, str(self._number(node.cases, depth))], ""
        used = [x for x in alternative if id(x) in cited(child)]
        reasons = [f"from {_listed(steps)}" if steps else "", reason]
        number = self._step(depth, self._all(used), ", ".join(filter(None, reasons)))
        self._numbers |= dict.fromkeys(map(id, used), number)
        self._own.setdefault(self._all(used), number)

    def _cases(self, node: Split, depth: int) -> None:
        number = self._number(node.cases, depth)
        for alternative, child in zip(node.cases.alternatives, node.children):
            case = self._step(depth, f"Case: {self._all(alternative)}", f"from {number}")
            self._numbers |= dict.fromkeys(map(id, alternative), case)
            outer, self._own = self._own, dict(self._own)
            self._follow(child, depth + 1)
            self._own = outer

    def _close(self, nodes: Sequence[Node], denied: set[int], depth: int) -> None:
        is_direct = len(self._denied) == 1 and any(cited(node) & denied for node in nodes)
        steps = self._cite(nodes, denied if is_direct else set(), depth)
        reason = f"from {_listed(steps)}" if steps else "since both sides expand to the same sum"
        if not is_direct and depth and not self._is_supposed_false:
            self._step(depth, "This case is impossible", reason)
        elif not is_direct or self._is_supposed_false:
            self._step(depth, self._conclusion, f"by contradiction, {reason}")
        elif steps != [str(len(self.lines))] or self.lines[-1].statement != self._conclusion:
            self._step(depth, self._conclusion, reason)
