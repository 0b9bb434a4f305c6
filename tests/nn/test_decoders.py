"""Decoder backbones against plain `transformers`, on tiny random models."""

import pytest
import torch
from tokenizers import Regex, Tokenizer, decoders, pre_tokenizers, trainers
from tokenizers.models import BPE
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from fronda import Parser
from fronda.errors import ModelError, SentenceTooLong
from fronda.nn.backbones.loading import load_base
from fronda.store.manifest import BaseSpec
from tests.support import models, treebank
from tests.support.checks import assert_tree
from tests.support.plain_bracket import PlainBracket

GOLD = treebank.make(10, seed=7)
LLAMA_3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500_000.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}


@pytest.fixture(scope="module")
def tokenizer():
    """Like those of Llama 3 and Qwen 2, it joins a sign to the letters after it, so `[det` can be one token."""
    backend = Tokenizer(BPE())
    split = pre_tokenizers.Split(Regex(r"[^\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+\n*|\s+"), "isolated")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Sequence([split, to_bytes]), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=340, special_tokens=["<|endoftext|>"], initial_alphabet=to_bytes.alphabet()
    )
    backend.train_from_iterator([s.text + s.to_brackets() for s in treebank.make(50)], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|endoftext|>")


@pytest.fixture
def tiny(tmp_path, tokenizer):
    def tiny(family, **changes):
        torch.manual_seed(0)
        size = models.SIZE | {"num_key_value_heads": 2, "initializer_range": 0.15, "pad_token_id": 0}
        model = AutoModelForCausalLM.from_config(
            AutoConfig.for_model(family, vocab_size=len(tokenizer), **size | changes)
        )
        for name, weight in model.named_parameters():
            if name.endswith("bias"):
                torch.nn.init.normal_(weight, std=0.3)
        model.save_pretrained(tmp_path / "base")
        tokenizer.save_pretrained(tmp_path / "base")
        return tmp_path / "base"

    return tiny


@pytest.mark.parametrize(
    ("family", "changes"),
    [
        ("llama", {"rope_parameters": LLAMA_3_ROPE, "tie_word_embeddings": True}),
        pytest.param("mistral", {"sliding_window": 4096}, marks=pytest.mark.long),
        pytest.param("qwen2", {}, marks=pytest.mark.long),
    ],
)
def test_a_family_trains_and_serves_what_plain_transformers_computes(
    tiny, treebanks, tmp_path, family, changes
):
    options = {"epochs": 12, "learning_rate": 0.015, "batch_tokens": 320}
    folder = models.train("bracket-small", tiny(family, **changes), treebanks, tmp_path / "out", **options)
    items, plain = [*(s.forms for s in GOLD), ["Mai", "visto", "[", "così"]], PlainBracket(folder)
    with Parser(folder, dtype="float32") as parser:
        parsed = parser.parse(sentences=items, beam_size=1, lang="it")
    assert sum(a.arcs == b.arcs for a, b in zip(parsed, GOLD)) >= 8
    for words, sentence in zip(items[-3:], parsed[-3:]):
        arcs, score = plain.greedy(words)
        assert (sentence.arcs, sentence.score) == (arcs, pytest.approx(score, abs=2e-3))


@pytest.mark.parametrize(
    ("family", "changes", "name"),
    [
        ("mistral", {"sliding_window": 200}, "sliding window is 200"),
        (
            "qwen2",
            {"use_sliding_window": True, "sliding_window": 200, "max_window_layers": 1},
            "sliding window",
        ),
        (
            "llama",
            {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}, "max_position_embeddings": 200},
            "RoPE",
        ),
    ],
)
def test_a_sentence_that_outgrows_the_exact_context_is_refused_by_name(tiny, tmp_path, family, changes, name):
    with Parser(models.published(tmp_path / "adapter", tiny(family, **changes)), beam_size=1) as parser:
        assert_tree(parser.parse(sentences=[["La", "nave"]])[0].arcs)
        with pytest.raises(SentenceTooLong, match=name):
            parser.parse(sentences=[["La", "nave"] * 10])


@pytest.mark.parametrize(
    ("family", "changes", "name"),
    [
        ("gemma2", {"head_dim": 16}, "soft-capped attention"),
        ("granite", {"logits_scaling": 8.0}, "scales its logits"),
        ("mamba", {}, "state-space layers"),
        ("bloom", {}, "attention that transformers does not let us replace"),
        ("gpt_oss", {"head_dim": 16, "num_local_experts": 2, "num_experts_per_tok": 1}, "attention sinks"),
    ],
)
def test_what_our_attention_would_get_wrong_is_refused_by_name_before_training(
    tiny, treebanks, tmp_path, family, changes, name
):
    with pytest.raises(ModelError, match=f"unsupported base.*{name}"):
        models.train("bracket-small", tiny(family, **changes), treebanks, tmp_path / "out")


def test_no_layer_of_a_base_is_swapped_for_a_kernel_from_the_hub(llama):
    base = load_base(BaseSpec(method="bracket", base=str(llama)), models.FLOAT32)
    assert not base.use_kernels
