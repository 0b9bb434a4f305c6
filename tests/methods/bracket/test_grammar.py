import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from fronda.methods.bracket import prompt as prompts
from fronda.methods.bracket.grammar import START, Grammar, TokenTries
from fronda.methods.bracket.lattice import Lattice, RawLattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.segment.udpipe.segmenter import Segmenter
from fronda.store.manifest import Prompt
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
    given = Sentence.from_spans(
        text, [span for spans, _ in Segmenter(None).segment(text) for span in spans]
    )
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


@pytest.mark.long
@treebank.needs_shared
def test_every_gold_tree_is_accepted(vocabulary, any_llama):
    """Each tokenizer with the leaves that its adapters write."""
    prompt = Prompt(words="", raw="", leaf_prefix="" if any_llama.name == "llama-2" else " ")
    sentences = treebank.shared("*/*.conllu")
    tries = TokenTries(vocabulary, {label for s in sentences for _, label in tree.lift(s.arcs)})
    for sentence in sentences:
        assert_accepted(tries, Lattice(sentence, prompt), prompt, sentence)
