"""Arrays and labels from files: memory-mapped, and never unpickled.

A source is a path, or `PATH:NAME` for one array of a file that holds several.
"""

import csv
import hashlib
import io
import json
import os
import re
import shutil
import struct
import tempfile
import tokenize
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from math import inf
from pathlib import Path
from typing import IO, Any

import numpy as np

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.reading import read_text

Source = str | os.PathLike[str]

UNPACKED_BYTES = 20_000_000_000  # of a compressed .npz member, which goes to a temporary file
_NAMED = re.compile(r"(.+?\.(?:npz|safetensors|csv|tsv)):(.*)", re.IGNORECASE | re.DOTALL)
_DAMAGE = (
    ValueError,
    EOFError,
    OverflowError,
    RuntimeError,  # an encrypted archive, or an unknown compression
    SyntaxError,
    struct.error,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)
_SAFETENSORS_TYPES = {"BOOL": "?", "BF16": "bfloat16"} | {
    name: f"<{name[0].lower()}{int(name[1:]) // 8}"
    for name in ("F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64")
}
LAYERS = 500  # of one model
LINES = 10_000_000

Cells = list[tuple[int, str]]  # each with the number of its line

_HEADINGS = {"label", "labels", "class", "target", "y"}
_MISSING = {"", "nan", "NaN", "NA", "n/a", "N/A", "#N/A", "<NA>"}
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.0+)?|-?[0-9]\.[0-9]{18}e\+0[0-9]")


def read_array(source: Source) -> np.ndarray:
    """A read-only array of at least one axis, whose values stay on disk until they are used."""
    file, name = split_source(source)
    reader = {".npy": _npy, ".npz": _npz, ".safetensors": _safetensors}.get(file.suffix.lower())
    if reader is None:
        pickled = file.suffix.lower() in (".pt", ".pth", ".bin", ".pkl", ".pickle")
        why = "a pickle can run code, so it is never opened" if pickled else "unknown file type"
        raise InputError(f"{file}: {why}; save the array as .npy, .npz or .safetensors")
    with _opened(file) as stream:
        array = reader(stream, name)
        if array.ndim == 0:
            raise InputError("holds a single value; give one row for each sample")
    return array


@contextmanager
def _opened(file: Path) -> Iterator[BufferedReader]:
    """Whatever goes wrong in reading the file becomes an error that names it."""
    try:
        if file.exists() and not file.is_file():
            raise InputError("not a plain file")
        with file.open("rb") as stream:
            yield stream
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise InputError(f"{file}: not a readable {file.suffix} file ({error})") from None


def sha256(source: Source) -> str:
    """The hash of the whole file that holds the source."""
    with _opened(split_source(source)[0]) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def split_source(source: Source) -> tuple[Path, str | None]:
    match = _NAMED.fullmatch(os.fspath(source))
    return (Path(match[1]), match[2]) if match else (Path(source), None)


def chosen_name(name: str | None, names: Sequence[str], what: str = "array") -> str:
    """The NAME of FILE:NAME, which may be left out where the file has only one."""
    listed = ", ".join(map(repr, names[:12])) + ", ..." * (len(names) > 12)
    if not names:
        raise InputError(f"holds no {what}s")
    if name is None and len(names) > 1:
        raise InputError(f"holds the {what}s {listed}; choose one by writing FILE:NAME")
    if name is not None and name not in names:
        raise InputError(f"has no {what} {name!r}, only {listed}{suggestion(name, names)}")
    return name or names[0]


def _npy(stream: IO[bytes], name: str | None, length: float = inf) -> np.ndarray:
    """Map the .npy data, of at most this length, that starts at the stream's position."""
    end = stream.tell() + length
    old = np.lib.format.read_magic(stream) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = read(stream)
    if dtype.hasobject:
        raise InputError(
            "holds Python objects, which only unpickling could read; save it again after "
            ".astype(str) for labels, or .astype(float) for activations"
        )
    start = stream.tell()
    array = np.memmap(stream, dtype, "r", start, shape, "F" if fortran else "C")
    if start + array.nbytes > end:
        raise InputError("the array is cut short")
    return array


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    entries = (entry for entry in archive.infolist() if entry.filename.endswith(".npy"))
    return {entry.filename.removesuffix(".npy"): entry for entry in entries}


def _npz(stream: IO[bytes], name: str | None) -> np.ndarray:
    with zipfile.ZipFile(stream) as archive:
        members = _members(archive)
        member = members[chosen_name(name, list(members))]
        if member.compress_type == zipfile.ZIP_STORED:
            stream.seek(member.header_offset + 26)  # to the lengths of the name and extra field
            stream.seek(sum(struct.unpack("<HH", stream.read(4))), os.SEEK_CUR)
            return _npy(stream, name, member.file_size)
        limits.at_most(UNPACKED_BYTES, member.file_size, "bytes in a compressed array")
        with archive.open(member) as packed, tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(packed, unpacked)
            unpacked.seek(0)
            return _npy(unpacked, name, member.file_size)


def _tensor_names(stream: IO[bytes]) -> list[str]:
    """Also has the library validate the header."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(stream.name, "numpy") as tensors:
            return sorted(tensors.keys(), key=_by_number)  # the format keeps no order
    except SafetensorError as error:
        raise ValueError(error) from None


def _safetensors(stream: IO[bytes], name: str | None) -> np.ndarray:
    name = chosen_name(name, _tensor_names(stream))
    # The library copies what it reads, where a map keeps it on disk.
    entry = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))[name]
    if entry["dtype"] not in _SAFETENSORS_TYPES:
        raise InputError(f"{name!r} has the type {entry['dtype']}; save it as float32")
    if entry["dtype"] == "BF16":
        import ml_dtypes  # noqa: F401  teaches numpy the type, and is slow to load
    start, dtype = stream.tell() + entry["data_offsets"][0], _SAFETENSORS_TYPES[entry["dtype"]]
    return np.memmap(stream, dtype, "r", start, tuple(entry["shape"]))


def read_layers(source: str) -> dict[str, Any]:
    """Mapped arrays by name. A source that names one array gives that one, under its own name."""
    path, name = split_source(source)
    if path.is_dir():
        files = {file.stem: str(file) for file in path.glob("*.npy")}
        if not files:
            raise InputError(f"{path}: the folder holds no .npy files")
        sources = {stem: files[stem] for stem in sorted(files, key=_by_number)}
    else:
        names = _layer_names(path) if name is None else []
        sources = {each: f"{path}:{each}" for each in names} if names[1:] else {source: source}
    limits.at_most(LAYERS, len(sources), f"layers in {path}")
    return {layer: read_array(each) for layer, each in sources.items()}


def _layer_names(file: Path) -> list[str]:
    with _opened(file) as stream:
        if file.suffix.lower() == ".npz":
            return list(_members(zipfile.ZipFile(stream)))
        return _tensor_names(stream) if file.suffix.lower() == ".safetensors" else []


def _by_number(name: str) -> str:
    """Sorts layer2 before layer10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def read_labels(source: Source) -> np.ndarray:
    """The labels in a file. `FILE:NAME` picks one of several arrays or columns."""
    file, column = split_source(source)
    suffix = file.suffix.lower()
    if suffix not in (".txt", ".csv", ".tsv"):
        return np.asarray(read_array(source))
    text = read_text(file).rstrip("\n ")
    try:
        limits.at_most(LINES, text.count("\n"), "lines")
        if not text or "\0" in text:
            raise InputError("there are no labels in UTF-8 text here")
        return _typed(_present(_in_lines(text) if suffix == ".txt" else _in_column(text, column)))
    except (InputError, csv.Error) as error:
        raise InputError(f"{file}: {error}") from None


def _in_lines(text: str) -> Cells:
    return _without_heading(list(enumerate(map(str.strip, text.rstrip().split("\n")), 1)))


def _in_column(text: str, name: str | None) -> Cells:
    def rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)

    delimiter = max(",;\t", key=lambda each: len(next(rows(each))))
    top = [cell.strip() for cell in next(rows(delimiter))] or [""]
    at, cells = _column(top, name), []
    for line, row in enumerate(rows(delimiter), 1):
        if len(top) > 1 and not "".join(row).strip():
            continue  # in a single column, an empty row is a missing label
        if len(row or [""]) != len(top):
            raise InputError(
                f"line {line} has {len(row)} cells but line 1 has {len(top)}; remove any title, "
                "and quote any label that holds the delimiter"
            )
        cells.append((line, row[at].strip() if row else ""))
    return cells[1:] if name is not None or len(top) > 1 else _without_heading(cells)


def _column(top: list[str], name: str | None) -> int:
    if name is None:
        likely = [at for at, heading in enumerate(top) if heading.casefold() in _HEADINGS]
        if len(top) == 1 or len(likely) == 1:
            return likely[0] if likely else 0
    chosen = chosen_name(name, top[not top[0] :], "column")  # pandas leaves its index unnamed
    if top.count(chosen) > 1:
        raise InputError(f"two columns are headed {chosen!r}")
    return top.index(chosen)


def _without_heading(cells: Cells) -> Cells:
    """A first cell that never recurs is a heading, since a label of one sample is of no use."""
    counts, first = Counter(cell for _, cell in cells), cells[0][1]
    is_heading = counts[first] == 1 and len(counts) < len(cells) and first not in _MISSING
    return cells[is_heading:]


def _present(cells: Cells) -> list[str]:
    for line, cell in cells:
        if cell in _MISSING:
            found = f": {cell} is a missing label" if cell else " is empty where its label belongs"
            raise InputError(f"line {line}{found}; give every sample a label, and remove any title")
    return [cell for _, cell in cells]


def _typed(labels: list[str]) -> np.ndarray:
    """Whole numbers, also as pandas and numpy.savetxt write them, are the labels of a .npy file."""
    if all(_WHOLE.fullmatch(label) and float(label).is_integer() for label in set(labels)):
        return np.array(labels, float).astype(np.int64)
    return np.array(labels, np.dtypes.StringDType())
