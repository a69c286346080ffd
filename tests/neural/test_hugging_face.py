"""Hugging Face models, built small from a configuration so that nothing is downloaded."""

import json
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import Whitespace
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    GPT2Config,
    GPT2LMHeadModel,
    PreTrainedTokenizerFast,
)

from blackwell_exact import neural
from blackwell_exact.budget import silent
from blackwell_exact.cli.bridge import bridge
from blackwell_exact.errors import InputError
from blackwell_exact.neural.activations import Recorder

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


WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cat", "dog", "the", "sat"]
TEXTS = ["the cat sat", "dog", "the dog sat the sat", "cat"] * 25


def saved(folder, words, model):
    model.save_pretrained(folder)
    tokens = Tokenizer(WordLevel({word: at for at, word in enumerate(words)}, "[UNK]"))
    tokens.pre_tokenizer = Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokens, eos_token="[SEP]").save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def gpt2():
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 2, "n_head": 2, "bos_token_id": 3, "eos_token_id": 3}
    return GPT2LMHeadModel(GPT2Config(vocab_size=9, **sizes)).eval()


def test_the_default_layers_are_the_blocks(bert, gpt2, text):
    blocks = [
        "bert.embeddings",
        LAYER,
        "bert.encoder.layer.1",
        "bert.pooler",
        "dropout",
        "classifier",
    ]
    assert list(neural.record(bert, None, text).layers) == blocks
    assert list(neural.record(bert, "bert.encoder.layer.*", text).layers) == blocks[1:3]
    names = [name.removeprefix("transformer.") for name in neural.record(gpt2, None, text).layers]
    assert names == ["wte", "drop", "h.0", "h.1", "ln_f"]


def test_a_list_of_strings_goes_through_each_models_own_tokenizer(gpt2, tmp_path):
    first = saved(tmp_path / "first", WORDS, gpt2)
    found = neural.record(first, "ln_f", (TEXTS, range(100)), pool="last", batch_size=32)
    alone = gpt2.transformer(torch.tensor([[7, 5, 8]])).last_hidden_state[0, -1].detach()
    assert np.allclose(found.layers["ln_f"][::4], alone, atol=1e-5)
    assert found.labels.tolist() == list(range(100))
    renumbered = deepcopy(gpt2)
    renumbered.transformer.wte.weight.data = gpt2.transformer.wte.weight.data.flip(0)
    second = saved(tmp_path / "second", WORDS[::-1], renumbered)
    grid = neural.layer_similarity(first, second, TEXTS, "h.1", pool="mean")
    assert grid["h.1", "h.1"].procrustes == 0
    with pytest.raises(InputError, match="different tokenizers"):
        neural.layer_similarity(first, second, torch.tensor([[7, 5], [6, 8]]), "h.1")
    with pytest.raises(InputError, match="need tokenizer="):
        neural.record(gpt2, None, TEXTS)
    with pytest.raises(InputError, match="cannot load"):
        neural.record(tmp_path, None, TEXTS)


def test_token_labels_make_each_real_token_a_sample_grouped_by_its_text(bert, text):
    ids = text["input_ids"]
    data = text | {"labels": (ids % 2).masked_fill(ids == 8, -100)}
    found = neural.record(bert, None, data, batch_size=64)
    kept = (ids > 0) & (ids < 8)
    assert (
        list(found.layers)[-1] == "bert.encoder.layer.1" and len(found.layers[LAYER]) == kept.sum()
    )
    assert found.labels.groups.tolist() == kept.nonzero()[:, 0].tolist()
    profile = neural.profile(bert, data, ["bert.embeddings", LAYER])
    split, groups = profile.design.split, found.labels.groups
    assert len(set(groups[split.evaluation])) == len(split.evaluation) > 70
    assert not set(groups[split.evaluation]) & set(groups[[*split.fitting, *split.selection]])
    assert profile.risks["bert.embeddings"] < 0.1
    assert "dominates" not in set(profile.to_pandas()["verdict"])


def test_blocks_dominate_later_ones_unless_a_mask_or_pooling_stands_between(gpt2, text):
    def computed(data, pool=None):
        recorder = Recorder(gpt2, "transformer.h.*", pool)
        recorder.record(data, 256, silent)
        return recorder.computed()

    assert computed(text["input_ids"]) == {("transformer.h.0", "transformer.h.1")}
    assert computed(text) == computed(text["input_ids"], "mean") == set()


def test_the_command_profiles_a_saved_model_on_a_file_of_texts(gpt2, tmp_path, capsys):
    rows = [f'{at},"{text}",{"cat" in text}' for at, text in enumerate(TEXTS * 10)]
    (tmp_path / "texts.csv").write_text("\n".join(["id,text,label", *rows]))
    model = saved(tmp_path / "model", WORDS, gpt2)
    bridge(model=[model], data=str(tmp_path / "texts.csv"), layers=["h.*"], as_json=True)
    report = json.loads(capsys.readouterr().out)
    assert [(x["name"], x["risk"]) for x in report["layers"]] == [("h.0", 0), ("h.1", 0)]
    assert [pair["verdict"] for pair in report["pairs"]] == ["dominates within tolerance"] * 2


def test_texts_come_in_a_frame_and_mistakes_in_them_are_named():
    model = torch.nn.Embedding(9, 2)

    def tokenizer(texts, **options):
        return {"input": torch.tensor([[len(text)] for text in texts])}

    def record(data, layers=""):
        return neural.record(model, layers, data, tokenizer=tokenizer, pool="mean")

    found = record(pd.DataFrame({"id": [5, 6], "text": ["abc", "a"], "label": ["x", "y"]}))
    assert found.labels.tolist() == ["x", "y"]
    assert found.layers[""].tolist() == model.weight[[3, 1]].tolist()
    for data, message in [
        ([("abc", "x"), ("a", "y")], "list of pairs"),
        (["abc", float("nan")], "input 1 is nan"),
        (pd.DataFrame({"review": ["abc", "a"], "label": [0, 1]}), "not all numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            record(data)
    with pytest.raises(InputError, match="the label 'y' has only 1"):
        neural.profile("never loaded", (["abc"] * 9, ["x"] * 8 + ["y"]))


def test_an_image_model_takes_strings_as_paths(tmp_path):
    from PIL import Image

    def processor(images, **options):
        return {"input": torch.tensor([image.getpixel((0, 0)) for image in images])}

    model = torch.nn.Identity()
    model.main_input_name = "pixel_values"
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "dot.png")
    found = neural.record(model, "", [str(tmp_path / "dot.png")], tokenizer=processor)
    assert found.layers[""].tolist() == [[1, 2, 3]]
