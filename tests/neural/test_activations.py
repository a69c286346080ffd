from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from blackwell_exact import neural
from blackwell_exact.errors import InputError
from blackwell_exact.neural.activations import layer_outputs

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
    assert found.dtype == np.float32 and np.array_equal(found, model(X.bfloat16()).detach().float())
    assert layer_outputs(model.to("meta"), ["0"], X, "mean")["0"].device.type == "meta"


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
