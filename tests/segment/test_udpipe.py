import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fronda.segment.udpipe import ambiguous
from fronda.segment.udpipe.segmenter import UDPipeSegmenter
from fronda.store.folder import BUNDLED
from fronda.ud.sentence import Sentence
from tests.support.trees import AWKWARD

PIECES = [
    *AWKWARD,
    " ",
    "\n",
    "\r\n\r\n",
    "\xad",
    "della",
    "dell’",
    "Casa",
    ". ",
    "http://a.it/b",
    "@a",
    "a" * 120,
]


@pytest.fixture(scope="module")
def segmenter():
    return UDPipeSegmenter(BUNDLED / "segmenters/it.udpipe")


def sentences(segmenter, text):
    found = [[]]
    for spans, is_end in segmenter.segment(text):
        found[-1] += spans
        found += [[]] * is_end
    return [Sentence.from_spans(text, spans) for spans in found if spans]


@given(st.lists(st.sampled_from(PIECES) | st.characters(exclude_categories=["Cs"]), max_size=25).map("".join))
def test_tokens_are_in_order_and_leave_out_nothing_that_can_be_seen(segmenter, text):
    end, between = 0, ""
    for sentence in sentences(segmenter, text):
        assert all(word.form.strip() for word in sentence.words)
        for token in sentence.tokens:
            assert end <= token.start < token.end
            end, between = token.end, between + text[end : token.start]
    assert all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf") for c in between + text[end:])


def test_a_long_paragraph_is_split_as_its_sentences_would_be(segmenter):
    texts = [f"Il treno numero {n} parte dalla stazione centrale." for n in range(700)]
    assert [sentence.text for sentence in sentences(segmenter, " ".join(texts))] == texts


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not(segmenter):
    found = sentences(segmenter, "Il titolo\r\n \r\nIl treno\r\nparte domani.")
    assert [sentence.text for sentence in found] == ["Il titolo", "Il treno\r\nparte domani."]


def test_a_quotation_and_a_numbered_item_begin_sentences(segmenter):
    texts = ["La porta era chiusa.", '"Torno domani" disse.', "12. Obblighi del custode.", "Fine."]
    assert [sentence.text for sentence in sentences(segmenter, " ".join(texts))] == texts


def test_a_token_that_may_be_one_word_or_two_goes_by_the_token_before_it():
    def des(before, parts):
        return Sentence.from_spans(
            f"{before} des", [(0, len(before), ()), (len(before) + 1, len(before) + 4, parts)]
        )

    wholes = ambiguous.learn([des("manger", ()), des("maison", ("de", "les"))] * 10)
    for before, parts in (
        ("manger", ()),
        ("ranger", ()),
        ("raison", ("de", "les")),
        ("abcdef", ("de", "les")),
    ):
        spans = ambiguous.rejoin([(0, 6, ()), (7, 10, ("de", "les"))], f"{before} des", wholes)
        assert spans[1] == (7, 10, parts)
