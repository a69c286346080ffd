"""A model's layers from one .npz or safetensors file, or from a folder of .npy files."""

import re
import zipfile
from pathlib import Path
from typing import Any

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.files.arrays import read_array, split_source

LAYERS = 500  # of one model


def read_layers(source: str) -> dict[str, Any]:
    """Mapped arrays by name. A source that names one array gives that one, under its own name."""
    path, name = split_source(source)
    if path.is_dir():
        files = {file.stem: str(file) for file in path.glob("*.npy")}
        if not files:
            raise InputError(f"{path}: the folder holds no .npy files")
        sources = {stem: files[stem] for stem in sorted(files, key=_by_number)}
    else:
        names = _array_names(path) if name is None and path.is_file() else []
        sources = {each: f"{path}:{each}" for each in names} if names[1:] else {source: source}
    limits.at_most(LAYERS, len(sources), f"layers in {path}")
    return {layer: read_array(each) for layer, each in sources.items()}


def _array_names(file: Path) -> list[str]:
    """Empty if the file is damaged, so that `read_array` says what is wrong."""
    from safetensors import SafetensorError, safe_open

    try:
        if file.suffix == ".npz":  # in the order in which they were saved
            with zipfile.ZipFile(file) as archive:
                return [entry[:-4] for entry in archive.namelist() if entry.endswith(".npy")]
        if file.suffix == ".safetensors":
            with safe_open(file, "numpy") as tensors:
                return sorted(tensors.keys(), key=_by_number)
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile, SafetensorError):
        pass
    return []


def _by_number(name: str) -> str:
    """Sorts layer2 before layer10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)
