"""Facts from JSON. A fact's type annotations are its format (docs/certificates.md).

Reading checks shapes and types only. Whether the fact is true is for its `check` to say.
"""

import json
import re
from collections.abc import Callable
from dataclasses import MISSING, fields
from decimal import Decimal
from fractions import Fraction
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin, get_type_hints

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.facts import KINDS, Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple

FORMAT, VERSION = "blackwell-exact-certificate", 1

Json = Any
NumberReader = Callable[[str], Fraction]
_RATIONAL = re.compile(r"-?[0-9]+(?:/[1-9][0-9]*)?")
_RATIONALS = re.compile(rf"(?:{_RATIONAL.pattern} )*+")


def read_text(path: str | PathLike[str]) -> str:
    file = Path(path)
    try:
        if file.exists() and not file.is_file():
            raise InputError(f"{file}: not a plain file")
        limits.at_most(limits.FILE_BYTES, file.stat().st_size, f"bytes in {file}")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: byte {error.start} is not UTF-8; save it as UTF-8") from None


def load(path: str | PathLike[str]) -> Json:
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InvalidCertificate(f"not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """Otherwise a reader could see one value while the checker confirms another."""
    require(len(dict(pairs)) == len(pairs), "a key appears twice")
    return dict(pairs)


def decode(certificate: Json) -> Fact[Any]:
    is_ours = isinstance(certificate, dict) and certificate.get("format") == FORMAT
    require(is_ours, "this is not a certificate: its format is not {}", FORMAT)
    version = certificate.get("version")
    require(type(version) is int and version == VERSION, "unknown version {}", repr(version))
    body = {key: value for key, value in certificate.items() if key not in ("format", "version")}
    return cast(Fact[Any], from_data(Fact, body))


def fact_type(kind: str) -> type[Fact[Any]]:
    """Files of rules are loaded until one has the kind, those for dominance first."""
    if kind not in KINDS:
        first = "rules.curves" if kind.startswith("curve") else "rules.order"
        files = [y for x in ("rules", "replay") for y in Path(__file__).parent.glob(f"{x}/*.py")]
        rules = [f"kernel.{x}" for x in (first, *[f"{y.parent.name}.{y.stem}" for y in files])]
        names = (f"blackwell_exact.{x}" for x in (*rules, "language.certificate", "language.cases"))
        require(any(import_module(m) and kind in KINDS for m in names), "unknown kind {}", kind)
    return KINDS[kind]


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
    elif origin in (Fraction, Matrix):
        return number(data) if origin is Fraction else _read_matrix(data, number)
    elif origin is tuple:
        parts = options[:1] * len(data) if options[-1] is ... else options
        require(len(parts) == len(data), "expected {} items, found {}", len(parts), len(data))
        return tuple([from_data(part, item, number, depth + 1) for part, item in zip(parts, data)])
    elif expected is dict and origin is not dict:
        return _read_record(origin, dict(data), number, depth + 1)
    return data


@cache
def _json_type(shape: Any) -> Any:
    origin = get_origin(shape) or shape
    origin = type(get_args(shape)[0]) if origin is Literal else origin
    plain = origin in (str, int, bool, NoneType)
    return origin if plain else {Fraction: str, Matrix: list, tuple: list}.get(origin, dict)


def _read_record(record: Any, given: dict[str, Json], number: NumberReader, depth: int) -> Any:
    if issubclass(record, Fact):
        named = fact_type(str(given.pop("kind", None))[:40])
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
    hints, own = get_type_hints(record), fields(record)
    return {f.name: hints[f.name] for f in own}, {f.name for f in own if f.default is MISSING}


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
    limits.witness(height * (len(row) - row.count("0")), common)
    scales = {text: common // bottom for text, bottom in bottoms.items()}
    scaled = dict(zip(texts, [_integer(top) * scales[bottom] for top, _, bottom in parts]))
    return list(map(scaled.__getitem__, row)), common
