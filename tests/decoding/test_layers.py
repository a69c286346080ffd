"""All pairs of layers: from arrays, from PyTorch models and from the command line."""

import json

import numpy as np
import pytest
import sympy
import torch
from safetensors.torch import save_file
from torch import nn

from blackwell_exact import decoding, neural
from blackwell_exact.errors import InputError
from blackwell_exact.files.arrays import read_layers
from blackwell_exact.reports.similarity import plot_layers
from tests.decoding.reference import measures, related, values


def two_models(samples):
    (a, b), (c, d) = related(samples, 3, 12), related(samples, 3, 5, seed=1)
    return {"a": a, "b": b}, {"a": c + a, "dead": np.ones((samples, 2)), "$d$": d}


@pytest.mark.parametrize("samples", [60, 10])
def test_each_cell_is_that_pairs_similarity(samples):
    first, second = two_models(samples)
    cut = [
        tuple({name: rows[i : i + 4] for name, rows in model.items()} for model in (first, second))
        for i in range(0, samples, 4)
    ]
    for grid in (decoding.layer_grid(first, second, 0.1), decoding.stream_layer_grid(cut, 0.1)):
        for row in first:
            for column in ("a", "$d$"):
                expected = measures(first[row], second[column], 0.1)
                assert values(grid[row, column]) == pytest.approx(expected)
        assert grid.values("cca").mask.tolist() == [[False, True, False]] * 2
        assert grid.values("procrustes")[0, 1] == pytest.approx(first["a"].var(0).sum() ** 0.5)
        assert "undefined" in repr(grid)
    with pytest.raises(InputError, match="did you mean 'dead'"):
        grid["a", "daed"]


def test_the_heat_map_shows_the_values():
    grid = decoding.layer_grid(*two_models(30))
    shown = plot_layers(grid, "gulp").axes[0].images[0].get_array()
    assert np.allclose(shown, grid.values("gulp"))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([nn.Linear(3, 4), nn.ReLU(inplace=True)])
        self.memory = nn.LSTM(4, 2, batch_first=True)  # returns a tuple

    def forward(self, x):
        return self.memory(self.blocks[1](self.blocks[0](x)))[0]


def test_two_models_on_a_shuffled_loader_with_a_last_batch_of_two():
    torch.manual_seed(0)
    first, second, inputs = Recurrent(), Recurrent(), torch.randn(34, 2, 3)
    loader = torch.utils.data.DataLoader(inputs, batch_size=16, shuffle=True)
    grid = neural.layer_similarity(first, second, loader)
    assert grid.rows == grid.columns == ("blocks.0", "blocks.1", "memory")
    with torch.no_grad():
        expected = measures(first.blocks[0](inputs).numpy(), second(inputs).numpy())
    assert grid["blocks.0", "memory"].cka == pytest.approx(expected["cka"], rel=1e-5)
    assert grid["blocks.0", "memory"].ranks == (6, 4)
    with pytest.raises(InputError, match="did you mean 'memory'"):
        neural.layer_similarity(first, second, loader, "memroy")


def test_bfloat16_and_its_rounding_noise():
    X, Y = (torch.tensor(Z, requires_grad=True).bfloat16() for Z in related(200, 4, 3))
    expected = measures(*(Z.detach().double().numpy() for Z in (X, Y)))
    assert values(decoding.similarity(X, Y)) == pytest.approx(expected)
    wider = X @ torch.tensor(related(4, 16, 1)[0]).bfloat16()
    assert decoding.similarity(X, wider).ranks == (4, 4)


def test_the_command_on_two_arrays(blackwell, tmp_path):
    X, Y = related(50, 4, 6)
    np.save(tmp_path / "X.npy", X)
    np.savez(tmp_path / "model.npz", Y=Y, other=X)
    data = json.loads(
        blackwell("similarity", "X.npy", "model.npz:Y", "--json", "--ridge", "1/4").stdout
    )
    expected = measures(X, Y, 0.25)
    assert {name: data[name] for name in expected} == pytest.approx(expected)
    assert data["ranks"] == [4, 6]
    assert f"{expected['cka']:.6g}" in blackwell("similarity", "X.npy", "model.npz:Y").stdout
    np.save(tmp_path / "flat.npy", np.ones((50, 2)))
    refused = blackwell("similarity", "X.npy", "flat.npy")
    assert refused.returncode == 2 and "flat.npy is constant" in refused.stderr


def test_the_command_in_exact_mode(blackwell, tmp_path):
    np.save(tmp_path / "X.npy", [[1, 0], [0, 1], [-1, 2], [2, -1], [-2, -2]])
    np.save(tmp_path / "Y.npy", [[1.0, 1], [2, 0], [-1, 1], [0, -3], [-2, 1]])
    data = json.loads(blackwell("similarity", "X.npy", "Y.npy", "--exact", "--json").stdout)
    assert data["exact"]["cca"] == "121/232" and data["cca"] == 121 / 232
    assert sympy.sympify(data["exact"]["procrustes"]) ** 2 == sympy.Rational(12, 5)


def test_the_command_on_two_models(blackwell, tmp_path):
    first, second = two_models(30)
    np.savez(tmp_path / "first.npz", **first)
    save_file(
        {name: torch.tensor(rows) for name, rows in second.items()}, tmp_path / "s.safetensors"
    )
    options = "--json", "--measure", "all", "--plot", "map.svg"
    data = json.loads(blackwell("similarity", "first.npz", "s.safetensors", *options).stdout)
    assert (data["rows"], data["columns"]) == (["a", "b"], ["$d$", "a", "dead"])
    assert data["cca"][1][1] == pytest.approx(measures(first["b"], second["a"])["cca"])
    assert data["cka"][0][2] is None
    assert (tmp_path / "map.svg").read_text().startswith("<?xml")


def test_a_folder_is_a_model_in_numerical_order(tmp_path):
    with pytest.raises(InputError, match=r"no \.npy files"):
        read_layers(str(tmp_path))
    for name in ("layer10", "layer2"):
        np.save(tmp_path / name, np.eye(2))
    assert list(read_layers(str(tmp_path))) == ["layer2", "layer10"]
    (tmp_path / "cut.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="not a readable"):
        read_layers(str(tmp_path / "cut.npz"))
