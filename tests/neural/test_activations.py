from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from blackwell_exact import decoding, neural
from blackwell_exact.errors import InputError
from blackwell_exact.neural.activations import Recorder

X = torch.randn(10, 1, 4, 4, generator=torch.Generator().manual_seed(0))
Y = torch.arange(10) % 2


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(1, 3, 3, padding=1), nn.BatchNorm2d(3)
        self.relu, self.drop = nn.ReLU(inplace=True), nn.Dropout()
        self.tokens, self.spare = nn.GRU(3, 5, batch_first=True), nn.Identity()

    def forward(self, x):
        features = self.drop(self.relu(self.norm(self.conv(x))))
        return {
            "loss": x.sum(),
            "logits": self.relu(self.tokens(features.flatten(2).mT)[0].clone()),
        }


def test_every_way_to_give_data_records_the_same():
    model = Model()
    expected = deepcopy(model).eval()
    normed = expected.norm(expected.conv(X)).detach()
    loader = DataLoader(TensorDataset(X, Y), batch_size=4)
    for data in (loader, loader.dataset, (X, Y), (X.double().numpy(), Y), {"x": X, "labels": Y}):
        found = neural.record(model, ["norm", "relu#1", "tokens", ""], data, batch_size=3)
        assert np.allclose(found.layers["norm"], normed, atol=1e-6) and normed.min() < 0
        assert np.allclose(found.layers["relu#1"], normed.relu(), atol=1e-6)
        assert np.array_equal(found.layers[""], found.layers["tokens"].clip(0))
        assert found.labels.tolist() == Y.tolist()
    assert neural.record(model, "conv", X).labels is None
    named = DataLoader(list(zip(X, ["cat", "dog"] * 5)), batch_size=4)
    assert neural.record(model, "conv", named).labels.tolist() == ["cat", "dog"] * 5


def test_the_model_is_left_as_it_was_even_after_an_error():
    model = Model()
    model.drop.eval()
    hook = model.conv.register_forward_hook(lambda *_: None)
    state = deepcopy(model.state_dict())
    next(neural.stream(model, ["conv", "norm"], X, batch_size=2))
    with pytest.raises(RuntimeError):
        neural.record(model, "norm", torch.ones(2, 7, 4, 4))
    assert [name for name, each in model.named_modules() if not each.training] == ["drop"]
    assert [key for each in model.modules() for key in each._forward_hooks] == [hook.id]
    assert all(torch.equal(value, state[key]) for key, value in model.state_dict().items())


def test_inputs_follow_the_models_device_and_precision():
    model = nn.Sequential(nn.Conv2d(1, 2, 3)).bfloat16()
    found = neural.record(model, "0", X).layers["0"]
    assert found.dtype.name == "bfloat16"
    assert np.array_equal(found.astype("f4"), model(X.bfloat16()).detach().float())
    assert Recorder(model.to("meta"), "0", "mean").outputs(X)[0]["0"].device.type == "meta"


def test_pooling():
    model = nn.Sequential(nn.Identity())
    assert np.allclose(neural.record(model, "0", X, pool="mean").layers["0"], X.mean((2, 3)))
    assert np.array_equal(neural.record(model, "0", X[:, 0], pool="first").layers["0"], X[:, 0, 0])
    assert np.array_equal(neural.record(model, "0", X, pool=torch.neg).layers["0"], -X)


@pytest.mark.parametrize(
    "layer, data, message",
    [
        ("cnov", X, "did you mean 'conv'"),
        ("zzz", X, "its layers are 'conv', 'norm'"),
        (0, X, "name a layer in quotes"),
        ("relu", X, "from 'relu#1' to 'relu#2'"),
        ("spare", X, "did not run"),
        ("conv", [X, X[:, :, :3]], "pool='mean'"),
        ("conv", (X, Y[1:]), "10 inputs but 9 labels"),
        ("conv", [], "no batches"),
    ],
)
def test_mistakes_are_named(layer, data, message):
    with pytest.raises(InputError, match=message):
        neural.record(Model(), layer, data)


def test_a_layer_whose_first_axis_is_time_is_refused_until_rearranged():
    class TimeFirst(nn.Module):
        def forward(self, x):
            return x.transpose(0, 1)

    with pytest.raises(InputError, match="first axis is not the samples"):
        neural.record(TimeFirst(), "", X)
    turned = neural.record(TimeFirst(), "", X, pool=lambda x: x.transpose(0, 1))
    assert np.array_equal(turned.layers[""], X)


def test_a_first_layer_that_works_in_place_changes_nothing():
    values = torch.tensor([[-2.0], [-1], [1], [2]])
    relu = nn.Sequential(nn.ReLU(inplace=True))
    grid = neural.layer_similarity(relu, nn.Sequential(nn.Identity()), values)
    assert grid["0", "0"].cka == pytest.approx(10 / 11) and values.sum() == 0
    assert neural.record(relu, ["input", "0"], values).layers["input"].sum() == 0


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.sum = nn.Identity()

    def forward(self, left, right):
        return self.sum(left + 2 * right)


def test_a_model_with_two_inputs_takes_them_in_any_form():
    forms = (X, X, Y), ((X, X), Y), TensorDataset(X, X, Y), {"right": X, "left": X, "label": Y}
    for data in forms:
        found = neural.record(TwoInputs(), None, data, batch_size=4)
        assert np.allclose(found.layers["sum"], 3 * X) and found.labels.tolist() == Y.tolist()
    assert neural.record(TwoInputs(), "sum", (X, X)).labels is None
    with pytest.raises(InputError, match="missing a required argument: 'right'"):
        neural.record(TwoInputs(), "sum", {"left": X})


def test_a_mask_is_never_taken_for_the_labels():
    ids, model = torch.ones(10, 4).long(), nn.Embedding(2, 3)
    for data in (TensorDataset(ids, ids, Y), (ids, ids, Y), TensorDataset(ids, ids), (X, X)):
        with pytest.raises(InputError, match="dict by argument name"):
            neural.record(model, "", data)
    assert len(neural.record(nn.Identity(), "", X.split(4)).layers[""]) == 10


class Masked(nn.Module):
    def forward(self, tokens, **masks):
        return tokens


def test_pooling_leaves_out_padding_on_either_side():
    tokens = torch.tensor([[np.nan, 1, 2, 6], [3, 5, np.nan, np.nan]])[..., None]
    real = ~tokens[..., 0].isnan()
    for mask in ({"attention_mask": real.long()}, {"padding_mask": ~real}):
        for pool, expected in {"first": [1, 3], "last": [6, 5], "mean": [3, 4]}.items():
            found = neural.record(Masked(), "", {"tokens": tokens} | mask, pool=pool)
            assert found.layers[""].ravel().tolist() == expected
    with pytest.raises(InputError, match="cannot tell which tokens 'mask' marks"):
        neural.record(Masked(), "", {"tokens": tokens, "mask": real}, pool="mean")


@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("pool", [None, "mean"])
def test_a_recorded_layer_keeps_the_rank_that_its_rounding_allows(kind, pool):
    torch.manual_seed(0)
    inputs, model = torch.randn(500, 3, 4), nn.Linear(4, 32).to(kind)
    layers = neural.record(model, ["input", ""], inputs if pool else inputs[:, 0], pool=pool).layers
    found = decoding.similarity(layers["input"], layers[""])
    assert found.ranks == (4, 4) and found.cca == pytest.approx(1, abs=0.005)


def test_pytorchs_own_encoder_with_a_padding_mask():
    torch.manual_seed(0)
    tokens, padding = torch.randn(6, 5, 8), torch.arange(5) >= torch.arange(6)[:, None] % 3 + 2
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 8, batch_first=True), 2)
    found = neural.record(
        encoder, None, {"src": tokens, "src_key_padding_mask": padding}, pool="mean"
    )
    alone = encoder.eval()(tokens[:1, :2]).mean(1).detach()
    assert list(found.layers) == ["layers.0", "layers.1"]
    assert np.allclose(found.layers["layers.1"][:1], alone, atol=1e-5)
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_layer_known_to_put_time_first_is_turned_even_if_square():
    class Wrapper(nn.Module):
        def __init__(self):
            super().__init__()
            self.memory = nn.GRU(4, 3)

        def forward(self, x):
            return self.memory(x.transpose(0, 1))[0].transpose(0, 1)

    found = neural.record(Wrapper(), ["memory", ""], X[:4, 0]).layers
    assert np.array_equal(found["memory"], found[""])
    with pytest.raises(InputError, match="batch_first=True"):
        neural.record(nn.GRU(4, 3), "", X[:, 0])


def test_patterns_and_default_layers_leave_out_what_cannot_be_recorded():
    assert list(neural.record(Model(), None, X).layers) == ["conv", "norm", "drop", "tokens"]
    assert list(neural.record(Model(), ["*o*", "conv"], X).layers) == [
        "conv",
        "norm",
        "drop",
        "tokens",
    ]
    with pytest.raises(InputError, match="no layer that matches"):
        neural.record(Model(), "spa*", X)


def test_each_model_may_have_its_own_inputs_for_the_same_samples():
    model = nn.Sequential(nn.Identity())
    assert neural.layer_similarity(model, model, X, second_data=X[..., :1])["0", "0"].cka < 0.9
    shuffled = DataLoader(X, shuffle=True)
    for others, message in [
        (X[1:], "same samples"),
        ((X, 1 - Y), "same samples"),
        (shuffled, "shuffle"),
    ]:
        with pytest.raises(InputError, match=message):
            neural.layer_similarity(model, model, (X, Y), second_data=others)
