"""A model's layers from one .npz or safetensors file, or from a folder of .npy files."""

import re
from pathlib import Path
from typing import Any

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.files.arrays import array_names, read_array, split_source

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
        names = _layer_names(path) if name is None else []
        sources = {each: f"{path}:{each}" for each in names} if names[1:] else {source: source}
    limits.at_most(LAYERS, len(sources), f"layers in {path}")
    return {layer: read_array(each) for layer, each in sources.items()}


def _layer_names(file: Path) -> list[str]:
    if file.suffix.lower() == ".safetensors":  # which keeps no order
        return sorted(array_names(file), key=_by_number)
    return array_names(file) if file.suffix.lower() == ".npz" else []


def _by_number(name: str) -> str:
    """Sorts layer2 before layer10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)
