from hypothesis import given
from hypothesis import strategies as st

from fronda.text.splitting import split
from fronda.ud.sentence import Sentence


@given(st.lists(st.sampled_from(["casa", ",", ";", "Roma"]), min_size=1, max_size=60), st.integers(1, 20))
def test_splitting_keeps_every_word_within_the_limit(forms, limit):
    pieces = split(Sentence.from_words(forms), limit)
    assert [form for piece in pieces for form in piece.forms] == forms
    assert max(len(piece.words) for piece in pieces) <= limit


def test_splitting_prefers_the_strongest_break():
    sentence = Sentence.from_words(["a", "b", "c", "d", ";", "e", "f", ",", "g", "h", "i", "l", "m", "n"])
    assert [piece.text for piece in split(sentence, 10)] == ["a b c d ;", "e f , g h i l m n"]
