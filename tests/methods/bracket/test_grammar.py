import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from fronda.methods.bracket import prompt as prompts
from fronda.methods.bracket.grammar import START, Grammar, TokenTries
from fronda.methods.bracket.lattice import Lattice, RawLattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.segment.atom_segmenter import AtomSegmenter
from fronda.store.manifest import Prompt
from fronda.store.published import published_manifest
from fronda.ud import tree
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from tests.support import treebank
from tests.support.checks import assert_tree
from tests.support.trees import forms, trees

LABELS = ["root", "nsubj", "obj", "det", "acl:relcl"]
LABELS += [f"{label}^{head}" for label in LABELS[1:] for head in ("nsubj", "obj", "det", "acl")]


@pytest.fixture(scope="module")
def vocabulary(any_llama):
    return Vocabulary(AutoTokenizer.from_pretrained(any_llama))


@pytest.fixture(scope="module")
def tries(vocabulary):
    return TokenTries(vocabulary, LABELS)


@pytest.fixture(scope="module", params=["", " "], ids=["bare", "spaced"])
def prompt(request):
    return Prompt(words="{sentence}\n", raw="{sentence}\n", leaf_prefix=request.param)


def assert_accepted(tries, lattice, prompt, sentence):
    grammar, state = Grammar(tries, lattice), START
    tokens = tries.vocabulary.split(prompts.answer(prompt, sentence))
    for token in tokens:
        state = grammar.moves(state)[token]
    assert not grammar.moves(state)
    assert len(tokens) <= grammar.most_tokens


def walk(grammar, rng):
    state, tokens = START, []
    while moves := grammar.moves(state):
        tokens.append(rng.choice(list(moves)))
        state = moves[tokens[-1]]
    assert len(tokens) <= grammar.most_tokens
    return brackets.read(grammar.vocabulary.spell(tokens).decode())


@given(trees())
def test_the_tokenizers_own_split_of_any_tree_is_accepted(tries, prompt, case):
    sentence = Sentence.from_words(case[0]).with_arcs(case[1])
    assert_accepted(tries, Lattice(sentence, prompt), prompt, sentence)


@given(st.lists(forms, min_size=1, max_size=8), st.integers())
def test_every_walk_ends_in_a_tree_over_the_words(tries, prompt, words, seed):
    leaves, arcs = walk(Grammar(tries, Lattice(Sentence.from_words(words), prompt)), random.Random(seed))
    assert leaves == [prompts.leaf(prompt, word) for word in words]
    assert_tree(arcs)


@given(st.lists(forms | st.sampled_from([" ", "Della", "del", "di", "l'"]), max_size=8), st.integers())
def test_every_walk_over_raw_text_covers_the_text(tries, prompt, pieces, seed):
    text = "".join(pieces) + " della"
    given = Sentence.from_spans(text, [span for spans, _ in AtomSegmenter().segment(text) for span in spans])
    lattice = RawLattice(given, prompt, {"della": ["di", "la"], "del": ["di", "il"]})
    leaves, arcs = walk(Grammar(tries, lattice), random.Random(seed))
    found = lattice.sentence(leaves)
    assert_tree(arcs)
    assert leaves == [prompts.leaf(prompt, form) for form in found.forms]
    assert all(text[token.start : token.end] == token.text for token in found.tokens)
    assert "".join(t.text for t in found.tokens) == "".join(t.text for t in given.tokens)


def test_the_rest_of_a_word_is_forced(tries, prompt):
    grammar = Grammar(tries, Lattice(Sentence.from_words(["precipitevolissimevolmente", "va"]), prompt))
    state, choices = START, []
    for token in tries.vocabulary.split(f"[root[{prompt.leaf_prefix}precipitevolissimevolmente"):
        choices.append(len(moves := grammar.moves(state)))
        state = moves[token]
    assert choices[-5:] == [1] * 5


@pytest.fixture(scope="module")
def published_tries(vocabulary):
    manifest = published_manifest("any")
    return TokenTries(vocabulary, manifest.labels, manifest.open_subtypes)


@pytest.mark.parametrize(
    "label",
    ["nsubj:cop", "parataxis:insert", "parataxis:hashtag", "obl:tmod", "compound:redup", "dep:zzq", "cc"],
)
def test_a_published_adapter_may_write_any_subtype(published_tries, label):
    prompt = published_manifest("any").prompt
    sentence = Sentence.from_words(["obl:x", "on"]).with_arcs([(2, label), (0, "root")])
    assert_accepted(published_tries, Lattice(sentence, prompt), prompt, sentence)


def test_open_subtypes_leave_the_labels_of_lifted_arcs_allowed(vocabulary, prompt):
    arcs = [(2, "det"), (3, "nsubj"), (0, "root"), (5, "nsubj"), (2, "acl:relcl")]
    sentence = Sentence.from_words(["Un", "uomo", "entra", "che", "ride"]).with_arcs(arcs)
    assert_accepted(
        TokenTries(vocabulary, [*LABELS, "acl"], True), Lattice(sentence, prompt), prompt, sentence
    )


@pytest.mark.parametrize("seed", range(10))
def test_open_subtypes_are_well_formed(published_tries, seed):
    lattice = Lattice(Sentence.from_words(["a", "b:", "c", "d"]), published_manifest("any").prompt)
    leaves, arcs = walk(Grammar(published_tries, lattice), random.Random(seed))
    assert_tree(arcs)
    assert leaves == ["a", "b:", "c", "d"]
    assert all(re.fullmatch("[a-z]+(:[a-z]+)?", label) for _, label in arcs)


def test_a_published_adapter_gets_the_text_that_it_was_trained_on():
    text = "«Dell’[x]» 12 000"
    spans = [(0, 1, ()), (1, 6, ("Di", "l’")), (6, 7, ()), (7, 8, ()), (8, 9, ()), (9, 10, ()), (11, 17, ())]
    sentence = Sentence.from_spans(text, spans).with_arcs([(0, "root")] + [(1, "dep")] * 7)
    prompt = published_manifest("any").prompt
    for raw in (False, True):
        assert prompts.question(prompt, sentence, raw) == f"\n### Input:\n{text}\n### Answer:\n"
    assert prompts.answer(prompt, sentence) == (
        "[root[«][dep[Di]][dep[l’]][dep[-LRB-]][dep[x]][dep[-RRB-]][dep[»]][dep[12000]]]"
    )


@pytest.mark.long
@treebank.needs_shared
def test_every_gold_tree_is_accepted(vocabulary, any_llama):
    """Each tokenizer with the leaves that its adapters write."""
    prompt = Prompt(words="", raw="", leaf_prefix="" if any_llama.name == "llama-2" else " ")
    sentences = treebank.shared("*/*.conllu")
    tries = TokenTries(vocabulary, {label for s in sentences for _, label in tree.lift(s.arcs)})
    for sentence in sentences:
        assert_accepted(tries, Lattice(sentence, prompt), prompt, sentence)
