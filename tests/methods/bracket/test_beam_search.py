"""The search alone, on made-up scores."""

import random
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fronda.methods.bracket.beam_search import BeamSearch
from fronda.methods.bracket.draft import DraftTable
from fronda.methods.bracket.grammar import START, Grammar, TokenTries
from fronda.methods.bracket.lattice import Lattice, RawLattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.store.manifest import Prompt
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from tests.support import models
from tests.support.trees import all_trees, has_crossing

WORDS = ["Il", "cane", "della", "vicina", "non", "dorme", "mai", "di", "notte", "."]


@pytest.fixture(scope="module")
def grammar_of():
    tries = TokenTries(Vocabulary(models.tokenizer_of("bracket-small")), ["root", "nsubj", "obj", "det"])
    prompt = Prompt(words="{sentence}\n", raw="{sentence}\n", leaf_prefix=" ")

    def grammar_of(words, raw=False):
        sentence = Sentence.from_words(words)
        known = {"della": ["di", "la"]}
        return Grammar(tries, RawLattice(sentence, prompt, known) if raw else Lattice(sentence, prompt))

    return grammar_of


def made_up_scores(seed, text, moves):
    """They depend on the text alone, and not on how it was split into tokens."""
    logits = np.array([random.Random(f"{seed}{text}{token}").gauss(0, 2) for token in moves])
    return (logits - np.logaddexp.reduce(logits)).tolist()


def steps(search, seed, min_acceptance=np.inf):
    """Score the beams that the search asks for, and stop at each step with those."""
    while due := search.advance(min_acceptance):
        for beam in (beam for first in due for beam in first.path()):
            beam.scores = dict(zip(beam.moves, made_up_scores(seed, beam.text, beam.moves)))
        yield due


def searched(grammar, seed, width, wanted=1, margin=np.inf, min_acceptance=np.inf):
    search = BeamSearch(grammar, DraftTable(), [0], width, wanted, margin)
    list(steps(search, seed, min_acceptance))
    return list(search.trees())[:wanted]


def exhaustive(grammar, seed):
    """Every tree's best score, over every sequence of tokens, with no beam and no pruning."""

    @cache
    def endings(text, state):
        if not (moves := grammar.moves(state)):
            return {text.decode(): 0.0}
        is_free = len(moves) == 1 or grammar.is_decided(state)
        found = {}
        for token, score in zip(moves, [0.0] * len(moves) if is_free else made_up_scores(seed, text, moves)):
            for tree, rest in endings(text + grammar.vocabulary.pieces[token], moves[token]).items():
                found[tree] = max(found.get(tree, -np.inf), score + rest)
        return found

    return sorted(((score, tree) for tree, score in endings(b"", START).items()), reverse=True)


@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_grammar_has_exactly_the_projective_trees(grammar_of, length):
    expected = {
        tuple(zip(heads, labels))
        for heads in all_trees(length)
        for labels in product(*(["nsubj", "obj", "det"] if head else ["root"] for head in heads))
        if not has_crossing(zip(heads, labels))
    }
    found = [tuple(brackets.read(tree)[1]) for _, tree in exhaustive(grammar_of(WORDS[:length]), 0)]
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize(("words", "raw"), [(WORDS[:2], False), (WORDS[:3], False), (["della", "."], True)])
@pytest.mark.parametrize("seed", range(8))
def test_a_wide_beam_finds_what_exhaustive_search_does(grammar_of, words, raw, seed):
    """With one tree wanted, that also shows that the greedy pass's bound drops no winner."""
    grammar = grammar_of(words, raw)
    scores, trees = zip(*exhaustive(grammar, seed))
    for wanted in (1, 5):
        found_scores, found_trees = zip(*searched(grammar, seed, 500, wanted, min_acceptance=0.3))
        assert (found_scores, found_trees) == (pytest.approx(scores[:wanted]), trees[:wanted])


@given(st.integers(1, len(WORDS)), st.booleans(), st.integers(2, 5), st.integers())
def test_more_beams_never_end_below_one(grammar_of, length, raw, width, seed):
    grammar = grammar_of(WORDS[:length], raw)
    assert searched(grammar, seed, width, margin=2)[0][0] >= searched(grammar, seed, 1)[0][0]


def test_making_room_in_the_cache_keeps_the_finished_trees(grammar_of):
    finished_last = 0
    for seed in range(20):
        search = BeamSearch(grammar_of(WORDS[:3]), DraftTable({}), [0], 8, 8, np.inf)
        for _ in steps(search, seed):
            if finished := list(search.trees()):
                finished_last += not search.beams[-1].moves
                search.drop_worst()
                assert list(search.trees()) == finished
    assert finished_last
