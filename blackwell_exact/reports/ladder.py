"""A pair under every order: one table, and then the reasons that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from blackwell_exact.information.ladder import ORDERS, Ladder, Unsettled, verdict_of
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.reading import Json
from blackwell_exact.model.display import latex_text
from blackwell_exact.reports.comparison import note_lines
from blackwell_exact.results import Truth

WAYS = ("forward", "backward")


@dataclass(frozen=True)
class LadderReport:
    ladder: Ladder
    notes: Sequence[str]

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
        return "\n\n".join(["\n".join(table), *map(repr, self.ladder.denials()), *self._closing()])

    def latex(self) -> str:
        denials = [each.to_latex() for each in self.ladder.denials()]
        closing = map(latex_text, self._closing())
        return "\n\n".join([f"\\[{self.ladder.table().latex()}\\]", *denials, *closing])

    def data(self) -> dict[str, Json]:
        orders = {name: dict(zip(WAYS, map(_data, pair))) for name, pair in self.ladder.items()}
        first, second = self.ladder.names
        return {"first": first, "second": second, "orders": orders, "notes": list(self.notes)}

    def _closing(self) -> list[str]:
        reasons = {
            f"{name} is {answer.verdict}": printable(answer.reason)
            for name, answers in self.ladder.items()
            for answer in answers[::-1]
            if isinstance(answer, Unsettled)
        }
        lines = "\n".join(f"{subject}: {reason}." for subject, reason in reasons.items())
        return [*filter(None, [lines]), *note_lines(self.notes)]


def _data(answer: Truth | Unsettled) -> Json:
    if isinstance(answer, Unsettled):
        return {"verdict": answer.verdict, "reason": answer.reason, "certificate": None}
    found = {"verdict": verdict_of(answer), "reason": answer.summary()}
    return found | {"certificate": answer.certificate}
