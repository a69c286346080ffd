"""Arrays from files: memory-mapped, and never unpickled.

A source is a path, or `PATH:NAME` for one array of a file that holds several.
"""

import hashlib
import json
import os
import re
import shutil
import struct
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from math import inf
from pathlib import Path
from typing import IO, Any

import numpy as np

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.samples import bfloat16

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
_SAFETENSORS_TYPES = {"BOOL": "?", "BF16": "V2"} | {
    name: f"<{name[0].lower()}{int(name[1:]) // 8}"
    for name in ("F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64")
}
LAYERS = 500  # of one model


def read_array(source: Source) -> np.ndarray:
    """Open an array of activations, whose values stay on disk until they are used.

    Nothing is unpickled, so `.pt` files and arrays of Python objects are refused.

    Parameters
    ----------
    source
        A `.npy`, `.npz` or `.safetensors` file. Write `FILE:NAME` for one of several arrays.

    Returns
    -------
    numpy.ndarray
        Read-only and memory-mapped, with at least one axis.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import numpy as np
    >>> np.savez("layers.npz", early=np.zeros((5, 3)), late=np.ones((5, 2)))
    >>> bx.read_array("layers.npz:late").shape
    (5, 2)
    """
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
    return array.view(bfloat16()) if array.dtype == "V2" else array  # as numpy saves bfloat16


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
            with archive.open(member) as stored:
                while stored.read(1 << 20):
                    pass  # the library compares the checksum at the end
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
    start, dtype = stream.tell() + entry["data_offsets"][0], _SAFETENSORS_TYPES[entry["dtype"]]
    return np.memmap(stream, dtype, "r", start, tuple(entry["shape"]))


def read_layers(source: str, without: Sequence[str] = ()) -> dict[str, Any]:
    """Mapped arrays by name. A source that names one array gives that one, under its own name.

    Sources in `without`, such as labels that were saved with the layers, are left out.
    """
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
    left_out = [_resolved(each) for each in without if each != source]
    return {layer: read_array(x) for layer, x in sources.items() if _resolved(x) not in left_out}


def _resolved(source: str) -> tuple[str, str | None]:
    path, name = split_source(source)
    return os.path.realpath(path), name


def _layer_names(file: Path) -> list[str]:
    with _opened(file) as stream:
        if file.suffix.lower() == ".npz":
            return list(_members(zipfile.ZipFile(stream)))
        return _tensor_names(stream) if file.suffix.lower() == ".safetensors" else []


def _by_number(name: str) -> str:
    """Sorts layer2 before layer10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)
