"""Facts to and from JSON data. A fact's type annotations are its format (docs/certificates.md).

Reading checks shapes and types only. Whether the fact is true is for its `check` to say.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import MISSING, fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from math import gcd
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from blackwell_exact import limits
from blackwell_exact.certificates.checker import Fact, require
from blackwell_exact.certificates.kinds import fact_type
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import Symbolic, as_text, common_multiple

FORMAT = "blackwell-exact-certificate"
VERSION = 1

Json = Any
NumberReader = Callable[[str], Fraction]
_RATIONAL = re.compile(r"-?[0-9]+(?:/[1-9][0-9]*)?")
_RATIONALS = re.compile(rf"(?:{_RATIONAL.pattern} )*+")


def encode(fact: Fact[Any]) -> dict[str, Json]:
    return {"format": FORMAT, "version": VERSION, **to_data(fact)}


def decode(certificate: Json) -> Fact[Any]:
    is_ours = isinstance(certificate, dict) and certificate.get("format") == FORMAT
    require(is_ours, "this is not a certificate: its format is not {}", FORMAT)
    version = certificate.get("version")
    require(type(version) is int and version == VERSION, "unknown version {}", repr(version))
    body = {key: value for key, value in certificate.items() if key not in ("format", "version")}
    fact: Fact[Any] = from_data(Fact, body)
    return fact


def to_data(value: Any) -> Json:
    if isinstance(value, Matrix):
        return list(map(_row_to_data, value.numerators, value.denominators))
    if isinstance(value, Fraction | Symbolic):
        return as_text(value)  # type: ignore[arg-type]
    if isinstance(value, tuple | list):
        return list(map(to_data, value))
    if is_dataclass(value):
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        data = {name: to_data(item) for name, item in given.items() if item is not None}
        return {"kind": value.kind, **data} if isinstance(value, Fact) else data
    return value


def _row_to_data(row: Sequence[int], denominator: int) -> list[str]:
    if type(sum(row)) is not int or denominator.bit_length() > 1000:
        entries = Matrix.from_integers([row], [denominator])[0]
        return list(map(as_text, entries))
    return [
        as_text(entry // factor)
        if (factor := gcd(entry, denominator)) == denominator
        else f"{as_text(entry // factor)}/{denominator // factor}"
        for entry in row
    ]


def read_rational(text: str) -> Fraction:
    require(_RATIONAL.fullmatch(text), "{} is not a rational such as -2/3", repr(text[:40]))
    numerator, _, denominator = text.partition("/")
    return Fraction(_integer(numerator), _integer(denominator or "1"))


def _integer(text: str) -> int:
    if len(text) <= 600:  # Python may be set to refuse longer text; Decimal never does
        return int(text)
    limits.at_most(limits.CERTIFICATE_DIGITS, len(text), "digits in a number")
    return int(Decimal(text))


def from_data(shape: Any, data: Json, number: NumberReader = read_rational, depth: int = 0) -> Any:
    """The value of type `shape` that the data spells. `number` reads the text of each number."""
    limits.at_most(limits.NESTING, depth, "levels of nesting in a certificate")
    origin, options = get_origin(shape) or shape, get_args(shape)
    if origin in (Union, UnionType):
        shape = next((option for option in options if _json_type(option) is type(data)), options[0])
        return from_data(shape, data, number, depth)
    expected = _json_type(shape)
    require(type(data) is expected, "expected {}, found {}", expected.__name__, type(data).__name__)
    if origin is Literal:
        require(data in options, "{} is not one of {}", repr(data)[:40], options)
    elif origin is int:
        limits.at_most(1000, data.bit_length(), "bits in a whole number")
    elif origin is Fraction:
        return number(data)
    elif origin is Matrix:
        return _read_matrix(data, number)
    elif origin is tuple:
        parts = options[:1] * len(data) if options[-1] is ... else options
        require(len(parts) == len(data), "expected {} items, found {}", len(parts), len(data))
        return tuple([from_data(part, item, number, depth + 1) for part, item in zip(parts, data)])
    elif expected is dict and origin is not dict:
        return _read_record(origin, data, number, depth + 1)
    return data


@cache
def _json_type(shape: Any) -> type:
    origin = get_origin(shape) or shape
    if origin is Literal:
        return type(get_args(shape)[0])
    if origin in (str, int, bool, NoneType):
        return origin  # type: ignore[no-any-return]
    return {Fraction: str, Matrix: list, tuple: list}.get(origin, dict)


def _read_record(record: Any, data: dict[str, Json], number: NumberReader, depth: int) -> Any:
    given = dict(data)
    if issubclass(record, Fact):
        named = fact_type(given.pop("kind", None))
        require(issubclass(named, record), "a fact of kind {} does not belong here", named.kind)
        record = named
    shapes, needed = _fields_of(record)
    absent = {name: None for name in needed - given.keys() if NoneType in get_args(shapes[name])}
    wrong = (given.keys() - shapes.keys()) | (needed - given.keys() - absent.keys())
    require(not wrong, "unknown or missing fields {} in {}", sorted(wrong), record.__name__)
    read = {name: from_data(shapes[name], item, number, depth) for name, item in given.items()}
    return record(**absent, **read)


@cache
def _fields_of(record: Any) -> tuple[dict[str, Any], set[str]]:
    hints = get_type_hints(record)
    shapes = {field.name: hints[field.name] for field in fields(record)}
    return shapes, {field.name for field in fields(record) if field.default is MISSING}


def _read_matrix(rows: list[Json], number: NumberReader) -> Matrix:
    is_table = rows and all(type(row) is list and set(map(type, row)) == {str} for row in rows)
    require(is_table, "a matrix must be a non-empty list of non-empty lists of strings")
    require(len(set(map(len, rows))) == 1, "the rows of a matrix differ in length")
    if number is not read_rational:
        return Matrix([list(map(number, row)) for row in rows])
    return Matrix.from_integers(*zip(*[_read_row(row, len(rows)) for row in rows]))


def _read_row(row: list[str], height: int) -> tuple[list[int], int]:
    """`read_rational` for a whole row, with no Fractions and each distinct text read once."""
    texts = set(row)
    joined = " ".join(texts) + " "
    well_formed = _RATIONALS.fullmatch(joined) and joined.count(" ") == len(texts)
    require(well_formed, "a matrix entry is not a rational such as -2/3")
    parts = [text.partition("/") for text in texts]
    bottoms = {text: _integer(text or "1") for text in {part[2] for part in parts}}
    common = common_multiple(bottoms.values())
    digits = height * (len(row) - row.count("0")) * common.bit_length() * 3 // 10
    limits.at_most(limits.WITNESS_DIGITS, digits, "digits in a matrix over its denominators")
    scales = {text: common // bottom for text, bottom in bottoms.items()}
    scaled = dict(zip(texts, [_integer(top) * scales[bottom] for top, _, bottom in parts]))
    return list(map(scaled.__getitem__, row)), common
