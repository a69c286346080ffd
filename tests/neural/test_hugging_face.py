"""Hugging Face models, built small from a configuration so that nothing is downloaded."""

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertForSequenceClassification

from blackwell_exact import neural

LAYER = "bert.encoder.layer.0"


@pytest.fixture(scope="module")
def bert():
    torch.manual_seed(0)
    sizes = {"vocab_size": 9, "hidden_size": 8, "intermediate_size": 8, "initializer_range": 0.5}
    config = BertConfig(num_hidden_layers=2, num_attention_heads=2, **sizes)
    return BertForSequenceClassification(config).eval()


@pytest.fixture(scope="module")
def text(bert):
    tokens = torch.randint(1, 9, (200, 5), generator=torch.Generator().manual_seed(0))
    mask = (torch.arange(5) < 2 + torch.arange(200)[:, None] % 4).long()
    inputs = {"input_ids": tokens * mask, "attention_mask": mask}
    bert.classifier.bias.data -= bert(**inputs).logits.detach().mean(0)  # so both classes occur
    return inputs | {"labels": bert(**inputs).logits.argmax(1)}


def test_outputs_are_unwrapped_and_padding_is_left_out_of_the_mean(bert, text):
    found = neural.record(bert, [LAYER, "bert", ""], text, pool="mean")
    unpadded = bert.bert(text["input_ids"][:1, :2], output_hidden_states=True).hidden_states
    assert np.allclose(found.layers[LAYER][0], unpadded[1][0].mean(0).detach(), atol=1e-5)
    assert np.allclose(found.layers["bert"][0], unpadded[2][0].mean(0).detach(), atol=1e-5)
    assert np.array_equal(found.layers[""].argmax(1), found.labels)


@pytest.mark.parametrize("layer", [LAYER, "bert.encoder"])
def test_tokens_are_stitched_by_a_linear_map(bert, text, layer):
    schedule = neural.Schedule(0.05, 32, first_steps=3, most_rounds=1)
    top = neural.Top(bert, layer, text, text, seeds=1, schedule=schedule)
    assert top.own_error == 0 and not top.bypassed and 0.1 < text["labels"].float().mean() < 0.9
    assert top.self_stitch("least-squares").penalty == 0
    assert top.stitch(bert, "bert.embeddings", method="identity").penalty > 0.1
    assert isinstance(top.self_stitch().runs[0].stitcher.inner, torch.nn.Linear)
