from copy import deepcopy

import pytest
import torch
from torch import nn

from blackwell_exact import neural
from blackwell_exact.errors import InputError
from blackwell_exact.model.variables import uniform
from blackwell_exact.stitching import conv, network, penalty, z

QUICK = {"seeds": 2, "schedule": neural.Schedule(0.1, 64, first_steps=40, most_rounds=3)}


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Wrapped(nn.Module):
    """Not a Sequential, so stitching has to go through a hook."""

    def __init__(self, inner, skip=0):
        super().__init__()
        self.inner, self.skip = inner, skip

    def forward(self, x):
        return (self.inner(x) + self.skip * x.flatten(1)[:, :1],)


def two_positions(count, seed):
    bits = torch.randint(2, (2, count), generator=torch.Generator().manual_seed(seed))
    return (2.0 * bits.T - 1).reshape(count, 1, 1, 2), bits[0]


TRAIN, TEST = two_positions(1000, 0), two_positions(2000, 1)
TWO_POSITIONS = nn.Sequential(nn.Identity(), Apply(lambda x: x[:, 0, 0, 0]))
SWAP = Apply(lambda x: x.flip(-1))


def test_the_two_position_example_matches_the_exact_result():
    Y, coin = uniform(0, 1), uniform(-1, 1)
    exact = network(bottom=(2 * Y - 1, coin), head=z[0] > 0, label=Y)
    top = neural.Top(TWO_POSITIONS, "0", TRAIN, TEST, **QUICK)
    plain, swapped = top.stitch(nn.Identity()), top.stitch(SWAP)
    assert plain.penalties == [penalty((2 * Y - 1, coin), exact, conv(1)).value] * 2 == [0, 0]
    expected = float(penalty((coin, 2 * Y - 1), exact, conv(1)).value)
    assert swapped.penalties == pytest.approx([expected] * 2, abs=0.03) and expected == 0.5
    assert swapped.self_stitch.penalty == 0 and swapped.converged and swapped.misfit > 0.9
    layers = [neural.record(each, "", TEST).layers[""] for each in (nn.Identity(), SWAP)]
    bridge = neural.compare(*layers, TEST[1])
    assert bridge.relation == "equivalent" and all("no loss" in note for note in bridge.notes)
    assert all(way.upper < 0.02 and way.reproduction.exact for way in bridge.directions)


def test_least_squares_undoes_what_the_identity_cannot():
    top = neural.Top(TWO_POSITIONS, "0", TRAIN, TEST)
    negated = Apply(lambda x: 3 - x)
    assert top.stitch(Apply(torch.neg), method="identity").penalty == 1
    fitted = top.stitch(Apply(lambda x: torch.cat([negated(x)] * 2, 1)), method="least-squares")
    assert fitted.penalty == 0 and fitted.misfit < 1e-10 and fitted.spread == 0
    assert top.stitch(SWAP, method="least-squares").misfit == pytest.approx(1, abs=0.02)


def test_both_halves_stay_frozen_and_hooks_agree_with_slicing():
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 3, 1), nn.BatchNorm2d(3), nn.ReLU(True), nn.Dropout(), nn.Flatten()
    model = nn.Sequential(*layers, nn.Linear(6, 2))
    before, randomness = deepcopy(model.state_dict()), torch.get_rng_state()
    brief = {"seeds": 2, "schedule": neural.Schedule(first_steps=5, most_rounds=1)}
    sliced = neural.stitch(model, "1", model, "0", TRAIN, TEST, **brief)
    hooked = neural.stitch(model, "1", Wrapped(model), "inner.0", TRAIN, TEST, **brief)
    assert sliced.penalties == hooked.penalties and sliced.misfit == hooked.misfit
    assert sliced.runs[0].misfit != sliced.runs[1].misfit
    assert "still improving" in repr(hooked) and not hooked.bypassed
    assert all(torch.equal(value, before[key]) for key, value in model.state_dict().items())
    assert all(each.training and not each._forward_hooks for each in model.modules())
    assert all(each.grad is None and each.requires_grad for each in model.parameters())
    assert torch.equal(torch.get_rng_state(), randomness)
    parts = [type(part) for part in sliced.runs[0].stitcher.inner]
    assert parts == [nn.BatchNorm1d, nn.Linear, nn.BatchNorm1d]


def test_a_path_around_the_layer_is_reported():
    leaky = Wrapped(nn.Sequential(nn.Flatten(), nn.Linear(2, 2)), skip=1)
    found = neural.stitch(leaky, "inner", leaky, "inner", TRAIN, TEST, method="identity")
    assert found.bypassed and "bypasses" in repr(found)


def test_a_shuffle_is_one_permutation_for_all_samples_and_channels():
    layer = torch.arange(6.0).view(1, 1, 2, 3).expand(2, 2, 2, 3)
    shuffled = neural.ShufflePositions(seed=1)(layer)
    assert not torch.equal(shuffled, layer) and (shuffled == shuffled[0, 0]).all()
    assert sorted(shuffled[0, 0].flatten().tolist()) == list(range(6))


@pytest.mark.parametrize(
    "change, message",
    [
        ({"bottom": nn.Flatten()}, "only the number of channels"),
        ({"bottom": Apply(torch.log)}, "NaN"),
        ({"method": "lsq"}, "method must be"),
        ({"seeds": 0}, "at least 1"),
        ({"train": TRAIN[0]}, "inputs and labels"),
        ({"train": (TRAIN[0], ["cat"] * 1000)}, "class numbers"),
        ({"test": (TEST[0], TEST[1] + 1)}, "label 2 is out of range"),
        ({"network": nn.Sequential(nn.Identity())}, "one score for each class"),
    ],
)
def test_mistakes_are_named(change, message):
    usual = {"bottom": SWAP, "network": TWO_POSITIONS, "train": TRAIN, "test": TEST}
    with pytest.raises(InputError, match=message):
        neural.stitch(**{"bottom_layer": "", "layer": "0"} | usual | change)
