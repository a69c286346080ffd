import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from blackwell_exact import neural
from blackwell_exact.errors import InputError
from blackwell_exact.neural.graph import computed_from

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=3000)
X = (RNG.normal(size=(3000, 3)) + 2 * np.eye(3)[Y]).astype("f4")
LAYERS = {"full": X, "noisy": X + RNG.normal(size=X.shape), "sign": X[:, 0] > 1}
QUICK = {"cells": "discriminant"}


class Wired(nn.Module):
    """a, then b of whatever `between` makes of a and the input, then c."""

    def __init__(self, between, first=None):
        super().__init__()
        self.a, self.b, self.c = first or nn.Linear(3, 3), nn.Tanh(), nn.Linear(3, 2)
        self.between = between

    def forward(self, x):
        return self.c(self.b(self.between(self.a(x), x)))


def through_a_view(a, x):
    a[:, :1].add_(x[:, :1])
    return a


def through_a_buffer(a, x):
    buffer = torch.zeros(len(x), 3)
    torch.add(x, 1, out=buffer[:])
    return a + buffer


def through_a_thread(a, x):
    with ThreadPoolExecutor(1) as pool:
        return a + pool.submit(x.neg).result()


@pytest.mark.parametrize(
    "between",
    [
        lambda a, x: a + x,
        lambda a, x: a.add_(x),
        through_a_view,
        through_a_buffer,
        through_a_thread,
        lambda a, x: a + 1e-5 * a.mean(0),
        lambda a, x: a * (x > 0).long(),
        lambda a, x: a.gather(1, x.argsort(1)),
        lambda a, x: a + torch.tensor(x.tolist()),
        lambda a, x: a + torch.from_numpy(np.asarray(x) + 1),
        lambda a, x: a + x[0, 0].item(),
        lambda a, x: a if x.sum() < 1e9 else x,
        lambda a, x: a if a.sum() < 1e9 else x,
        lambda a, x: a if torch.equal(x, x) else x,
        lambda a, x: a + len(x[x > 0]),
        lambda a, x: a + x.to_sparse().to_dense(),
    ],
)
def test_whatever_passes_a_layer_by_keeps_it_from_dominating(between):
    pairs = computed_from(Wired(between), ["a", "b", "c"], torch.tensor(X[:9]))
    assert pairs <= {("b", "c")}


def test_the_graph_follows_constants_skips_and_slices():
    inputs, names = torch.tensor(X[:9]), ["input", "a", "b", "c"]
    chain = {(a, b) for at, a in enumerate(names) for b in names[at + 1 :]}
    plain = Wired(lambda a, x: a.relu_() * torch.ones(x.shape) * torch.tensor(2.0).item())
    assert computed_from(plain, names, inputs) == chain
    assert computed_from(Wired(torch.add), names, inputs) == chain - {("a", "b"), ("a", "c")}
    sliced = Wired(lambda a, x: x, Wired(None))
    sliced.a.forward = lambda x: x[:, :1]  # shares its memory with all of the input
    assert ("a", "b") not in computed_from(sliced, names, inputs)


def test_earlier_layers_dominate_later_ones_but_not_past_a_skip():
    torch.manual_seed(0)
    found = neural.profile(Wired(torch.add, nn.Threshold(1e9, 0)), (X, Y), **QUICK)
    assert found.rows == found.columns == ("a", "b", "c")
    way = found["b", "c"].a_to_b
    assert (way.verdict, way.lower, way.estimate, way.upper, way.mean.upper) == (
        "dominates",
        0,
        0,
        0,
        0,
    )
    assert found["c", "b"].b_to_a.verdict == "dominates" != found["c", "b"].a_to_b.verdict
    assert found["a", "b"].a_to_b.verdict == "readout falls short"
    assert found.risks["a"] == pytest.approx(2 / 3) and "computes c from b alone" in str(
        found["b", "c"]
    )


def test_a_pooled_layer_does_not_inherit_what_the_whole_one_has():
    model = nn.Sequential(nn.Unflatten(1, (3, 1)), nn.Flatten())
    assert neural.profile(model, (X, Y), **QUICK)["0", "1"].a_to_b.verdict == "dominates"
    assert neural.profile(model, (X, Y), pool="mean", **QUICK)["0", "1"].a_to_b.lower > 0.3


def test_each_pair_is_what_compare_gives_and_each_layer_is_fitted_once():
    fitted = []

    def note(step, done, total):
        fitted.append(step) if step.startswith("fitting cells") else None

    found = neural.profile(LAYERS, Y, seed=2, progress=note)
    assert sorted(fitted) == ["fitting cells to full", "fitting cells to noisy"]
    table = found.to_pandas()
    for a, b in [("noisy", "full"), ("sign", "noisy")]:
        alone = neural.compare(LAYERS[a], LAYERS[b], Y, seed=2).a_to_b
        assert table.loc[(a, b), ["lower", "upper", "verdict"]].tolist() == [
            alone.lower,
            alone.upper,
            alone.verdict,
        ]
        assert found[a, b].a_to_b.mean.text() == alone.mean.text()
    assert 0 < found["sign", "noisy"].a_to_b.layers.lower < alone.layers.lower  # it holds for all
    shown = found.plot().axes[1].images[0].get_array()
    assert shown[2, 0] == table.loc[("sign", "full"), "estimate"] and len(table) == 6
    assert len(found["sign", "full"].to_pandas()) == 2 and found["sign", "full"].plot().axes


def test_two_models_are_compared_both_ways():
    first, second = nn.Sequential(nn.Identity(), nn.Threshold(1e9, 0)), nn.Sequential(nn.Tanh())
    found = neural.profile(first, (X, Y), second=second, **QUICK)
    assert (found.rows, found.columns) == (("0", "1"), ("0",)) and len(found.directions) == 4
    assert found.directions["first: 1", "second: 0"].verdict == "readout falls short"
    assert "dominates" not in set(found.to_pandas()["verdict"]) and len(found.plot().axes) == 5


def test_a_thousand_classes():
    labels = np.arange(20_000) % 1000
    good = np.where(RNG.random(20_000) < 0.9, labels, RNG.integers(1000, size=20_000))
    found = neural.compare(good // 2, good, labels, cells="distinct")
    assert found.a_to_b.verdict == "does not dominate" and 0.3 < found.a_to_b.mean.lower < 0.45
    assert found.b_to_a.lower == 0 and found.b_to_a.mean.upper < 0.1
    with pytest.raises(InputError, match="up to 100 labels are certified"):
        found.relation  # noqa: B018


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((LAYERS, Y, "fll"), "did you mean 'full'"),
        ((LAYERS, Y, "f*"), "at least two layers"),
        ((LAYERS | {"short": X[1:]}, Y), "short: there are 2,999 samples"),
        ((Wired(torch.add), X), "needs labels"),
        ((X, Y), "expected a torch.nn.Module"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        neural.profile(*arguments, **QUICK)


def test_the_command_takes_a_file_of_many_layers_with_its_labels(blackwell, tmp_path):
    np.savez(tmp_path / "all.npz", **{f"layer{at}": Y // (at + 1) for at in range(17)}, y=Y)
    printed = blackwell("bridge", "all.npz", "--labels", "all.npz:y", "--plot", "p.svg").stdout
    assert "17  layer16  0.6667" in printed and "0.50N" in printed and "18" not in printed
    assert (tmp_path / "p.svg").exists()
    options = "--labels", "all.npz:y", "--layers", "layer1", "--json"
    report = json.loads(blackwell("bridge", "all.npz", "all.npz", *options).stdout)
    assert [pair["from"] for pair in report["pairs"]] == ["first: layer1", "second: layer1"]
    assert "--model with --data" in blackwell("bridge", "all.npz").stderr


def test_a_layer_that_mixes_the_samples_of_a_batch_is_not_dominated():
    order = np.argsort(Y)  # so that a batch's mean names its label
    model = Wired(lambda a, x: a.mean(0).expand_as(a))
    found = neural.profile(model, (X[order], Y[order]), batch_size=50, **QUICK)
    assert found["a", "b"].a_to_b.verdict != "dominates"


class Padded(Wired):
    """a is the input under heavy noise, which b has taken off again."""

    def forward(self, x):
        noise = 100 * torch.randn(x.shape, generator=self.between())
        return self.b(self.a(x + noise) - noise)


@pytest.mark.parametrize("generator", [lambda: None, lambda: torch.Generator().manual_seed(0)])
def test_noise_is_no_constant(generator):
    assert not computed_from(Padded(generator, nn.Identity()), ["a", "b"], torch.tensor(X[:9]))


def test_state_kept_between_calls_is_no_constant():
    earlier = [0]

    def remembering(a, x):
        earlier.append(x.mean(0))
        return a + 1e-5 * earlier[-2]

    assert not computed_from(Wired(remembering), ["a", "b"], torch.tensor(X[:9]))


def test_a_model_left_in_training_mode_is_read_as_it_predicts():
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout(), nn.ReLU(inplace=True), nn.BatchNorm1d(3))
    chain = {(a, b) for a in "0123" for b in "0123" if a < b}
    assert computed_from(model.train(), list("0123"), torch.tensor(X[:9])) == chain


def test_what_pooling_drops_is_not_held_against_the_layer():
    tokens = np.stack([0 * X, X > 1], axis=1).astype("f4")  # the first token is constant
    model = Wired(lambda a, x: a.flip(1), nn.Identity())  # so a and b are equivalent
    found = neural.profile(model, (tokens, Y), ["input", "a", "b"], pool="first")
    assert found["a", "b"].a_to_b.verdict == "readout falls short"
    assert found["a", "b"].b_to_a.verdict == "simulates the readout"
    assert found["input", "a"].a_to_b.verdict == "simulates the readout"
    assert "pooled, Distinct" in str(found)
