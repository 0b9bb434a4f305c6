import random

import pytest
import torch
from torch.overrides import TorchFunctionMode

from fronda import Parser
from fronda.engine.method import Task
from fronda.errors import InputError
from fronda.nn.device import Placement
from fronda.store.folder import Adapter
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from tests.support import models, treebank
from tests.support.checks import assert_tree

GOLD = treebank.make(30, seed=7)


def columns(sentence):
    return [(w.head, w.deprel, w.upos, w.lemma, w.features or {}) for w in sentence.words]


def test_every_column_is_learnt(parser):
    parsed = parser.parse(sentences=[s.forms for s in GOLD])
    assert list(map(columns, parsed)) == list(map(columns, GOLD))
    assert all(0.5 < word.confidence <= 1 for sentence in parsed for word in sentence.words)


@pytest.mark.long
def test_it_is_learnt_on_a_llama_in_4_bits_too(llama, treebanks, tmp_path):
    in_4_bits = Placement(torch.device("cpu"), torch.float32, keep_4bit=True)
    options = {"epochs": 12, "batch_tokens": 200, "learning_rate": 3e-3, "heads_learning_rate": 4e-3}
    folder = models.train("pointer-7b", llama, treebanks, tmp_path / "out", placement=in_4_bits, **options)
    for placement in (in_4_bits, models.FLOAT32):
        with Parser(folder, placement=placement) as parser:
            parsed = parser.parse(sentences=[s.forms for s in GOLD])
        assert sum(a.arcs == b.arcs for a, b in zip(parsed, GOLD)) >= 27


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
    assert parser.parse(conllu=conllu.write([sentence]))[0].arcs == GOLD[0].arcs
    sentence.words[-1].head = 1
    with pytest.raises(InputError, match=r"line 3: .*word 1 \(La\), word \d+ \(\.\): the heads form a cycle"):
        parser.parse(conllu=conllu.write([sentence]), keep_heads=True)


def with_arcs_only(sentence):
    return conllu.write([Sentence.from_words(sentence.forms).with_arcs(sentence.arcs)])


def test_a_kept_arc_has_the_models_own_confidence(parser):
    (free,) = parser.parse(sentences=[GOLD[0].forms])
    (kept,) = parser.parse(conllu=with_arcs_only(free), keep_heads=True)
    assert [w.confidence for w in kept.words] == pytest.approx([w.confidence for w in free.words], abs=1e-3)
    for slip in ((len(free.words), "det"), (2, "obj"), (2, "unheard")):
        (kept,) = parser.parse(conllu=with_arcs_only(free.with_arcs([slip, *free.arcs[1:]])), keep_heads=True)
        assert kept.words[0].confidence < 0.1 < 0.5 < kept.words[1].confidence
    (kept,) = parser.parse(
        conllu=with_arcs_only(free.with_arcs([(2, "det:own"), *free.arcs[1:]])), keep_heads=True
    )
    assert kept.words[0].confidence > 0.5


def test_a_step_reads_from_the_device_as_often_for_many_sentences_as_for_one(parser):
    class Reads(TorchFunctionMode):
        count = 0

        def __torch_function__(self, function, types, args=(), kwargs=None):
            self.count += function.__name__ in ("cpu", "tolist", "item", "numpy", "__bool__")
            return function(*args, **kwargs or {})

    method, counts = parser.backend.catalog.models["pointer"].method, []
    for sentences in (GOLD[:1], GOLD):
        with Reads() as reads:
            method.forward([method.prepare(Task(Sentence.from_words(s.forms), "it")) for s in sentences])
        counts.append(reads.count)
    assert 0 < counts[0] == counts[1]


def test_a_child_has_the_languages_that_it_was_trained_on_each_with_its_own_classes(pointer, tmp_path):
    """The new language has XPOS and a relation of its own, which must not reach Italian."""
    sentences = treebank.make(100, modifier="nmod:own")
    for word in (word for sentence in sentences for word in sentence.words):
        word.xpos = word.upos.lower()
    (new := tmp_path / "pt_new.conllu").write_text(conllu.write(sentences))
    old = treebank.write(tmp_path / "it_old.conllu", 10)
    start, options = (
        Adapter.find(str(pointer)),
        {"epochs": 3, "batch_tokens": 128, "heads_learning_rate": 0.01},
    )
    both = models.train("pointer-small", None, [[new, old], new], tmp_path / "both", start, **options)
    items = [["La", "nave", "di", "la", "gatta", "vede", "."]]
    with Parser(both) as parser:
        words = {lang: parser.parse(sentences=items, lang=lang)[0].words[4] for lang in ("pt", "it")}
    assert {lang: (w.deprel, w.xpos) for lang, w in words.items()} == {
        "pt": ("nmod:own", "noun"),
        "it": ("nmod", None),
    }
    one = models.train("pointer-small", None, [old, old], tmp_path / "one", Adapter.find(str(both)), epochs=1)
    assert Adapter.find(str(one)).manifest.languages == ["it"]
    assert 'language: ["it"]' in (one / "README.md").read_text()


def test_a_given_upos_gets_a_relation_and_features_that_go_with_it(parser):
    sentence = Sentence.from_words(["La", "nave", "vede", "."])
    sentence.words[0].upos, sentence.words[2].upos = "ADP", "NOUN"
    first, _, third, _ = parser.parse(conllu=sentence.to_conllu(), lang="it")[0].words
    assert (first.deprel != "det", first.features, third.feats) == (True, {}, "Gender=Fem|Number=Sing")


def test_any_words_get_a_tree_that_keeps_the_guidelines(parser):
    rng = random.Random(0)
    vocabulary = [*treebank.NOUNS, *treebank.VERBS, *["la", "di", "."] * 4]
    items = [rng.choices(vocabulary, k=rng.randint(2, 9)) for _ in range(150)]
    broken = 0
    for sentence in parser.parse(sentences=items, lang="it"):
        relations = [(word.head, word.deprel) for word in sentence.words]
        assert all(relations.count((head, r)) == 1 for head, r in relations if r in ("nsubj", "obj"))
        assert all((word.upos == "PUNCT") == (word.deprel == "punct") for word in sentence.words if word.head)
        assert all(word.upos == "DET" for word in sentence.words if word.deprel == "det")
        broken += any(
            w.head and w.deprel != "punct" and sentence.head(w).deprel == "punct" for w in sentence.words
        )
    assert broken <= 3  # The search for a tree whose signs are leaves has a few rounds, and is not exact.
