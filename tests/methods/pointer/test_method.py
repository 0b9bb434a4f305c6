import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fronda import Parser
from fronda.errors import InputError
from fronda.methods.pointer import lemmas
from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import load_base, load_config
from fronda.nn.backbones.subwords import SubwordTokenizer
from fronda.nn.device import Placement
from fronda.store.folder import Adapter
from fronda.ud.formats import conllu
from tests.support import models, treebank
from tests.support.checks import assert_tree

GOLD = treebank.make(30, seed=7)


def columns(sentence):
    return [(w.head, w.deprel, w.upos, w.lemma, w.features or {}) for w in sentence.words]


def test_every_column_is_learnt(parser):
    parsed = parser.parse(sentences=[s.forms for s in GOLD])
    assert list(map(columns, parsed)) == list(map(columns, GOLD))
    assert all(0.5 < word.confidence <= 1 for sentence in parsed for word in sentence.words)


def test_it_is_learnt_on_a_llama_in_4_bits_too(llama, treebanks, tmp_path):
    packed = Placement(torch.device("cpu"), torch.float32, keep_4bit=True)
    options = {"epochs": 12, "batch_tokens": 200, "learning_rate": 3e-3, "heads_learning_rate": 4e-3}
    folder = models.train("pointer-7b", llama, treebanks, tmp_path / "out", placement=packed, **options)
    for placement in (packed, models.FLOAT32):
        with Parser(folder, placement=placement) as parser:
            parsed = parser.parse(sentences=[s.forms for s in GOLD])
        assert sum(a.arcs == b.arcs for a, b in zip(parsed, GOLD)) >= 27


def test_packed_states_match_plain_transformers(parser, pointer):
    method = parser.catalog.models["pointer"].method
    plain = peft.PeftModel.from_pretrained(
        load_base(Adapter.find(str(pointer)).manifest, models.FLOAT32), pointer
    )
    encoded = [method._encoder.encode(s.forms * times) for times, s in enumerate(GOLD[:6], 1)]
    with torch.no_grad():
        packed = method._network.run(method._encoder.pack(encoded, method._network.body)[0])
        alone = [plain(input_ids=torch.tensor([w])).last_hidden_state[0] for e in encoded for w in e.windows]
    torch.testing.assert_close(packed[: sum(map(len, alone))], torch.cat(alone), atol=1e-4, rtol=0)


def test_a_base_may_list_several_end_tokens(parser):
    model = parser.catalog.models["pointer"]
    config = load_config(model.manifest)
    config.eos_token_id = [2, 7]
    assert SubwordTokenizer(model.manifest, config).encode(["casa"]).windows[0][-1] == 2


@given(
    st.lists(
        st.sampled_from(["a", "casa", "precipitevolissimevolmente", "\u200b", "x" * 99]),
        min_size=1,
        max_size=400,
    )
)
def test_windows_give_each_word_its_own_tokens(parser, forms):
    encoder = parser.catalog.models["pointer"].method._encoder
    windows, ends = encoder.encode(forms)
    tokens = [token for window in windows for token in window]
    assert max(map(len, windows)) <= 128
    assert [tokens[a : b + 1] for a, b in ends[1:]] == [
        encoder.encode([form]).windows[0][1:-1] for form in forms
    ]


def test_a_sentence_longer_than_the_positions_is_one_tree(parser):
    (sentence,) = parser.parse(sentences=[(GOLD[0].forms * 99)[:400]], n_best=3)
    for tree in sentence.trees():
        assert_tree(tree.arcs)


def test_kept_heads_stay_and_the_rest_is_parsed_around_them(parser):
    (sentence,) = treebank.make(1, seed=7)
    for word in sentence.words:
        word.head = word.deprel = None
    sentence.words[0].head, sentence.words[0].deprel = len(sentence.words), "my:own"
    sentence.words[1].deprel = "root"
    (parsed,) = parser.parse(conllu=conllu.write([sentence]), keep_heads=True, n_best=4)
    for tree in parsed.trees():
        assert tree.arcs[:2] == [(len(sentence.words), "my:own"), (0, "root")]
        assert_tree(tree.arcs)
    assert parsed.words[0].confidence == 1
    assert parser.parse(conllu=conllu.write([sentence]))[0].arcs == GOLD[0].arcs
    sentence.words[-1].head = 1
    with pytest.raises(InputError, match=r"line 3: .*word 1 \(La\), word \d+ \(\.\): the heads form a cycle"):
        parser.parse(conllu=conllu.write([sentence]), keep_heads=True)


@given(
    st.text("abAß'İ", min_size=1, max_size=6),
    st.text("abAß", min_size=1, max_size=6),
    st.sampled_from(["PROPN", None]),
)
def test_a_lemmas_own_rule_gives_it_back(form, lemma, upos):
    assert lemmas.Lemmatizer({}).lemma(form, upos, ["lower\tzz\tz", lemmas.rule(form, lemma, upos)]) == lemma


def test_a_rule_that_gives_a_known_lemma_comes_first():
    rules = ["lower\ta\tere", "lower\ta\tire"]
    lemmatizer = lemmas.Lemmatizer({"partono\tVERB": "partire"})
    assert [lemmatizer.lemma(form, "VERB", rules) for form in ("parta", "veda")] == ["partire", "vedere"]


def test_rules_carry_over_and_leave_odd_forms_as_typed():
    assert (
        lemmas.Lemmatizer({}).lemma("Cantavano", "VERB", [lemmas.rule("parlavano", "parlare", "VERB")])
        == "cantare"
    )
    assert lemmas.Lemmatizer({'"\tPUNCT': '"'}).lemma("«", "PUNCT", []) == "«"
    assert lemmas.Lemmatizer({}).lemma("A" * 50, "X", ["lower\t\t"]) == "A" * 50
