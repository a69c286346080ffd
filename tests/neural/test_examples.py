import json
import sys
from importlib import import_module
from pathlib import Path
from statistics import fmean

import pytest
import torch

ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    threads = torch.get_num_threads()
    yield import_module
    torch.set_num_threads(threads)


def test_the_quick_pixel_shuffle(example, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["pixel_shuffle.py", str(tmp_path), "--digits", "--workers=1"])
    example("pixel_shuffle").main()
    results = json.loads((tmp_path / "pixel-shuffle.json").read_text())
    assert (tmp_path / "pixel-shuffle.png").read_bytes().startswith(b"\x89PNG")
    assert len(results["stitches"]) == 2
    for stitch in results["stitches"]:
        mean = {kind: fmean(x["penalty"] for x in runs) for kind, runs in stitch["runs"].items()}
        assert stitch["own_error"] < 0.1 and abs(mean["self"]) < 0.03
        assert mean["shuffled"] > mean["plain"] + 0.05
    for layer in results["layers"]:
        assert layer["relation"] == "equivalent" and layer["reproduced"]
        assert layer["cka"] == pytest.approx(1) and layer["bounds"][0][:2] == [0, 0]


def test_the_page_shows_the_stored_results(example):
    results = json.loads((ROOT / "docs/pixel-shuffle.json").read_text())
    page = (ROOT / "docs/pixel-shuffle.md").read_text(encoding="utf-8")
    assert example("pixel_shuffle_report").table(results) in page


def test_layers_of_a_saved_model(example, tmp_path, capsys):
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    ResNetModel(ResNetConfig(embedding_size=4, hidden_sizes=[16], depths=[1])).save_pretrained(
        tmp_path
    )
    example("pretrained_layers").main(["--model", str(tmp_path), "--pixels", "8"])
    printed = capsys.readouterr().out
    assert "d(embedder, encoder.stages.0)" in printed and "Linear CKA: 0." in printed


def test_the_notebook_runs_and_finds_what_it_says():
    cells, found = json.loads((ROOT / "docs/trained-model.ipynb").read_text("utf-8"))["cells"], {}
    exec("\n".join("".join(x["source"]) for x in cells if x["cell_type"] == "code"), found)
    assert [way.verdict for way in found["bridge"].directions] == [
        "dominates",
        "readout falls short",
    ]
    assert all(abs(each.penalty) < 0.02 for each in found["sweep"].values())
    assert found["chance"].p_value < 0.01
