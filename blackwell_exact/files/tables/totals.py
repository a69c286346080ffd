"""Rows and columns of totals, which would pass for states and signals."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.cells import total
from blackwell_exact.files.tables.grid import Block, TableOptions, either
from blackwell_exact.files.tables.headings import DETAIL, TOTAL, named_as_margins
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.model.names import Names

Line = Sequence[Fraction | int]
Margins = dict[int, str]  # where each stands, and the reason to doubt that it is one, if any


def without_totals(block: Block, options: TableOptions, losses: bool, notes: list[str]) -> Block:
    """The block, whose rows are states, less its margins. Refuses what may or may not be one."""
    if options.totals is False:
        return block
    rows, side, top, places, across, _ = block
    named_rows = named_as_margins(side)
    body = [row for at, row in enumerate(rows) if at not in named_rows]
    columns = _marginal_columns(body, top, options.counts, losses)
    if options.counts and top and not losses:
        columns = _details(top) | _tallies(rows, side, top) | columns

    def inner() -> Iterator[Line]:
        return (column for at, column in enumerate(zip(*rows)) if at not in columns)

    states = _named(inner(), named_rows, losses)
    for at in states:
        if side and TOTAL.fullmatch(side[at]) and not losses and _is_pooled(inner(), at, states):
            states[at] = ""
    if options.counts and not losses:
        states |= _unnamed(inner(), len(rows), states, side)
    if len(states) == len(rows) or len(columns) == len(rows[0]):
        raise InputError("there are only totals and scores here; give counts of the signals")
    for found, where, names in ((states, places, side), (columns, across, top)):
        for at, doubt in found.items():
            place = where[at] + (f" ({names[at]!r})" if names else "")
            if doubt and not options.totals:
                raise InputError(f"{place} {doubt}; to skip it or keep it, {either('totals')}")
            notes.append(f"skipped as totals: {place}")
    for skipped in (states, columns) if states or columns else ():
        block = block.taken([at for at in range(len(block.rows)) if at not in skipped]).transposed()
    return block


def _marginal_columns(rows: Sequence[Line], names: Names, counts: bool, losses: bool) -> Margins:
    laws = not (counts or losses)
    if laws and rows and total(rows[0]) == 1:  # every column is needed
        return {}
    found = _named(rows, named_as_margins(names), losses)
    if losses:  # one action's loss is often the sum of the others'
        return found
    sums = _unnamed(rows, len(rows[0]) if rows else 0, found, names)
    if laws:  # only a column of ones leaves laws behind
        return found | {at: "" for at in sums if all(row[at] == 1 for row in rows)}
    return found | sums or _rates(rows)


def _named(lines: Iterable[Line], named: set[int], losses: bool) -> Margins:
    unlike = set()
    for line in lines if named else ():
        others = [entry for at, entry in enumerate(line) if at not in named]
        rest = total(others)
        # Beside shares that add up already, a total is the size of the sample.
        shares = len(others) > 1 and any(_about(rest, whole, others) for whole in (1, 100))
        if losses or not shares:
            unlike |= {at for at in named if not _about(rest, line[at], others)}
    doubt = "is named like a total or a score, but is not the sum of the others"
    return {at: doubt * (at in unlike) for at in sorted(named)}


def _unnamed(lines: Iterable[Line], length: int, named: Margins, names: Names) -> Margins:
    """The one place where every line has the sum of its other entries, if no total is known."""
    sums = [at for at in range(length) if at not in named]
    if len(sums) < 3 or (named and not any(named.values())):
        return {}
    for line in lines:
        numerators, one = common_denominator(line)
        whole = sum(numerators) - sum(numerators[at] for at in named)
        near = [at for at in sums if abs(2 * numerators[at] - whole) * 40 <= whole]  # a quick test
        sums = [at for at in near if _about(Fraction(whole, one) - line[at], line[at], line)]
        if not sums:
            return {}
    if sums[1:]:  # two equal entries are each the sum of the others
        return {}
    return {sums[0]: "" if names and not names[sums[0]] else "equals the sum of the others"}


def _about(found: Fraction, stated: Fraction | int, parts: Line) -> bool:
    """Equal, or within 2% if the parts may have been rounded."""
    rounded = stated == 100 or any(part.denominator > 1 for part in parts)
    return found == stated or (rounded and abs(found - stated) * 50 <= abs(Fraction(stated)))


def _rates(rows: Sequence[Line]) -> Margins:
    """Columns of numbers below 1, beside at least as many columns of whole counts."""
    broken: set[int] = set()
    for row in (row for row in rows if Fraction in set(map(type, row))):
        broken |= {at for at, entry in enumerate(row) if entry.denominator > 1}
        if len(row) - len(broken) < max(len(broken), 2) or any(row[at] > 1 for at in broken):
            return {}
    counted = broken and any(entry > 1 for row in rows for entry in row)
    doubt = "holds fractions among whole counts, so it could be a score"
    return dict.fromkeys(sorted(broken), doubt) if counted else {}


def _details(names: Sequence[str]) -> Margins:
    doubt = "is named like a detail of the row, not like a signal"
    return {at: doubt for at, name in enumerate(names) if DETAIL.fullmatch(name)}


def _tallies(rows: Sequence[Line], states: Names, signals: Sequence[str]) -> Margins:
    """Columns beside a confusion matrix that hold each row's hits or errors, or their share."""
    place = {name: at for at, name in enumerate(signals)}
    classes = [(place[name], row) for name, row in zip(states or (), rows) if name in place]
    others = set(place.values()) - {at for at, _ in classes}
    # Among many other columns it is no confusion matrix, and some would match by chance.
    if len(classes) < 2 or not 0 < len(others) <= max(10, len(classes)):
        return {}
    tallies = []
    for own, row in classes:
        hits, size = row[own], sum(row[at] for at, _ in classes)
        percent = Fraction(100 * hits, size or 1)
        tallies.append((hits, size - hits, round(percent), round(100 - percent)))
    known = {tally for tally in zip(*tallies) if any(tally)}
    doubt = "equals each row's hits or errors, so it could be a score"
    return {at: doubt for at in sorted(others) if tuple(row[at] for _, row in classes) in known}


def _is_pooled(columns: Iterable[Line], place: int, margins: Margins) -> bool:
    """Under rows of shares, a row of totals is their mixture."""
    for column in columns:
        others = [entry for at, entry in enumerate(column) if at not in margins]
        gaps = [Fraction(column[place] - entry) for entry in others]
        if len(gaps) < 2 or min(gaps) > 0 or max(gaps) < 0:
            return False
    return True
