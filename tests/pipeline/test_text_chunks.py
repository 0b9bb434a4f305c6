import random

import pytest

from fronda.errors import InputError, RequestTooLarge
from fronda.pipeline.chunks import PAUSE, ChunkSize
from fronda.pipeline.request import Request
from fronda.pipeline.text_chunks import stream_text, text_chunks
from tests.segment.test_segmenters import PROSE
from tests.support.segmenting import words_only


def chunked(parser, text):
    """Only segmented, and read in pieces that end anywhere."""
    pieces = (text[i : i + 7001] for i in range(0, len(text), 7001))
    answers = stream_text(pieces, {"lang": "it"}, words_only(parser))
    return [sentence for _, answer in answers for sentence in answer.sentences]


@pytest.mark.parametrize(
    "gaps",
    [[" "], [" ", "\n"], ["", " "], [" "] * 200 + ["\n\n"], ["\n", "\n\n"], [" "] * 300 + [" \n" * 9000]],
    ids=repr,
)
def test_chunks_give_the_sentences_of_one_request(parser, gaps):
    rng = random.Random(0)
    text = "".join(rng.choice(PROSE) + rng.choice(gaps) for _ in range(1500))
    whole = parser.backend.submit(Request(text=text, lang="it"), words_only=True).result().sentences
    assert chunked(parser, text) == whole


@pytest.mark.parametrize(
    "text", ["la casa e " * 6000, "北京" * 30_000, "Ecco " + "a" * 99_999 + " qui."], ids=len
)
def test_text_with_no_sentence_end_loses_and_repeats_nothing(parser, text):
    tokens = [token for sentence in chunked(parser, text) for token in sentence.tokens]
    assert all(text[token.start : token.end] == token.text for token in tokens)
    assert "".join(token.text for token in tokens) == text.replace(" ", "")
    assert " " not in text or [token.text for token in tokens][:-2] == text.split()[: len(tokens) - 2]


@pytest.mark.parametrize(
    "text", ["Il treno parte. " * 9000, "a\n\n" * 30_000, "北京" * 50_000, "abc," * 40_000], ids=len
)
def test_a_chunk_is_small_whatever_the_text(text):
    assert max(len(chunk.fields["text"]) for chunk in text_chunks([text], ChunkSize())) < 25_000


def test_a_pause_after_a_foreign_paragraph_changes_nothing(parser):
    pieces = [
        "Der Zug fährt morgen früh nach Berlin.\n\n",
        PAUSE,
        "La nave della scuola apre la porta della casa.",
    ]
    found = [s.foreign for _, answer in stream_text(pieces, {}, parser.backend) for s in answer.sentences]
    assert found == ["de", None]


def test_context_is_no_way_around_the_limit(parser):
    with pytest.raises(RequestTooLarge):
        parser.backend.submit(
            Request(text="a," * 50_000, lang="it", model="bracket", range=(0, 1)), limited=True
        )


def test_a_range_gives_the_sentences_that_begin_in_it(parser):
    text = "La nave apre. La gatta vede. La casa cerca."
    assert [s.text for s in parser.parse(text, range=(1, 15), lang="it")] == ["La gatta vede."]
    for wrong in ({"text": text, "range": (5, 99)}, {"conllu": "", "range": (0, 0)}):
        with pytest.raises(InputError, match="range needs"):
            parser.parse(**wrong)
