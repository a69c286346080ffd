"""What headings say: which axis holds the states, and which cells are counts or totals."""

import re
from collections.abc import Sequence

STATE_WORDS = {"state", "states", "label", "labels", "class", "hypothesis", "theta", "secret"}
# A first cell that is one of these is a heading. "Signal" and "True" could name a state.
CORNER_WORDS = {
    *STATE_WORDS,
    *("", "index", "name", "id", "unnamed: 0", "row labels"),
    *("truth", "actual", "y_true", "y_test", "true label", "true class", "actual class"),
    *("prediction", "predicted", "pred", "y_pred", "guess"),
}

INDEX = re.compile(r"|unnamed: 0(\.[0-9])?|index|id|no\.|nr\.?|#", re.I)
COUNT = re.compile(r"n|0|counts?|freq(uency)?|weights?|size", re.I)  # pandas' size() heads it 0
SHARE = re.compile(r"p|prob(ability)?|prop(ortion)?|likelihood|percent(age)?|pct|%", re.I)
LOSS = re.compile(r"loss|cost", re.I)

# These describe a row, and count nothing.
DETAIL = re.compile(r"year|date|epoch|fold|threshold|((mean|median)[ _.])?age|.*[ _.]id", re.I)

TOTAL = re.compile(r"((grand|row|column) )?totals?|all|overall", re.I)
_MARGIN = re.compile(
    r"(.*[ _.]|sub|row|col)?totals?([ _.:(].*)?|(row|col)?[ _]?sums?( of .*)?|all|overall|margin"
    r"|n|count|support|(sample )?size|trials|prior|prevalence|%"
    r"|precision|recall|(.*[ _.])?acc(uracy)?|sens(itivity)?|spec(ificity)?|[tf][pn]r|[pn]pv"
    r"|auc|iou|(error|hit|miss|alarm)[ _.]rate|f1?.(score|measure)|f1|(macro|weighted) avg"
    r"|summe|(ins)?gesamt|totaal|totale|suma|somme|\u03a3|\u2211|\u5408[\u8a08\u8ba1]",
    re.I,
)

# The first line with a word of the heading decides: a predicted label is a signal, and a true
# result is a state.
_ROLES = [
    (-2, "pred preds predict predicted prediction predictions ypred yhat hat guess estimated"),
    (-2, "estimate classified assigned reported decided"),
    (2, "true truth ytrue actual reference gold real target"),
    (-1, "signal signals result output observation decision action"),
    (1, " ".join(STATE_WORDS) + " disease condition input stimulus"),
    (-1, "test"),
]


def role(heading: str) -> int:
    """Positive if a heading speaks of states, negative if of signals, and otherwise 0."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.replace("y_test", "truth"))
    words = set(re.findall(r"[a-z]+", spaced.casefold()))
    return next((score for score, known in _ROLES if not words.isdisjoint(known.split())), 0)


def axis_role(title: str, names: Sequence[str] | None) -> int:
    """The role that all an axis's names share, as 'Test +' does, or its title's if stronger."""
    first = role(names[0]) if names else 0
    shared = first and all(role(name) * first > 0 for name in names or ())
    return max(first * shared, role(title), key=abs)


def named_as_margins(names: Sequence[str] | None) -> set[int]:
    """Which of these are headed as totals, sample sizes or scores."""
    if not names:
        return set()
    words = [(at, name) for at, name in enumerate(names) if not name.isdigit()]
    found = {at for at, name in words if _MARGIN.fullmatch(name)}
    shares = {at for at, name in words if "%" in name or "ercent" in name}
    found |= shares if len(names) - len(shares) > 1 else set()
    if names[-1].casefold() in ("mean", "average", "avg"):
        found.add(len(names) - 1)
    # N may be a letter, a no, a negative or a nucleotide, and ALL is a leukaemia.
    lettered = not {"y", "Y", "P", "m", "M", "G", "S"}.isdisjoint(names)
    return {at for at in found if names[at] != "ALL" and not (lettered and names[at] in "nN")}
