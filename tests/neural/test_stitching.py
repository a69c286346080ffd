from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from blackwell_exact import neural
from blackwell_exact.errors import InputError
from blackwell_exact.model.variables import uniform
from blackwell_exact.neural.penalties import Run, Stitch
from blackwell_exact.stitching import conv, network, penalty, z

QUICK = {"seeds": 2, "schedule": neural.Schedule(0.1, 64, first_steps=40, most_rounds=3)}


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Wrapped(nn.Module):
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


def test_both_halves_stay_frozen_and_a_wrapper_changes_nothing():
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 3, 1), nn.BatchNorm2d(3), nn.ReLU(True), nn.Dropout(), nn.Flatten()
    model = nn.Sequential(*layers, nn.Linear(6, 2))
    before, randomness = deepcopy(model.state_dict()), torch.get_rng_state()
    brief = {"seeds": 2, "schedule": neural.Schedule(first_steps=5, most_rounds=1)}
    sliced = neural.stitch(model, "1", model, "0", TRAIN, TEST, **brief)
    hooked = neural.stitch(model, "1", Wrapped(model), "inner.0", TRAIN, TEST, **brief)
    assert sliced.penalties == hooked.penalties and sliced.misfit == hooked.misfit
    assert sliced.runs[0].misfit != sliced.runs[1].misfit
    assert "had not settled" in repr(hooked) and not hooked.bypassed
    assert all(torch.equal(value, before[key]) for key, value in model.state_dict().items())
    assert all(each.training and not each._forward_hooks for each in model.modules())
    assert all(each.grad is None and each.requires_grad for each in model.parameters())
    assert torch.equal(torch.get_rng_state(), randomness)
    assert not any("forward" in vars(each) for each in model.modules())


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
        ({"stitcher": nn.Linear(2, 3)}, "the stitcher gives samples of shape"),
        ({"stitcher": nn.ReLU()}, "a module with parameters"),
        ({"stitcher": nn.Linear(2, 2), "method": "identity"}, "only with the method 'trained'"),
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


def small_network():
    """Ten classes told apart by a fixed linear head on eight rectified features."""
    generator = torch.Generator().manual_seed(0)
    inputs, head = torch.randn(1500, 8, generator=generator), nn.Linear(8, 10)
    head.weight.data = 3 * torch.randn(10, 8, generator=generator)
    head.bias.data = -head.weight.data.sum(1) * 0.4
    model = nn.Sequential(nn.ReLU(), head)
    labels = model(inputs).argmax(1)
    return model, (inputs[:1000], labels[:1000]), (inputs[1000:], labels[1000:])


@pytest.mark.parametrize("change", [lambda x: x + 20, lambda x: x * 1e-4, lambda x: 1e4 - 300 * x])
def test_a_networks_own_layer_in_other_units_costs_nothing(change):
    model, train, test = small_network()
    bottom = nn.Sequential(nn.ReLU(), Apply(change))
    found = neural.stitch(bottom, "", model, "0", train, test, **QUICK | {"seeds": 1})
    assert found.penalty == 0 and found.interval[0] <= found.penalty <= found.interval[1]


def test_a_rate_that_ruins_training_does_no_harm_and_is_not_called_converged():
    model, train, test = small_network()
    ruinous = neural.Schedule(1e4, first_steps=10, most_rounds=1)
    found = neural.stitch(model, "0", model, "0", train, test, seeds=1, schedule=ruinous)
    assert found.penalty == 0 and found.runs[0].start == "least-squares" and not found.converged


def test_a_stitcher_of_ones_own_can_move_positions():
    top = neural.Top(TWO_POSITIONS, "0", TRAIN, TEST, **QUICK | {"seeds": 1})
    module = nn.Linear(2, 2)
    before = module.weight.clone()
    assert top.stitch(SWAP, stitcher=module).penalty == 0 and torch.equal(module.weight, before)

    def dense(given, wanted):
        return nn.Sequential(nn.Linear(given[0], 2), nn.Unflatten(1, wanted))

    assert top.stitch(nn.Sequential(SWAP, nn.Flatten()), stitcher=dense).penalty == 0


@pytest.mark.parametrize("size", [(3, 6), (1, 4)])
def test_images_of_another_size_are_resized(size):
    larger = nn.Upsample(size)
    assert (
        neural.stitch(larger, "", TWO_POSITIONS, "0", TRAIN, TEST, method="least-squares").penalty
        == 0
    )
    wide = nn.Sequential(larger, Apply(lambda x: x[:, 0, 0, 0]))
    assert (
        neural.stitch(nn.Identity(), "", wide, "0", TRAIN, TEST, method="least-squares").penalty
        == 0
    )


def test_the_discarded_half_is_not_run_at_each_step_unless_a_skip_needs_it():
    class Halves(nn.Module):
        def __init__(self, skip):
            super().__init__()
            self.calls, self.skip = [], skip
            self.stem = Apply(lambda x: self.calls.append("stem") or x.flatten(1))
            self.block = Apply(lambda x: self.calls.append("block") or 2 * x)

        def forward(self, x):
            early = self.stem(x)
            return self.block(early) + early if self.skip else self.block(early)

    schedule = neural.Schedule(first_steps=50, most_rounds=1)
    for skip in (False, True):
        model = Halves(skip)
        found = neural.Top(model, "block", TRAIN, TEST, seeds=1, schedule=schedule).self_stitch()
        assert model.calls.count("block") < 50 and (model.calls.count("stem") > 100) == skip
        assert found.penalty < -0.2 and found.bypassed == skip


def test_the_interval_covers_the_penalty_on_further_samples():
    rng, covered = np.random.default_rng(0), 0
    for worse, better in [(0.01, 0.0), (0.1, 0.05)] * 300:
        changes = rng.choice([1, -1, 0], 300, p=[worse, better, 1 - worse - better])
        run = Run(changes.mean(), 0, 0, True, None, "random", changes)
        low, high = Stitch("0", "trained", 0, (run,), False).interval
        covered += low <= worse - better <= high
        assert high - low < 0.12
    assert covered > 0.93 * 600


def test_a_sweep_stitches_each_block_and_draws_them():
    top = nn.Sequential(nn.Identity(), Apply(lambda x: x[..., :1]), nn.Flatten())
    bottom = nn.Sequential(SWAP, Apply(lambda x: x[..., 1:]), nn.Flatten())
    found = neural.stitch_sweep(bottom, top, TRAIN, TEST, method="least-squares")
    table = found.to_pandas()
    assert table["penalty"].tolist() == pytest.approx([0.5, 0, 0], abs=0.03)
    assert table.index.tolist() == ["0", "1", "2"] and "self-stitch" in repr(found)
    assert list(found.plot().axes[0].lines[0].get_ydata()) == list(100 * table["penalty"])
    with pytest.raises(InputError, match="pair them"):
        neural.stitch_sweep(bottom[:2], top, TRAIN, TEST)
