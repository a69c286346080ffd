"""Matrices as papers and programs print them: in LaTeX, in brackets, or in wrapped blocks."""

import re
from collections.abc import Iterable

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import Grid

_SEVERAL = "there is more than one table here; keep one in each file"
_FORMULA = "the matrix is part of a formula ({}), which is not worked out; write the result alone"

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"  # braces, nested three deep
_OPTION = r"(?:\s*+\[[^\[\]]*+\])?"
_BEGIN = re.compile(
    rf"\\begin\{{(?:(?P<matrix>[pbBvV]?(?:small|Nice)?[mM]atrix\*?)\}}(?:\[[lcr]\])?"
    rf"|(?P<table>tabular[xy*]?|longtable|array|tblr|NiceTabular)\}}(?:{_OPTION}\s*+{_GROUP}"
    rf"(?:(?<=[hmnt]\}}){_GROUP})?))"  # a width, such as \textwidth or 8cm, precedes the columns
)
_BREAK = re.compile(r"\\\\\*?(?:\s*+\[-?[0-9.]++\s*+[a-z]{2}\])?|\\cr\b|\\tabularnewline")
_SPAN = re.compile(rf"\s*+\\multicolumn\{{([0-9]{{1,2}})\}}\s*+{_GROUP}")
_RULES = re.compile(
    rf"\\(?:(?:top|mid|bottom)rule|hline|hdashline|addlinespace)\b{_OPTION}"
    rf"|\\(?:cmidrule(?:\(\w*+\))?|cline|hhline|noalign|rowcolor{_OPTION}|caption|label){_GROUP}"
)
_STACKED = re.compile(rf"\\(?:makecell|shortstack|thead){_OPTION}({_GROUP})")
_ARGUMENT = rf"\s*+({_GROUP}|[0-9])"
_MARKUP = [  # in the order in which it is replaced
    (re.compile(pattern), plain)
    for pattern, plain in [
        (rf"\\multirow{_OPTION}{_GROUP}(?:{_GROUP}|\*)", ""),
        (rf"\\(?:rotatebox|(?:cell|text)?color|[hv]?phantom|hspace\*?){_OPTION}{_GROUP}", ""),
        (rf"\\(?:diag|backslash)box{_OPTION}({_GROUP})({_GROUP})", r"\1\\backslash \2"),
        # The brackets keep 1\frac12 from becoming 11/2.
        (rf"\\(?:[dtsc]?|nice)frac{_ARGUMENT}{_ARGUMENT}", r"(\1/\2)"),
        (r"\{([0-9.]++)\s*+\\over\b\s*+([0-9.]++)\}", r"(\1/\2)"),
        (r"(?<![/0-9.])([0-9.]++)\s*+\\(?:times|cdot)\s*+10\^\{?(-?[0-9]++)\}?", r"\1e\2"),
        (r"(?<![0-9.])10\^\{(-?[0-9]++)\}", r"1e\1"),
        (r"\\(?:(?:text|math)(?:bf|it|rm|sf|tt|sc)?|bf|it|em|rm|bfseries|itshape|emph|bm)\b", ""),
        (r"\\(?:boldsymbol|underline|num|mbox|displaystyle|small|quad)\b", ""),
        (r"\\[,;:! ]|~", " "),
        (r"\\[()]|[${}]", ""),
        (r"\\[lcvd]?dots\b", "..."),
        (r"\\(?!(?:text)?backslash|setminus)", ""),
        (r"(?<=\\)(?:(?:text)?backslash|setminus)", ""),
    ]
]

_COMMENT = re.compile(r"(?:#|(?<![0-9\\])%).*")
_WRAPPED_NUMBER = re.compile(r"\b(?:Fraction|Rational|np\.(?:float|int)[0-9]+)\(([-+0-9., e]++)\)")
_ROW = r"[\[{(]([^\[\]{}()]*+)[\]})]"
_LONE_ROW = r" *+\[[-+.0-9 ][-+.,/%0-9e ]*+\] *+,? *+"  # as Sage prints each
_OPEN = r"(?:[\[{]|(?<!\w)\()"
# Rows in brackets within brackets; MATLAB's one pair, which is no interval in a CSV; or Sage's.
_LITERAL = re.compile(
    rf"{_OPEN}\s*+(?P<nested>(?=[\[{{(]\s*+[-+.0-9'\"])(?:{_ROW}\s*+[,;]?\s*+)++)[\]}})]"
    r"|(?<!\")\[(?=[^\[\]();\n]*+[;\n])(?P<flat>\s*+[-+.0-9][^\[\]()]*+)\](?![;,\t|] *+[\w\"])"
    rf"|^(?={_LONE_ROW}(?:\[|$))(?P<rows>(?:{_LONE_ROW}(?:\n(?= *+\[))?)++)",
    re.MULTILINE,
)
# What may share its lines without changing it: a prompt, a name, a constructor and its keywords.
_BEFORE = re.compile(
    r"(?:.*(?:[=:>]|<-))?[\w ]*?(?<![0-9] )(?:(?:\w+\.)?(?:(?:as)?array|tensor|matrix|sym)\( *)?"
    r"(?:\w+Form\[)?(?<![0-9])",
    re.IGNORECASE,
)
_AFTER = re.compile(r"(?:,(?: *+\w+=[^()]*+)?)?[)\]]? *+(?:// *+\w+Form)?[;,.]?\s*+")
_COLUMN_NUMBERS = re.compile(
    r"^ *+(?:Columns? [0-9]++(?: (?:through|and|to) [0-9]++)?:?|(?:\[,[0-9]++\] *+)++) *+$", re.M
)


def latex_grid(text: str) -> Grid | None:
    """The cells of a tabular or a matrix environment, or of the rows of one."""
    if "\\" not in text or "&" not in text:
        return None
    text = re.sub(r"(?<!\\)%.*", "", text)
    begin = _BEGIN.search(text)
    if not (begin or re.search(r"&[^&;\n]{0,80}\\(?:\\|cr)(?:\s|$)", text)):
        return None
    body, _, after = text[begin.end() if begin else 0 :].partition("\\end{")
    if _BEGIN.search(body) or _BEGIN.search(after):
        raise InputError(_SEVERAL)
    if begin and (begin["matrix"] or begin["table"] == "array"):
        before = re.split(r"[=$]|\\\[|\\begin\{\w+\*?\}|\n\n", text[: begin.start()])[-1]
        factor = re.search(r"[0-9]", _RULES.sub("", before))
        power = re.match(r"[^{}]*+\}\s*+(?:\\right\\?.)?\s*+((?:[\^'/]|\\cdot|\\times).*)", after)
        if factor or power:
            raise InputError(_FORMULA.format((power[1] if power else before).strip()[:30]))
    body = _STACKED.sub(lambda cell: cell[1].replace("\\\\", " "), _RULES.sub("", body))
    rows = [row for line in _BREAK.split(body) if (row := _latex_row(line))]
    ruled = begin and (begin["table"] != "array" or "|" in begin[0] or "hline" in text)
    bare = False if begin and (begin["matrix"] or not ruled) else None  # so 1 - p is no name
    return Grid(rows, list(range(1, len(rows) + 1)), "row", header=bare, names=bare)


def _latex_row(line: str) -> list[str]:
    row = []
    for cell in re.split(r"(?<!\\)&", line):
        span = _SPAN.match(cell)
        row += [plain(cell[span.end() :]), *[""] * (int(span[1]) - 1)] if span else [plain(cell)]
    while row and not row[-1]:
        row.pop()
    return row


def plain(cell: str) -> str:
    """A cell of LaTeX without its markup. A command that means something leaves its name."""
    if re.search(r"[\\${}~]", cell):
        for pattern, replacement in _MARKUP:
            cell = pattern.sub(replacement, cell)
    return re.sub(r"^([+-]?) ?\(([^()/]*+/[^()]*+)\)$", r"\1\2", " ".join(cell.split()))


def bracketed_rows(text: str, notes: list[str]) -> list[str] | None:
    """The rows of a matrix as Python, numpy, torch, MATLAB, Julia or Mathematica writes it."""
    if not any(bracket in text for bracket in "[{("):
        return None
    text = _WRAPPED_NUMBER.sub(lambda number: number[1].replace(",", "/"), _COMMENT.sub("", text))
    literal = _LITERAL.search(text)
    if not literal:
        return None
    above, _, before = text[: literal.start()].rpartition("\n")
    after, _, below = text[literal.end() :].partition("\n")
    if _LITERAL.search(text, literal.end()) or _has_numbers(f"{above}\n{below}".split("\n")):
        raise InputError(_SEVERAL)
    name = re.match(r" *+(\w+) *+=", before)
    changed = name and re.search(rf"^ *+{name[1]}\b.*=.*", below, re.MULTILINE)
    if changed or len(before) > 200 or not (_BEFORE.fullmatch(before) and _AFTER.fullmatch(after)):
        rest = changed[0] if changed else f"{before[-30:]}[...]{after[:30]}"
        raise InputError(_FORMULA.format(rest.strip()[:70]))
    if above.strip() or below.strip():
        notes.append("the text around the matrix was skipped")
    if literal["flat"]:
        rows = re.split(r"[;\n]", re.sub(r"\.\.\. *+\n", " ", literal["flat"]))
    else:
        rows = re.findall(_ROW, literal["nested"] or literal["rows"])
    rows = [re.sub(r"`[0-9.]*+", "", " ".join(row.split())).replace("*^", "e") for row in rows]
    return [re.sub(r" ?//? ?", "/", row).replace("'", '"').rstrip(",") for row in rows if row]


def unwrapped_rows(text: str) -> list[str] | None:
    """The rows of a matrix that R or MATLAB prints in blocks, each under its columns' numbers."""
    if "*" in text and re.search(r"^ *+1\.0++e[+-][0-9]++ *+\*", text, re.MULTILINE):
        raise InputError("the print has a scale factor, and has lost digits; use writematrix")
    if "[,1]" not in text and "Column" not in text:
        return None
    above, *blocks = _COLUMN_NUMBERS.split(text)
    blocks = [
        re.findall(r"^(?: *+\[[0-9]++,\])?+([^0-9\n]*+[0-9].*)", it, re.MULTILINE) for it in blocks
    ]
    restarts = re.findall(r"\[,1\]|Columns? 1\b", text)[1:]
    if blocks and (restarts or len(set(map(len, blocks))) > 1 or _has_numbers(above.split("\n"))):
        raise InputError(_SEVERAL)
    return list(map(" ".join, zip(*blocks))) or None


def _has_numbers(lines: Iterable[str]) -> bool:
    """Is one of these lines a row of numbers, which no title or footnote is?"""
    return any(re.fullmatch(r"[\[\s]*+[0-9.]++[\s,;]++[0-9][-0-9.,;/\s\]]*+", it) for it in lines)
