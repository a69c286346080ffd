"""Arrays from .npy, .npz and safetensors files: memory-mapped, and never unpickled.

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
from pathlib import Path
from typing import IO, Any

import numpy as np

from blackwell_exact import limits
from blackwell_exact.errors import InputError, suggestion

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
_SAFETENSORS_TYPES = {"BOOL": "?", "BF16": "<u2"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}"
    for kind, sizes in {"F": (2, 4, 8), "I": (1, 2, 4, 8), "U": (1, 2, 4, 8)}.items()
    for size in sizes
}


class Bfloat16Array:
    """Mapped bfloat16 numbers, which numpy lacks. Indexing widens them to float32, exactly."""

    dtype = np.dtype(np.float32)
    eps = 2.0**-7

    def __init__(self, bits: np.ndarray) -> None:
        self.bits, self.shape, self.ndim = bits, bits.shape, bits.ndim

    def __len__(self) -> int:
        return len(self.bits)

    def __getitem__(self, index: Any) -> np.ndarray:
        return np.asarray(np.asarray(self.bits[index], np.uint32) << 16).view(np.float32)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self[...].astype(dtype or self.dtype, copy=False)


def read_array(source: Source) -> Any:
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


def array_names(file: Path) -> list[str]:
    """Of a .npz file in the order in which they were saved, or of a safetensors file."""
    with _opened(file) as stream:
        if file.suffix.lower() == ".npz":
            return list(_members(zipfile.ZipFile(stream)))
        return _tensor_names(stream)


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


def _npy(stream: IO[bytes], name: str | None) -> np.ndarray:
    return _mapped(stream, os.fstat(stream.fileno()).st_size)


def _mapped(stream: IO[bytes], length: int) -> np.ndarray:
    """Map the .npy data of this length that starts at the stream's position."""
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
            return _mapped(stream, member.file_size)
        limits.at_most(UNPACKED_BYTES, member.file_size, "bytes in a compressed array")
        with archive.open(member) as packed, tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(packed, unpacked)
            unpacked.seek(0)
            return _mapped(unpacked, member.file_size)


def _tensor_names(stream: IO[bytes]) -> list[str]:
    """Also has the library validate the header."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(stream.name, "numpy") as tensors:
            return list(tensors.keys())
    except SafetensorError as error:
        raise ValueError(error) from None


def _safetensors(stream: IO[bytes], name: str | None) -> np.ndarray | Bfloat16Array:
    name = chosen_name(name, _tensor_names(stream))
    # The library copies what it reads, and cannot give bfloat16 without torch.
    entry = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))[name]
    if entry["dtype"] not in _SAFETENSORS_TYPES:
        raise InputError(f"{name!r} has the type {entry['dtype']}; save it as float32")
    start, dtype = stream.tell() + entry["data_offsets"][0], _SAFETENSORS_TYPES[entry["dtype"]]
    array = np.memmap(stream, dtype, "r", start, tuple(entry["shape"]))
    return Bfloat16Array(array) if entry["dtype"] == "BF16" else array
