"""A pair under every order: one table, and then the reasons that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log, log1p
from pathlib import Path

from blackwell_exact.information.ladder import ORDERS, Ladder, Unsettled, verdict_of
from blackwell_exact.kernel.numbers import printable, show
from blackwell_exact.kernel.reading import Json
from blackwell_exact.kernel.writing import to_data
from blackwell_exact.model.display import latex_paragraphs
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.latex import latex_text
from blackwell_exact.reports.comparison import note_lines
from blackwell_exact.results import Truth

WAYS = ("forward", "backward")


@dataclass(frozen=True)
class LadderReport:
    ladder: Ladder
    notes: Sequence[str]
    pair: tuple[Experiment, Experiment]

    @property
    def is_open(self) -> bool:
        return any(verdict_of(each) == "open" for pair in self.ladder.values() for each in pair)

    def save(self, folder: Path) -> None:
        for name, answers in self.ladder.items():
            for way, answer in zip(WAYS, answers):
                if isinstance(answer, Truth):
                    answer.save(folder / f"{name}-{way}.json")

    def text(self) -> str:
        meanings = ["A >= B means", *[ORDERS[name].meaning for name in self.ladder]]
        table = map("   ".join, zip(self.ladder.table().text().splitlines(), meanings))
        return "\n\n".join(
            ["\n".join(table), self._privacy(), *map(repr, self.ladder.denials()), *self._closing()]
        )

    def latex(self) -> str:
        table, line = self.ladder.table(), r" \\ \hline" + "\n"
        headings = ["order", *(table.top or ()), "A >= B means"]
        rows = [[x, *row, ORDERS[x].meaning] for x, row in zip(self.ladder, table.rows)]
        body = line.join(" & ".join(map(_cell, row)) for row in [headings, *rows])
        columns = "".join(f"p{{{share}\\linewidth}}" for share in (0.27, 0.14, 0.14, 0.3))
        tabular = f"\\noindent\\begin{{tabular}}{{@{{}}{columns}@{{}}}}\n{body}\n\\end{{tabular}}"
        privacy = latex_text(self._privacy())
        denials = [latex_paragraphs(x.summary(), x.tables()) for x in self.ladder.denials()]
        closing = map(latex_text, self._closing())
        return "\n\n".join([tabular, rf"\medskip {privacy}", *denials, *closing])

    def data(self) -> dict[str, Json]:
        orders = {name: dict(zip(WAYS, map(_data, pair))) for name, pair in self.ladder.items()}
        first, second = self.ladder.names
        return {
            "first": first,
            "second": second,
            "orders": orders,
            "greatest_ratios": [to_data(_greatest_ratio(each)) for each in self.pair],
            "notes": list(self.notes),
        }

    def _privacy(self) -> str:
        levels = []
        for name, ratio in zip(self.ladder.names, map(_greatest_ratio, self.pair)):
            if ratio is None:
                levels.append(f"{name} has no finite epsilon")
            else:
                epsilon = (
                    log1p(ratio - 1) if ratio < 2 else log(ratio.numerator) - log(ratio.denominator)
                )
                levels.append(f"{name} has epsilon = ln({show(ratio)}), about {epsilon:#.4g}")
        return (
            "Only where A dominates B is B at least as private against every attacker.\n"
            f"In pure differential privacy between any two states, {'; '.join(levels)}."
        )

    def _closing(self) -> list[str]:
        reasons = {
            f"{name} is {answer.verdict}": printable(answer.reason)
            for name, answers in self.ladder.items()
            for answer in answers[::-1]
            if isinstance(answer, Unsettled)
        }
        lines = "\n".join(f"{subject}: {reason}." for subject, reason in reasons.items())
        return [*filter(None, [lines]), *note_lines(self.notes)]


def _cell(text: str) -> str:
    """The columns are narrow, so a long name of the user's may break."""
    shown = latex_text(
        text.replace(" >= ", " \N{GREATER-THAN OR EQUAL TO} "), 30 if text in ORDERS else 10
    )
    return rf"\parbox[t]{{\linewidth}}{{\raggedright\strut {shown}\strut}}"


def _greatest_ratio(experiment: Experiment) -> Fraction | None:
    """Of one signal's probabilities in two states. None if a signal rules some state out."""
    ends = [(max(column), min(column)) for column in zip(*experiment) if any(column)]
    return max(Fraction(high) / low for high, low in ends) if all(x for _, x in ends) else None


def _data(answer: Truth | Unsettled) -> Json:
    if isinstance(answer, Unsettled):
        return {"verdict": answer.verdict, "reason": answer.reason, "certificate": None}
    found = {"verdict": verdict_of(answer), "reason": answer.summary()}
    return found | {"certificate": answer.certificate}
