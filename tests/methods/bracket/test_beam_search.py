"""The search alone, on made-up scores."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fronda.methods.bracket.beam_search import BeamSearch
from fronda.methods.bracket.grammar import Grammar, TokenTries
from fronda.methods.bracket.job import HOPE, MARGIN
from fronda.methods.bracket.lattice import Lattice, RawLattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.store.manifest import Prompt
from fronda.ud.sentence import Sentence
from tests.support import models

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


def steps(search, seed):
    """Score each beam by its text alone, and stop at each step with the beams that it read."""
    while due := search.advance(np.inf):
        for beam in due:
            rng = random.Random(f"{seed}{beam.text}")
            logits = np.array([rng.gauss(0, 2) for _ in beam.moves])
            beam.scores = (logits - np.logaddexp.reduce(logits)).tolist()
        yield due


def best(grammar, width, seed, hope=HOPE):
    """The best tree's score, and how many beams were read for it."""
    search = BeamSearch(grammar, {}, [0], width, 1, MARGIN, hope)
    read = sum(map(len, steps(search, seed)))
    return next(search.trees())[0], read


@given(st.integers(1, len(WORDS)), st.booleans(), st.integers(2, 5), st.integers())
def test_more_beams_never_end_below_one(grammar_of, length, raw, width, seed):
    grammar = grammar_of(WORDS[:length], raw)
    assert best(grammar, width, seed)[0] >= best(grammar, 1, seed)[0]


def test_dropping_hopeless_beams_saves_reading_and_still_beats_one_beam(grammar_of):
    def totals(width, hope):
        return np.sum([best(grammar_of(WORDS), width, seed, hope) for seed in range(30)], axis=0)

    (greedy, _), (score, read), (full_score, full_read) = totals(1, 1), totals(4, HOPE), totals(4, 1)
    assert read < full_read
    assert score - greedy > (full_score - greedy) / 2 > 0


def test_making_room_in_the_cache_keeps_the_finished_trees(grammar_of):
    finished_last = 0
    for seed in range(20):
        search = BeamSearch(grammar_of(WORDS[:3]), {}, [0], 8, 8, np.inf, 1)
        for _ in steps(search, seed):
            if finished := list(search.trees()):
                finished_last += not search.beams[-1].moves
                search.drop_worst()
                assert list(search.trees()) == finished
    assert finished_last
