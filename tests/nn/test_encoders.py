"""Encoder backbones against plain `transformers`, on tiny random models."""

import subprocess

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel, AutoTokenizer

from fronda import Parser
from fronda.nn.backbones.encoder import TransformerEncoder
from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import load_base, load_config
from fronda.nn.backbones.subwords import SubwordTokenizer
from fronda.store.folder import Adapter
from fronda.store.manifest import BaseSpec
from tests.support import models, treebank
from tests.support.checks import command

GOLD = treebank.make(30, seed=7)
BERT = "google-bert/bert-base-multilingual-cased"
FAMILIES = {
    "bert": (BERT, models.SIZE),
    "distilbert": (BERT, {"dim": 64, "hidden_dim": 128, "n_layers": 2, "n_heads": 4}),
    "electra": (BERT, models.SIZE | {"embedding_size": 32}),
    "deberta-v2": (BERT, models.SIZE),
    "modernbert": (BERT, models.SIZE | {"pad_token_id": 0}),
    "roberta": ("FacebookAI/roberta-base", models.SIZE | {"max_position_embeddings": 66}),
    "t5": ("google-t5/t5-small", {"d_model": 64, "d_ff": 128, "d_kv": 16, "num_layers": 2, "num_heads": 4}),
}


def tiny(folder, family):
    source, size = FAMILIES[family]
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(source)
    AutoModel.from_config(AutoConfig.for_model(family, vocab_size=len(tokenizer), **size)).save_pretrained(
        folder
    )
    tokenizer.save_pretrained(folder)
    return folder


@torch.no_grad()
def assert_vectors_match(encoder, plain):
    """Sentences of many lengths together, against each window alone."""
    sentences = [encoder.tokenize(s.forms * times**2) for times, s in enumerate(GOLD[:5], 1)]
    expected = [
        torch.cat([plain(input_ids=torch.tensor([w])).last_hidden_state[0] for w in windows])[ends].mean(1)
        for windows, ends in sentences
    ]
    torch.testing.assert_close(encoder.encode(sentences), torch.cat(expected), atol=1e-4, rtol=0)


def test_packed_and_fused_vectors_match_plain_transformers(parser, pointer, xlmr):
    plain = peft.PeftModel.from_pretrained(AutoModel.from_pretrained(xlmr, add_pooling_layer=False), pointer)
    assert_vectors_match(parser.backend.catalog.models["pointer"].method._encoder, plain)


@pytest.mark.parametrize("family", FAMILIES)
def test_any_other_encoders_vectors_match_plain_transformers(tmp_path, family):
    spec = BaseSpec(method="pointer", base=str(tiny(tmp_path, family)), quantization="none")
    base, plain = load_base(spec, models.FLOAT32), AutoModel.from_pretrained(tmp_path)
    encoder = TransformerEncoder(base, SubwordTokenizer(spec, base.config))
    assert_vectors_match(encoder, plain.encoder if family == "t5" else plain)
    (window,) = encoder.tokenize(["La", "casa"]).windows
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert "La casa" in tokenizer.decode(window)
    assert window[-1] not in encoder.tokenize([tokenizer.decode(window[-1:])]).windows[0][1:-1]


@pytest.fixture
def cudnn_allowed(monkeypatch):
    """At each call of torch's attention, whether it could have chosen cuDNN."""
    seen, attention = set(), torch.nn.functional.scaled_dot_product_attention

    def watched(*arguments, **options):
        seen.add(torch.backends.cuda.cudnn_sdp_enabled())
        return attention(*arguments, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    return seen


def test_packed_attention_keeps_from_cudnn(pointer, cudnn_allowed):
    with Parser(pointer, dtype="float16") as parser:
        assert parser.parse(sentences=[GOLD[0].forms])[0].arcs == GOLD[0].arcs
    assert cudnn_allowed == {False}


@pytest.mark.long
@treebank.needs_shared
def test_two_minutes_on_multilingual_bert_pass_las_70(tmp_path):
    train, dev = (treebank.SHARED / f"treebanks/{part}/it_partut.conllu" for part in ("train", "dev"))
    files = ["--train", train, "--dev", dev, "--out", tmp_path / "out", "--max-minutes", "2"]
    table = subprocess.check_output(
        [command("fronda-train"), "fit", "pointer-small", "--base", BERT, *files], text=True
    )
    print(table)
    assert float(table.splitlines()[4].split("|")[3]) > 70


@pytest.mark.long
def test_a_pointer_is_trained_and_served_on_bert(tmp_path, treebanks, cudnn_allowed):
    options = {"epochs": 6, "batch_tokens": 200, "learning_rate": 3e-3}
    with Parser(
        models.train("pointer-small", tiny(tmp_path / "bert", "bert"), treebanks, tmp_path / "out", **options)
    ) as parser:
        parsed = parser.parse(sentences=[s.forms for s in GOLD])
    assert sum(a.arcs == b.arcs for a, b in zip(parsed, GOLD)) >= 27
    assert cudnn_allowed == {False}


def test_a_base_may_list_several_end_tokens(pointer):
    manifest = Adapter.find(str(pointer)).manifest
    config = load_config(manifest)
    config.eos_token_id = [2, 7]
    assert SubwordTokenizer(manifest, config).tokenize(["casa"]).windows[0][-1] == 2


@given(
    st.lists(
        st.sampled_from(["a", "casa", "precipitevolissimevolmente", "\u200b", "x" * 99]),
        min_size=1,
        max_size=400,
    )
)
def test_windows_give_each_word_its_own_tokens(parser, forms):
    encoder = parser.backend.catalog.models["pointer"].method._encoder
    windows, ends = encoder.tokenize(forms)
    tokens = [token for window in windows for token in window]
    assert max(map(len, windows)) <= 128
    assert [tokens[a : b + 1] for a, b in ends[1:]] == [
        encoder.tokenize([form]).windows[0][1:-1] for form in forms
    ]
